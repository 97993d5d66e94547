#include "geometry/narrow_phase.hpp"

#include <utility>

namespace torquelab {
namespace {

// m. Shapes that overlap by less are taken to part the way that they last did.
constexpr double most_lift = 2e-3;

// The farthest that any point of the shape has moved.
double motion_since(const Pose& then, const PlacedConvex& now) {
  const Bounds& bounds = now.shape.bounds;
  const Mat3 &a = then.rotation, &b = now.pose.rotation;
  return norm(now.pose * bounds.centre - then * bounds.centre) + bounds.half.x * norm(b.x - a.x) +
         bounds.half.y * norm(b.y - a.y) + bounds.half.z * norm(b.z - a.z);
}

}  // namespace

const ContactPoints& NarrowPhase::find(const ShapePair& pair, PairCache& cache,
                                       bool only_measures) {
  const auto& [first, second, pose, reach, tilt, uses_hulls, motion] = pair;
  points_.clear(), only_measures_ = only_measures;
  const PlacedConvex own{first, pose, cache.hints[0], tilt, motion};
  if (second.kind == Shape::plane) {
    if (own.support({0, 0, -1}).z < reach)
      add_points_over(own.feature({0, 0, -1}), {}, {0, 0, 1}, reach, points_);
  } else if (second.kind == Shape::heightfield) {
    add_heightfield_points(own, second.field, reach, separation_, points_);
    if (first.mesh && !uses_hulls) keep_to_mesh(own, second.field, reach);
    reduce(tilt);
  } else if (!(cache.clearance > reach &&
               cache.clearance - motion_since(cache.clear_pose, own) > reach)) {
    const PlacedConvex other{second, {}, cache.hints[1], tilt};
    const std::optional<ContactPoint> nearest = add_convex_points(own, other, reach, cache);
    // Only a hull's support takes longer to find than how far it has moved.
    if (!nearest && std::max(first.kind, second.kind) == Shape::hull)
      cache.clearance = cache.gap, cache.clear_pose = pose;
    if (nearest && second.mesh && !uses_hulls && !hulls_serve(own, other, cache))
      find_true_points(own, other, reach, cache);
    else if (nearest && !points_.empty())
      add_centre_guard(own, other, *nearest, reach, points_);
  }
  return points_;
}

const ContactPoints& NarrowPhase::find_along(const ShapePair& pair, Vec3 normal, PairCache& cache) {
  points_.clear();
  const PlacedConvex own{pair.first, pair.pose, cache.hints[0], pair.tilt};
  const PlacedConvex other{pair.second, {}, cache.hints[1], pair.tilt};
  if (add_facing_points(own, &other, other.feature(normal), normal, pair.reach, points_) !=
      Meeting::face)
    points_.clear();
  return points_;
}

// Returns the nearest point, if the shapes or their hulls are within reach.
std::optional<ContactPoint> NarrowPhase::add_convex_points(const PlacedConvex& own,
                                                           const PlacedConvex& other, double reach,
                                                           PairCache& cache) {
  if (own.shape.kind == Shape::sphere && other.shape.kind == Shape::sphere) {
    const double radius = own.shape.bounds.half.x;
    const auto measure = [&](const Pose& pose) {
      const double apart = norm(pose.position);
      const Vec3 normal = apart > 0 ? (1 / apart) * pose.position : Vec3{0, 0, 1};
      return ContactPoint{pose.position - radius * normal, normal,
                          apart - radius - other.shape.bounds.half.x};
    };
    ContactPoint nearest = measure(own.pose);
    if (!(nearest.gap < reach)) return {};
    look_along_path(own, nearest, measure);
    return points_.emplace_back(nearest);
  }
  const bool is_known = dot(cache.normal, cache.normal) > 0;
  const bool was_on_face = std::exchange(cache.is_on_face, false);
  const double last_gap = cache.gap;
  if (is_known && (cache.gap = gap_along(own, other, cache.normal)) >= reach) return {};
  std::optional<ContactPoint> nearest;
  if (is_known && was_on_face) nearest = add_same_patch(own, other, reach, cache);
  if (!nearest) {
    nearest = find_nearest(own, other, last_gap, cache);
    if (!(nearest->gap < reach)) return {};
    look_along_path(own, *nearest, [&](const Pose& pose) {
      return separation_.between(own.shape, pose, other.shape, nearest->normal, cache.hints);
    });
    cache.normal = nearest->normal;
    if (own.shape.kind == Shape::sphere || other.shape.kind == Shape::sphere) {
      points_.push_back(*nearest);
    } else if (const Meeting meeting =
                   add_patch(own, &other, other.feature(nearest->normal), *nearest, reach, points_);
               meeting == Meeting::graze) {
      cache.normal = {};
      if (only_measures_) points_.push_back(*nearest);
    } else {
      cache.is_on_face = meeting == Meeting::face;
    }
  }
  return nearest;
}

// What lay on a face in the last step most often still does. If a point of its patch is as near as
// the lower bound, nothing is nearer, and that point is returned.
std::optional<ContactPoint> NarrowPhase::add_same_patch(const PlacedConvex& own,
                                                        const PlacedConvex& other, double reach,
                                                        PairCache& cache) {
  if (cache.gap > -most_lift &&
      add_facing_points(own, &other, other.feature(cache.normal), cache.normal, reach, points_) ==
          Meeting::face &&
      !points_.empty()) {
    const ContactPoint nearest = *std::min_element(points_.begin(), points_.end(), is_deeper);
    if (nearest.gap < gap_along(own, other, nearest.normal) + 1e-6) {
      cache.normal = nearest.normal, cache.gap = nearest.gap, cache.is_on_face = true;
      return nearest;
    }
  }
  points_.clear();
  return {};
}

// Each normal gives a lower bound on the gap, so the one that gives the greatest is the best.
//
// GJK is quick and exact on shapes that are apart, and EPA is neither on those that just touch. So
// the first shape is lifted clear: along the last normal, or else away from the second's centre.
ContactPoint NarrowPhase::find_nearest(const PlacedConvex& own, const PlacedConvex& other,
                                       double last_gap, PairCache& cache) {
  constexpr double clear = 2e-4;                               // m
  const double skins = own.shape.skin() + other.shape.skin();  // GJK measures between the cores
  const bool is_known = dot(cache.normal, cache.normal) > 0;
  const double lift =
      is_known && cache.gap > -most_lift ? std::max(0.0, clear - cache.gap - skins) : 0;
  ContactPoint nearest = lifted(own, other, lift * cache.normal, cache);
  const auto try_lift = [&](Vec3 by) {
    if (const ContactPoint again = lifted(own, other, by, cache); again.gap > nearest.gap - 1e-9)
      nearest = again;
  };
  // What seems to have sunk in may have gone round an edge.
  if (lift > 0 && nearest.gap < std::min(last_gap, 0.0) - flush) try_lift({});
  if (const Vec3 away = own.centre() - other.centre();
      lift == 0 && nearest.gap + skins < flush && norm(away) > 0)
    try_lift(clear * normalized(away));
  // Between parallel faces, GJK's normal can be off by a little that their width makes much of.
  if (is_known && nearest.gap < cache.gap - 1e-6)
    nearest.normal = cache.normal, nearest.gap = cache.gap;
  cache.normal = nearest.normal, cache.gap = nearest.gap;
  return nearest;
}

// The gap is the lower bound along the normal, with no lift.
ContactPoint NarrowPhase::lifted(const PlacedConvex& own, const PlacedConvex& other, Vec3 lift,
                                 const PairCache& cache) {
  const Pose pose{own.pose.rotation, own.pose.position + lift};
  ContactPoint found = separation_.between(own.shape, pose, other.shape, cache.normal, cache.hints);
  if (!found.has_normal()) found = {own.support({0, 0, -1}) + lift, {0, 0, 1}, -INFINITY};
  // A distance that GJK has found is sure, where its normal may be a little off.
  const double sure = found.gap > 0 ? found.gap - norm(lift) : -INFINITY;
  return {found.point - lift, found.normal, std::max(gap_along(own, other, found.normal), sure)};
}

}  // namespace torquelab
