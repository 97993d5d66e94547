#include "geometry/seams.hpp"

#include <numeric>

#include "geometry/convex.hpp"

namespace torquelab {

bool Seams::mark(std::vector<Pair>& pairs) {
  // Pairs can only be each other's support if they share a geom that moves, or a fixed geom and the
  // body that touches it. Each such geom or body has a group.
  const auto for_each_group = [&](const Pair& pair, auto visit) {
    for (int side : {0, 1}) {
      const int geom = pair.geoms[side], other_body = body_of_[pair.geoms[1 - side]];
      visit(body_of_[geom] >= 0 ? 2 * geom : 2 * other_body + 1);
    }
  };
  starts_.assign(2, 0);
  for (Pair& pair : pairs) {
    ContactPoint* deepest = std::min_element(pair.points.begin(), pair.points.end(), is_deeper);
    // Of two that would each make a ghost of the other, the deeper is asked first, and goes.
    if (!pair.is_convex) std::sort(pair.points.begin(), pair.points.end(), is_deeper);
    pair.telling = pair.is_convex ? Range<ContactPoint>(deepest, deepest + 1) : pair.points;
    for_each_group(pair, [&](int group) {
      if (group + 3 > int(starts_.size())) starts_.resize(group + 3);
      ++starts_[group + 2];
    });
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.resize(starts_.back());
  for (Pair& pair : pairs)
    for_each_group(pair, [&](int group) { entries_[starts_[group + 1]++] = &pair; });

  bool has_ghosts = false;
  for (Pair& pair : pairs) {
    if (!model_.geoms[pair.geoms[1]].shape->is_bounded()) continue;
    if (!pair.is_convex) has_ghosts |= mark(pair, pair);
    for_each_group(pair, [&](int group) {
      for (int i = starts_[group]; i < starts_[group + 1]; ++i)
        if (entries_[i] != &pair) has_ghosts |= mark(pair, *entries_[i]);
    });
  }
  return has_ghosts;
}

bool Seams::mark(Pair& pair, const Pair& support) {
  // The support's normal, as it points from this pair's second geom to its first.
  const double sign = pair.geoms[0] == support.geoms[0] || pair.geoms[1] == support.geoms[1]   ? 1
                      : pair.geoms[0] == support.geoms[1] || pair.geoms[1] == support.geoms[0] ? -1
                                                                                               : 0;
  if (sign == 0) return false;
  // Within one mesh, its own neighbours already tell which of two like normals is true.
  const double alike = &pair == &support ? 0.7 : 1 - 5e-9;
  bool has_ghosts = false;
  for (ContactPoint& point : pair.telling)
    for (const ContactPoint& other : support.telling) {
      if (point.gap == INFINITY) break;
      const Vec3 normal = sign * other.normal;
      const double cosine = dot(normal, point.normal);
      if (cosine > alike || cosine < -0.7 || other.gap == INFINITY ||
          !is_ghost(pair, point, normal, other))
        continue;
      const Vec3 drift =
          velocity_at(point.point, pair.motion) - sign * velocity_at(point.point, support.motion);
      if (norm(drift) > 10 * flush) continue;
      for (ContactPoint& each :
           pair.is_convex ? pair.points : Range<ContactPoint>(&point, &point + 1))
        each.gap = INFINITY;
      if (pair.is_convex) pair.normal = normal;
      has_ghosts = true;
    }
  return has_ghosts;
}

bool Seams::is_ghost(const Pair& pair, const ContactPoint& point, Vec3 normal,
                     const ContactPoint& support) const {
  // A ghost lies in the support's plane, which rules out nearly all at little cost.
  const double level = dot(normal, support.point - support.gap / 2 * support.normal);
  const double off = std::min(std::abs(dot(normal, point.point) - level),
                              std::abs(dot(normal, point.on_second()) - level));
  if (off > std::abs(support.gap) + 2 * flush || !support.has_normal()) return false;
  return -reach_of(pair, point, 0, -normal) - reach_of(pair, point, 1, normal) >=
         support.gap - flush;
}

// How far the shape on one side, or its triangle that has the point, extends along a direction.
double Seams::reach_of(const Pair& pair, const ContactPoint& point, int side,
                       Vec3 direction) const {
  const Shape& shape = *model_.geoms[pair.geoms[side]].shape;
  const Pose& pose = *pair.poses[side];
  if (point.triangles[side] >= 0)
    return torquelab::reach_of(pose * shape.mesh->get().triangle(point.triangles[side]), direction);
  int hint = shape.better_hint(pose.rotation.transposed_times(direction), 0);
  return dot(direction, PlacedConvex{shape, pose, hint, 0}.support(direction));
}

}  // namespace torquelab
