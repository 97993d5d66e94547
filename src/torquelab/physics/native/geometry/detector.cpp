#include "geometry/detector.hpp"

namespace torquelab {

Detector::Detector(Trees& trees)
    : model_(trees.model),
      trees_(trees),
      broad_phase_(model_),
      seams_(model_, broad_phase_.body_of),
      geoms_(model_.geoms.size()),
      is_solved_(model_.trees.size()) {
  for (std::size_t i = 0; i < geoms_.size(); ++i) geoms_[i].pose = model_.geoms[i].placement;
}

void Detector::detect(const WarmStart& last, WarmStart& next) {
  do find(next.neighbours, least_reach, &next.sleep, last.pairs, next.pairs);
  while (wake_what_is_touched(next));
  if (points.empty()) return;
  find_ghosts(next.pairs);
  finish(next.pairs, false);
}

std::vector<Gap> Detector::measure(double reach, bool within_robots, const ChosenPairs& chosen) {
  place_bodies();
  const auto neighbours = broad_phase_.list(reach, within_robots);
  const auto is_left_out = [&](GeomPair pair) {
    return !(chosen.empty() || chosen.count(pair) || chosen.count({pair.second, pair.first}));
  };
  std::vector<GeomPair>& listed = neighbours->pairs;
  listed.erase(std::remove_if(listed.begin(), listed.end(), is_left_out), listed.end());
  place_geoms(*neighbours);
  for (PlacedGeom& geom : geoms_) geom.twist = {};
  std::vector<PairMemory> near;
  find(neighbours, reach, nullptr, {}, near);
  touching_.clear();
  finish(near, true);
  std::vector<Gap> found;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const ContactPoint* nearest = nullptr;
    for (const ContactPoint& point : points_of(pairs[i]))
      if (point.gap < (nearest ? nearest->gap : reach)) nearest = &point;
    if (nearest) found.push_back({near[i].first, near[i].second, *nearest});
  }
  return found;
}

const ContactPoints& Detector::points_if(PairMemory pair, const Pose& first_pose) {
  const Surface& surface = surface_between({pair.first, pair.second}).surface;
  ShapePair shapes = shapes_of(pair, surface, least_reach);
  shapes.pose = geoms_[pair.second].pose.seeing(first_pose);
  kept_.clear();
  add_points(narrow_phase_.find(shapes, pair.cache), pair.second, kept_);
  for (ContactPoint& each : kept_) each.gap -= surface.margin;
  return kept_;
}

// Finds all that is within `reach` m, or may come so. With no `sleep`, it only measures.
void Detector::find(const std::shared_ptr<const Neighbours>& neighbours, double reach,
                    const Sleep* sleep, const std::vector<PairMemory>& last,
                    std::vector<PairMemory>& next) {
  next.clear(), pairs.clear(), points.clear();
  if (neighbours != listed_) take_up(neighbours, reach);
  for (int i : neighbours->geoms) geoms_[i].bounds = bounds_of(i, reach);
  auto earlier = last.begin();
  auto listed = listed_surfaces_.begin();
  for (const GeomPair& key : neighbours->pairs) {
    const KnownSurface*& known = *listed++;
    if (!bounds_overlap(key, reach)) continue;
    if (!known) known = &surface_between(key);
    while (earlier != last.end() && std::pair(earlier->first, earlier->second) < key) ++earlier;
    const bool was_near =
        earlier != last.end() && std::pair(earlier->first, earlier->second) == key;
    PairMemory& pair = next.emplace_back(
        PairMemory{key.first, key.second, was_near ? earlier->cache : PairCache{}});
    const int start = points.size();
    const bool is_asleep = sleep && sleep->holds(model_.geoms[key.first].tree) &&
                           sleep->holds(model_.geoms[key.second].tree);
    if (is_reckoned_as_pair(key, known->surface)) allow_for_approach(key);
    if (!is_asleep)
      add_points(narrow_phase_.find(shapes_of(pair, known->surface, reach), pair.cache, !sleep),
                 key.second, points);
    pairs.push_back({&known->surface, known->number, start, int(points.size()) - start,
                     was_near ? &*earlier : nullptr, is_asleep});
  }
}

void Detector::take_up(const std::shared_ptr<const Neighbours>& neighbours, double reach) {
  if (surfaces_.size() > 4096 + 64 * geoms_.size()) forget_surfaces();  // so memory stays linear
  listed_ = neighbours;
  listed_surfaces_.assign(neighbours->pairs.size(), nullptr);
  for (const auto& [first, second] : neighbours->pairs)
    for (int i : {first, second})
      if (broad_phase_.body_of[i] < 0) geoms_[i].bounds = bounds_of(i, reach);
}

Bounds Detector::bounds_of(int i, double reach) const {
  const Geom& geom = model_.geoms[i];
  return geom.shape->bounds.at(geoms_[i].pose).widened(geoms_[i].travel + geom.margin + reach / 2);
}

