// Finds the pairs of geoms that are near, and where each pair touches.
#pragma once

#include <numeric>
#include <unordered_map>

#include "geometry/broad_phase.hpp"

namespace torquelab {

// A geom in this step, in the world.
struct PlacedGeom {
  Pose pose;
  double travel = 0;  // m that any point of it may move
  double turn = 0;    // rad
  Bounds bounds;      // of all that it may reach
};

struct PairSurface : Surface {
  SpringDamper recovery;
};

struct NearPair {
  const PairSurface* surface;
  int first_touch, touch_count;
  const PairMemory* last;  // from the last step, if they were near then
  bool is_asleep;
};

class Detector {
 public:
  explicit Detector(const Model& model)
      : broad_phase(model), geoms(model.geoms.size()), model_(model) {
    for (std::size_t i = 0; i < geoms.size(); ++i) geoms[i].pose = model.geoms[i].placement;
  }

  std::shared_ptr<const Neighbours> list_neighbours(double reach, bool within_robot) {
    return broad_phase.list(reach, [&](GeomPair pair) {
      const Geom &first = model_.geoms[pair.first], &second = model_.geoms[pair.second];
      if (first.is_robot && second.is_robot && !within_robot) return false;
      return model_.surfaces.may_touch(pair.first, pair.second);
    });
  }

  // After the neighbours are placed. Finds all that is within `least_reach` m, or may come so.
  // With no `sleep`, it only measures.
  void detect(const std::shared_ptr<const Neighbours>& neighbours, double least_reach,
              const Sleep* sleep, const std::vector<PairMemory>& last,
              std::vector<PairMemory>& next) {
    next.clear(), pairs.clear(), touches.clear();
    if (neighbours != listed_) take_up(neighbours, least_reach);
    narrow_phase_.keeps_grazes = !sleep;
    for (int i : neighbours->geoms) geoms[i].bounds = bounds_of(i, least_reach);
    auto earlier = last.begin();
    auto known = listed_surfaces_.begin();
    for (const GeomPair& key : neighbours->pairs) {
      const PairSurface*& surface = *known++;
      if (!bounds_overlap(key, least_reach)) continue;
      if (!surface) surface = surface_between(key.first, key.second);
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

  BroadPhase broad_phase;
  std::vector<PlacedGeom> geoms;  // only the neighbours are up to date
  std::vector<NearPair> pairs;    // one for each of `next`
  ContactPoints touches;          // in the world

 private:
  void take_up(const std::shared_ptr<const Neighbours>& neighbours, double least_reach) {
    if (surfaces_.size() > 4096 + 64 * geoms.size())
      surfaces_.clear();  // so that memory stays linear
    listed_ = neighbours;
    listed_surfaces_.assign(neighbours->pairs.size(), nullptr);
    for (const auto& [first, second] : neighbours->pairs)
      for (int i : {first, second})
        if (broad_phase.carrier_of[i] < 0) geoms[i].bounds = bounds_of(i, least_reach);
  }

  Bounds bounds_of(int i, double least_reach) const {
    const Geom& geom = model_.geoms[i];
    return geom.shape->bounds.at(geoms[i].pose)
        .widened(geoms[i].travel + geom.margin + least_reach / 2);
  }

  bool bounds_overlap(GeomPair pair, double least_reach) const {
    const Bounds& first = geoms[pair.first].bounds;
    const Geom& second = model_.geoms[pair.second];
    return second.tree >= 0 || second.shape->is_bounded()
               ? first.overlaps(geoms[pair.second].bounds)
               : BroadPhase::reaches_ground(first, second, least_reach);
  }

  const PairSurface* surface_between(int first, int second) {
    const std::size_t key = std::size_t(first) * geoms.size() + second;
    if (const auto found = surfaces_.find(key); found != surfaces_.end()) return &found->second;
    const Surface surface = model_.surfaces.between(first, second);
    return &surfaces_.emplace(key, PairSurface{surface, {surface.softness, model_.step}})
                .first->second;
  }

  void add_touches(PairMemory& pair, double least_reach, const Surface& surface) {
    const double margin = surface.margin;
    const PlacedGeom &first = geoms[pair.first], &second = geoms[pair.second];
    const double reach = least_reach + first.travel + second.travel + margin;
    const double tilt = std::clamp(first.turn + second.turn, least_tilt, 0.3);
    const Shape &own = *model_.geoms[pair.first].shape, &other = *model_.geoms[pair.second].shape;
    for (const ContactPoint& touch :
         narrow_phase_.find(own, second.pose.seeing(first.pose), other, reach, tilt,
                            surface.uses_hulls, pair.cache))
      touches.push_back(
          {second.pose * touch.point, second.pose.rotation * touch.normal, touch.gap - margin});
  }

  const Model& model_;
  NarrowPhase narrow_phase_;
  std::unordered_map<std::size_t, PairSurface> surfaces_;
  std::shared_ptr<const Neighbours> listed_;
  std::vector<const PairSurface*>
      listed_surfaces_;  // by its pairs, as far as they have been needed
};

}  // namespace torquelab
