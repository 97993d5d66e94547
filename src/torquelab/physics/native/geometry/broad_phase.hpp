// Lists the pairs of geoms that can meet before some body has moved by more than its allowance.
//
// The list lasts for many steps, and most geoms of a robot are in none of its pairs.
#pragma once

#include <map>

#include "model/model.hpp"

namespace torquelab {

using GeomPair = std::pair<int, int>;

// A body that moves and has geoms, in this step.
struct MovingBody {
  int tree, body;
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
  std::vector<Pose> poses;      // of each carrier's centre, when the list was made
  Vector allowances;            // m, by carrier
  std::vector<GeomPair> pairs;  // in rising order
  std::vector<int> geoms;       // that move, and are in a pair
};

class BroadPhase {
 public:
  explicit BroadPhase(const Model& model) : carrier_of(model.geoms.size(), -1), model_(model) {
    std::map<std::pair<int, int>, int> numbers;
    for (int i = 0; i < int(model.geoms.size()); ++i) {
      const Geom& geom = model.geoms[i];
      (geom.shape->is_bounded() ? sweep_ : unbounded_).push_back(i);
      if (geom.tree < 0) continue;
      const Vec3 centre = geom.placement * geom.shape->bounds.centre;
      const auto [found, is_new] =
          numbers.emplace(std::pair(geom.tree, geom.body), carriers.size());
      if (is_new) carriers.push_back({geom.tree, geom.body, centre});
      MovingBody& carrier = carriers[carrier_of[i] = found->second];
      carrier.radius =
          std::max(carrier.radius, norm(centre - carrier.centre) + norm(geom.shape->bounds.half));
    }
    bounds_.resize(model.geoms.size());
  }

  bool is_valid(const Neighbours& neighbours) const {
    for (std::size_t i = 0; i < carriers.size(); ++i) {
      const auto& [tree, body, centre, radius, now, position, travel] = carriers[i];
      const Pose& then = neighbours.poses[i];
      const Mat3 &a = now.rotation, &b = then.rotation;
      const double chord_squared = std::abs(3 - dot(a.x, b.x) - dot(a.y, b.y) - dot(a.z, b.z));
      const Vec3 shift = position - then.position;
      const double spare = neighbours.allowances[i] - travel;
      if (!(spare > 0 && 2 * (dot(shift, shift) + radius * radius * chord_squared) < spare * spare))
        return false;
    }
    return true;
  }

  // Of those that can come within `reach` m, it keeps the pairs for which `can_touch` holds.
  template <class CanTouch>
  std::shared_ptr<const Neighbours> list(double reach, CanTouch can_touch) {
    auto found = std::make_shared<Neighbours>();
    for (const MovingBody& carrier : carriers) {
      found->poses.push_back({carrier.pose.rotation, carrier.position});
      found->allowances.push_back(skin + carrier.travel +
                                  std::min(steps_ahead * carrier.travel, most_ahead));
    }
    for (int i : sweep_) {
      const Geom& geom = model_.geoms[i];
      const double allowance = geom.tree < 0 ? 0 : found->allowances[carrier_of[i]];
      bounds_[i] = geom.shape->bounds.at(pose_of(i)).widened(allowance + geom.margin + reach / 2);
    }
    std::vector<char> is_listed(model_.geoms.size());
    for_each_overlap(reach, [&](GeomPair pair) {
      if (!can_touch(pair)) return;
      found->pairs.push_back(pair);
      is_listed[pair.first] = is_listed[pair.second] = true;
    });
    std::sort(found->pairs.begin(), found->pairs.end());
    for (int i = 0; i < int(is_listed.size()); ++i)
      if (is_listed[i] && carrier_of[i] >= 0) found->geoms.push_back(i);
    return found;
  }

  Pose pose_of(int geom) const {
    const Pose& placement = model_.geoms[geom].placement;
    return carrier_of[geom] < 0 ? placement : carriers[carrier_of[geom]].pose * placement;
  }

  static bool reaches_ground(const Bounds& bounds, const Geom& ground, double reach) {
    const Vec3 up = ground.placement.rotation.z;
    return -bounds.reach(-up) < dot(up, ground.placement.position) + ground.shape->field.summit +
                                    ground.margin + reach / 2;
  }

  std::vector<MovingBody> carriers;
  std::vector<int> carrier_of;  // by geom, or -1

 private:
  static constexpr double skin = 0.004, most_ahead = 0.02;  // m
  static constexpr double steps_ahead = 12;

  struct Extent {
    Vec3 low, high;
  };

  template <class Visit>
  void for_each_overlap(double reach, Visit visit) {
    for (int ground : unbounded_)
      for (int i : sweep_)
        if (carrier_of[i] >= 0 && reaches_ground(bounds_[i], model_.geoms[ground], reach))
          visit({i, ground});
    // Sweep and prune along x. The order changes little, so sorting by insertion is linear.
    const auto start = [&](int i) { return bounds_[i].centre.x - bounds_[i].half.x; };
    for (std::size_t i = 1; i < sweep_.size(); ++i)
      for (std::size_t at = i; at > 0 && start(sweep_[at]) < start(sweep_[at - 1]); --at)
        std::swap(sweep_[at], sweep_[at - 1]);
    extents_.clear();
    for (int i : sweep_)
      extents_.push_back(
          {bounds_[i].centre - bounds_[i].half, bounds_[i].centre + bounds_[i].half});
    for (std::size_t i = 0; i < sweep_.size(); ++i) {
      const auto [low, high] = extents_[i];
      for (std::size_t j = i + 1; j < sweep_.size() && extents_[j].low.x <= high.x; ++j) {
        const Extent& other = extents_[j];
        if ((other.low.y <= high.y) & (low.y <= other.high.y) & (other.low.z <= high.z) &
            (low.z <= other.high.z) & (carrier_of[sweep_[i]] != carrier_of[sweep_[j]]))
          visit(in_order(sweep_[i], sweep_[j]));
      }
    }
  }

  // As the narrow phase needs them.
  GeomPair in_order(int a, int b) const {
    const auto rank = [&](int i) {
      return std::tuple(bool(model_.geoms[i].shape->mesh), carrier_of[i] < 0, -i);
    };
    return rank(a) < rank(b) ? GeomPair(a, b) : GeomPair(b, a);
  }

  const Model& model_;
  std::vector<int> sweep_, unbounded_;
  std::vector<Bounds> bounds_;
  std::vector<Extent> extents_;
};

}  // namespace torquelab
