// Finds the pairs of geoms that may meet within a step, and where each pair touches.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "dynamics/trees.hpp"
#include "geometry/broad_phase.hpp"
#include "geometry/narrow_phase.hpp"
#include "geometry/seams.hpp"
#include "model/state.hpp"

namespace torquelab {

struct Gap {
  int first, second;  // geoms
  ContactPoint nearest;
};

// If there are any, only these pairs of geoms are measured, in either order.
using ChosenPairs = std::set<GeomPair>;

struct NearPair {
  const Surface* surface;
  int surface_number;  // the same for the same two geoms, until `surfaces_version` changes
  int first_point, point_count;
  const PairMemory* last;  // from the last step, if they were near then
  bool is_asleep;
};

class Detector {
 public:
  explicit Detector(Trees& trees);

  bool has_moving_geoms() const { return !broad_phase_.bodies.empty(); }

  // Places the geoms, and allows for how far they move at their predicted twists.
  void start(const WarmStart& last, WarmStart& next);
  // Sets `next.pairs`, and wakes what is touched.
  void detect(const WarmStart& last, WarmStart& next);
  // After a solve, name the trees whose velocity it changed. Then `widen` allows for that too, and
  // returns whether any geom went farther than was allowed for.
  void note_solved(const std::vector<TreeState*>& trees, bool has_twists);
  bool widen(WarmStart& next);

  // Where the trees are placed now, with no motion.
  std::vector<Gap> measure(double reach, bool within_robots, const ChosenPairs& chosen);

  // After `detect`: the points that a pair would have with its first geom a little elsewhere.
  const ContactPoints& points_if(PairMemory pair, const Pose& first_pose);
  // Call when the model's surfaces have changed.
  void forget_surfaces() { surfaces_.clear(), ++surfaces_version, listed_ = nullptr; }

  const Pose& pose_of(int geom) const { return geoms_[geom].pose; }  // of one that is in a pair
  Range<const ContactPoint> points_of(const NearPair& pair) const {
    const ContactPoint* first = points.data() + pair.first_point;
    return {first, first + pair.point_count};
  }

  std::vector<NearPair> pairs;  // one for each of `next.pairs`
  ContactPoints points;         // in the world, with the margins taken off their gaps
  int surfaces_version = 0;

 private:
  struct PlacedGeom {
    Pose pose;
    double travel = 0;  // m that any point of it may move
    double turn = 0;    // rad
    Vec6 twist{};       // that it is expected to have
    Bounds bounds;      // of all that it may reach
  };
  struct KnownSurface {
    Surface surface;
    int number;
  };

  // These are in reach.cpp.
  void place_bodies();
  void place_geoms(const Neighbours& neighbours);
  bool renew_neighbours(WarmStart& next, bool is_solved);
  bool allow_for_travel(const Neighbours& neighbours, bool is_solved);
  bool has_strayed() const;
  bool is_reckoned_as_pair(GeomPair pair, const Surface& surface) const;
  bool allow_for_approach(GeomPair pair);
  double approach_of(GeomPair pair) const;

  void find(const std::shared_ptr<const Neighbours>& neighbours, double reach, const Sleep* sleep,
            const std::vector<PairMemory>& last, std::vector<PairMemory>& next);
  void take_up(const std::shared_ptr<const Neighbours>& neighbours, double reach);
  Bounds bounds_of(int geom, double reach) const;
  bool bounds_overlap(GeomPair pair, double reach) const;
  const KnownSurface& surface_between(GeomPair pair);
  Vec6 motion_of(GeomPair pair) const;
  ShapePair shapes_of(const PairMemory& pair, const Surface& surface, double reach) const;
  void add_points(const ContactPoints& found, int second, ContactPoints& all) const;
  bool wake_what_is_touched(WarmStart& next) const;
  void find_ghosts(std::vector<PairMemory>& next);
  void finish(std::vector<PairMemory>& next, bool only_measures);

  const Model& model_;
  Trees& trees_;
  BroadPhase broad_phase_;
  NarrowPhase narrow_phase_;
  Seams seams_;
  std::vector<Seams::Pair> touching_;
  ContactPoints kept_;
  std::vector<PlacedGeom> geoms_;  // only the neighbours are up to date
  // m by which two may move against each other in this step, where that is reckoned by the pair.
  std::map<GeomPair, double> approaches_;
  std::vector<char> is_solved_;  // by tree
  std::unordered_map<std::size_t, KnownSurface> surfaces_;
  std::shared_ptr<const Neighbours> listed_;
  std::vector<const KnownSurface*> listed_surfaces_;  // by its pairs, as far as they were needed
};

// m. Shapes that are nearer than this have contact points even if they don't move.
inline constexpr double least_reach = 1e-4;

}  // namespace torquelab
