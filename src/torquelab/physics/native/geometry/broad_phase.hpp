// Lists the pairs of geoms that can meet before some body has moved by more than its allowance.
//
// The list lasts for many steps, and most geoms of a robot are in none of its pairs.
#pragma once

#include "model/model.hpp"

namespace torquelab {

using GeomPair = std::pair<int, int>;

// A body that moves and has geoms, in this step.
struct MovingBody {
  int tree, body, last_dof;
  Vec3 centre;  // on the body, of a ball round its geoms' bounds
  double radius = 0;
  Pose pose;
  Vec3 position;      // of that centre
  double travel = 0;  // m that any point of it may move

  void place(const Pose& now) { pose = now, position = now * centre, travel = 0; }
  // A bound for any point of it: (a + b)² is at most 2 a² + 2 b², which spares the roots.
  double squared_speed(const Vec6& twist) const {
    const Vec3 velocity = velocity_at(position, twist), spin = angular(twist);
    return 2 * (dot(velocity, velocity) + radius * radius * dot(spin, spin));
  }
};

struct Neighbours {
  std::vector<Pose> poses;      // of each body's centre, when the list was made
  Vector allowances;            // m, by body
  std::vector<GeomPair> pairs;  // in rising order
  std::vector<int> geoms;       // that move, and are in a pair
};

class BroadPhase {
 public:
  explicit BroadPhase(const Model& model);

  bool is_valid(const Neighbours& neighbours) const;
  // Of the pairs that may touch, those that can come within `reach` m.
  std::shared_ptr<Neighbours> list(double reach, bool within_robots);

  Pose pose_of(int geom) const {
    const Pose& placement = model_.geoms[geom].placement;
    return body_of[geom] < 0 ? placement : bodies[body_of[geom]].pose * placement;
  }
  static bool reaches_ground(const Bounds& bounds, const Geom& ground, double reach);

  std::vector<MovingBody> bodies;
  std::vector<int> body_of;  // by geom, or -1

 private:
  struct Extent {
    Vec3 low, high;
  };

  template <class Visit>
  void for_each_overlap(double reach, Visit visit);
  bool may_touch(GeomPair pair);
  GeomPair in_order(int a, int b) const;

  const Model& model_;
  std::vector<int> sweep_, unbounded_;
  std::vector<Bounds> bounds_;
  Vector radii_;
  std::array<std::pair<GeomPair, bool>, 1024> answers_{};
  std::vector<Extent> extents_;
};

}  // namespace torquelab
