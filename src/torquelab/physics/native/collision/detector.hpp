// Finds the pairs of geoms that are near, and where each pair touches.
#pragma once

#include <numeric>
#include <unordered_map>

#include "../model.hpp"

namespace torquelab {

// A geom in this step, in the world.
struct PlacedGeom {
  Pose pose;
  double travel = 0;  // m that any point of it may move
  double turn = 0;    // rad
  Bounds bounds;      // of all that it may reach
};

struct NearPair {
  const Surface* surface;
  int first_touch, touch_count;
  const PairMemory* last;  // from the last step, if they were near then
  bool is_asleep;
};

class Detector {
 public:
  explicit Detector(const Model& model) : geoms(model.geoms.size()), model_(model) {
    for (int i = 0; i < int(geoms.size()); ++i) {
      const Geom& geom = model.geoms[i];
      geoms[i].pose = geom.placement;
      (geom.shape->is_bounded() ? sweep_ : unbounded_).push_back(i);
      if (geom.tree >= 0) moving.push_back(i);
    }
  }

  // After the moving geoms are placed. Finds all that is within `least_reach` m, or may come so.
  // With no `sleep`, it only measures.
  void detect(double least_reach, bool within_robot, const Sleep* sleep,
              const std::vector<PairMemory>& last, std::vector<PairMemory>& next) {
    next.clear(), pairs.clear(), touches.clear();
    if (surfaces_.size() > 4096 + 64 * geoms.size())
      surfaces_.clear();  // so that memory stays linear
    narrow_phase_.keeps_grazes = !sleep;
    find_candidates(least_reach);
    auto earlier = last.begin();
    for (const auto& key : candidates_) {
      if (!within_robot && model_.geoms[key.first].is_robot && model_.geoms[key.second].is_robot)
        continue;
      const Surface* surface = surface_between(key.first, key.second);
      if (!surface) continue;
      while (earlier != last.end() && std::pair(earlier->first, earlier->second) < key) ++earlier;
      const bool was_near =
          earlier != last.end() && std::pair(earlier->first, earlier->second) == key;
      PairMemory& pair = next.emplace_back(
          PairMemory{key.first, key.second, was_near ? earlier->cache : PairCache{}});
      const int start = touches.size();
      const bool is_asleep = sleep && sleep->holds(model_.geoms[key.first].tree) &&
                             sleep->holds(model_.geoms[key.second].tree);
      if (!is_asleep) add_touches(pair, least_reach, *surface);
      pairs.push_back(
          {surface, start, int(touches.size()) - start, was_near ? &*earlier : nullptr, is_asleep});
    }
  }

  std::vector<PlacedGeom> geoms;
  std::vector<int> moving;
  std::vector<NearPair> pairs;  // one for each of `next`
  Touches touches;              // in the world

 private:
  void find_candidates(double least_reach) {
    candidates_.clear();
    for (int i : sweep_) {
      const Geom& geom = model_.geoms[i];
      geoms[i].bounds = geom.shape->bounds.at(geoms[i].pose)
                            .widened(geoms[i].travel + geom.margin + least_reach / 2);
    }
    for (int ground : unbounded_) {
      const Geom& geom = model_.geoms[ground];
      const Vec3 up = geom.placement.rotation.z;
      const double top = dot(up, geom.placement.position) + geom.shape->field.summit + geom.margin +
                         least_reach / 2;
      for (int i : moving)
        if (-geoms[i].bounds.reach(-up) < top) candidates_.emplace_back(i, ground);
    }
    // Sweep and prune along x. The order changes little, so sorting by insertion is linear.
    const auto start = [&](int i) { return geoms[i].bounds.centre.x - geoms[i].bounds.half.x; };
    for (std::size_t i = 1; i < sweep_.size(); ++i)
      for (std::size_t at = i; at > 0 && start(sweep_[at]) < start(sweep_[at - 1]); --at)
        std::swap(sweep_[at], sweep_[at - 1]);
    extents_.clear();
    for (int i : sweep_)
      extents_.push_back({geoms[i].bounds.centre - geoms[i].bounds.half,
                          geoms[i].bounds.centre + geoms[i].bounds.half});
    for (std::size_t i = 0; i < sweep_.size(); ++i) {
      const auto [low, high] = extents_[i];
      for (std::size_t j = i + 1; j < sweep_.size() && extents_[j].low.x <= high.x; ++j) {
        const Extent& other = extents_[j];
        if ((other.low.y <= high.y) & (low.y <= other.high.y) & (other.low.z <= high.z) &
            (low.z <= other.high.z))
          add_candidate(sweep_[i], sweep_[j]);
      }
    }
    std::sort(candidates_.begin(), candidates_.end());
  }

  void add_candidate(int a, int b) {
    const Geom &one = model_.geoms[a], &other = model_.geoms[b];
    if (one.tree == other.tree && one.body == other.body) return;
    const auto rank = [](const Geom& geom, int i) {
      return std::tuple(bool(geom.shape->mesh), geom.tree < 0, -i);
    };
    candidates_.push_back(rank(one, a) < rank(other, b) ? std::pair(a, b) : std::pair(b, a));
  }

  const Surface* surface_between(int first, int second) {
    const std::size_t key = std::size_t(first) * geoms.size() + second;
    auto found = surfaces_.find(key);
    if (found == surfaces_.end())
      found = surfaces_.emplace(key, model_.surface_between(first, second)).first;
    return found->second ? &*found->second : nullptr;
  }

  void add_touches(PairMemory& pair, double least_reach, const Surface& surface) {
    const double margin = surface.margin;
    const PlacedGeom &first = geoms[pair.first], &second = geoms[pair.second];
    const double reach = least_reach + first.travel + second.travel + margin;
    const double tilt = std::clamp(first.turn + second.turn, least_tilt, 0.3);
    const Shape &own = *model_.geoms[pair.first].shape, &other = *model_.geoms[pair.second].shape;
    for (const Touch& touch : narrow_phase_.find(own, second.pose.seeing(first.pose), other, reach,
                                                 tilt, surface.uses_hulls, pair.cache))
      touches.push_back(
          {second.pose * touch.point, second.pose.rotation * touch.normal, touch.gap - margin});
  }

  struct Extent {
    Vec3 low, high;
  };

  const Model& model_;
  NarrowPhase narrow_phase_;
  std::vector<int> sweep_, unbounded_;
  std::vector<Extent> extents_;
  std::vector<std::pair<int, int>> candidates_;
  std::unordered_map<std::size_t, std::optional<Surface>> surfaces_;
};

}  // namespace torquelab