bool Detector::bounds_overlap(GeomPair pair, double reach) const {
  const Bounds& first = geoms_[pair.first].bounds;
  const Geom& second = model_.geoms[pair.second];
  return second.tree >= 0 || second.shape->is_bounded()
             ? first.overlaps(geoms_[pair.second].bounds)
             : BroadPhase::reaches_ground(first, second, reach);
}

const Detector::KnownSurface& Detector::surface_between(GeomPair pair) {
  const auto [found, is_new] =
      surfaces_.try_emplace(std::size_t(pair.first) * geoms_.size() + pair.second);
  if (is_new)
    found->second = {model_.surfaces.between(pair.first, pair.second), int(surfaces_.size()) - 1};
  return found->second;
}

// The twist by which the first is expected to move against the second in the step.
Vec6 Detector::motion_of(GeomPair pair) const {
  Vec6 motion{};
  add_scaled(motion, model_.step, geoms_[pair.first].twist);
  add_scaled(motion, -model_.step, geoms_[pair.second].twist);
  return motion;
}

ShapePair Detector::shapes_of(const PairMemory& pair, const Surface& surface, double reach) const {
  const PlacedGeom &first = geoms_[pair.first], &second = geoms_[pair.second];
  const Vec6 motion = motion_of({pair.first, pair.second});
  const Mat3& axes = second.pose.rotation;
  return {*model_.geoms[pair.first].shape,
          *model_.geoms[pair.second].shape,
          second.pose.seeing(first.pose),
          reach + approach_of({pair.first, pair.second}) + surface.margin,
          std::clamp(first.turn + second.turn, least_tilt, 0.3),
          surface.uses_hulls,
          vec6(axes.transposed_times(velocity_at(second.pose.position, motion)),
               axes.transposed_times(angular(motion)))};
}

void Detector::add_points(const ContactPoints& found, int second, ContactPoints& all) const {
  const Pose& pose = geoms_[second].pose;
  for (const ContactPoint& each : found)
    all.push_back({pose * each.point, pose.rotation * each.normal, each.gap, each.triangles});
}

// Returns whether there was any.
bool Detector::wake_what_is_touched(WarmStart& next) const {
  bool has_woken = false;
  for (std::size_t i = 0; i < pairs.size(); ++i)
    for (int geom : {next.pairs[i].first, next.pairs[i].second}) {
      const int tree = model_.geoms[geom].tree;
      if (pairs[i].point_count == 0 || tree < 0 || !next.sleep.holds(tree)) continue;
      next.sleep.wake(tree);
      has_woken = true;
    }
  return has_woken;
}

// Leaves `touching_` with a pair for each that has points, or empty if none is a ghost.
void Detector::find_ghosts(std::vector<PairMemory>& next) {
  touching_.clear();
  bool has_edges = false;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].point_count == 0) continue;
    const int first = next[i].first, second = next[i].second;
    const Range<ContactPoint> own{&points[pairs[i].first_point],
                                  &points[pairs[i].first_point] + pairs[i].point_count};
    const Shape::Kind kind = model_.geoms[second].shape->kind;
    touching_.push_back({{first, second},
                         {&geoms_[first].pose, &geoms_[second].pose},
                         own,
                         motion_of({first, second}),
                         own[0].triangles[1] < 0 && kind != Shape::heightfield});
    has_edges |= kind < Shape::heightfield;
  }
  if (!has_edges || !seams_.mark(touching_)) touching_.clear();
}

// Replaces the ghosts, takes the margins off, and notes each pair's depth.
void Detector::finish(std::vector<PairMemory>& next, bool only_measures) {
  kept_.clear();
  auto seen = touching_.begin();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    NearPair& pair = pairs[i];
    const int start = kept_.size();
    const Vec3 borrowed = pair.point_count > 0 && !touching_.empty() ? seen++->normal : Vec3{};
    for (const ContactPoint& each : points_of(pair))
      if (each.gap < INFINITY) kept_.push_back(each);
    if (dot(borrowed, borrowed) > 0 && !model_.geoms[next[i].second].shape->mesh) {
      const Vec3 normal = geoms_[next[i].second].pose.rotation.transposed_times(borrowed);
      add_points(narrow_phase_.find_along(shapes_of(next[i], *pair.surface, least_reach), normal,
                                          next[i].cache),
                 next[i].second, kept_);
    }
    for (auto each = kept_.begin() + start; each != kept_.end(); ++each)
      next[i].depth = std::max(next[i].depth, -(each->gap -= pair.surface->margin));
    if (!only_measures)
      kept_.erase(std::remove_if(kept_.begin() + start, kept_.end(),
                                 std::not_fn(&ContactPoint::has_normal)),
                  kept_.end());
    pair.first_point = start, pair.point_count = kept_.size() - start;
  }
  std::swap(points, kept_);
}

}  // namespace torquelab
