// Widens the one point that coal finds between two convex shapes into a patch.
//
// coal's own patches have a single depth. A stack settles only if each corner has its own gap.
#pragma once

#include "geometry/convex.hpp"

namespace torquelab {

using ContactPoints = std::vector<ContactPoint>;

// rad; also the least by which a shape is taken to be about to turn.
inline constexpr double least_tilt = 0.005;

inline bool is_deeper(const ContactPoint& a, const ContactPoint& b) { return a.gap < b.gap; }

// The part of `feature` that lies over or under a flat face.
inline Feature clipped(Feature feature, const Feature& face) {
  const Vec3* p = face.points;
  Vec3 area;
  for (int i = 2; i < face.size; ++i) area = area + cross(p[i - 1] - p[0], p[i] - p[0]);
  for (int side = 0; side < face.size && feature.size > 0; ++side) {
    const Vec3 inwards = cross(area, p[side + 1 < face.size ? side + 1 : 0] - p[side]);
    const double slack = 1e-9 * norm(inwards);  // so that flush edges keep their own corners
    const auto depth = [&](Vec3 point) { return dot(inwards, point - p[side]) + slack; };
    if (std::all_of(feature.begin(), feature.end(), [&](Vec3 x) { return depth(x) >= 0; }))
      continue;
    Feature kept;
    for (int i = 0; i < feature.size; ++i) {
      const Vec3 from = feature.points[i], to = feature.points[i + 1 < feature.size ? i + 1 : 0];
      const double before = depth(from), after = depth(to);
      if (before >= 0) kept.add(from);
      const bool is_way_back = feature.size == 2 && i == 1;
      if ((before >= 0) != (after >= 0) && !is_way_back)
        kept.add(from + (before / (before - after)) * (to - from));
    }
    feature = kept;
  }
  return feature;
}

// Whether a patch only grazes the face's rim, as at the seam between two flush blocks.
inline bool grazes(const Feature& patch, const Feature& face) {
  constexpr double sliver = 1e-4;  // m
  for (int side = 0; side < face.size && face.is_whole && patch.size > 0; ++side) {
    const Vec3 corner = face.points[side];
    const Vec3 across = cross(face.normal, face.points[(side + 1) % face.size] - corner);
    const auto is_on_rim = [&](Vec3 point) {
      return std::pow(dot(across, point - corner), 2) < sliver * sliver * dot(across, across);
    };
    const Vec3 opposite = face.points[(side + 2) % face.size];
    if (std::all_of(patch.begin(), patch.end(), is_on_rim) && !is_on_rim(opposite)) return true;
  }
  return false;
}

// Adds the points of the first shape that are within `reach` of a flat face of the second.
inline void add_points_over(const Feature& points, Vec3 on_face, Vec3 normal, double reach,
                            ContactPoints& touches) {
  for (Vec3 point : points)
    if (const double gap = dot(normal, point - on_face); gap < reach)
      touches.push_back({point, normal, gap});
}

// A fast shape that an impact sets spinning can swing through a thin wall between its touches. This
// one keeps its centre on its own side of a plane, however it turns.
inline void add_centre_guard(const PlacedConvex& convex, Vec3 on_plane, Vec3 normal, double reach,
                             ContactPoints& touches) {
  const double gap = dot(normal, convex.centre() - on_plane) - convex.shape.half_thickness / 2;
  if (gap < reach) touches.push_back({convex.centre(), normal, gap});
}

// The edge of a feature that is farthest along `direction`.
inline std::array<Vec3, 2> leading_edge(const Feature& feature, Vec3 direction) {
  const auto height = [&](int i) { return dot(direction, feature.points[i % feature.size]); };
  int best = 0;
  for (int i = 1; i < feature.size && feature.size > 2; ++i)
    if (height(i) + height(i + 1) > height(best) + height(best + 1)) best = i;
  return {feature.points[best], feature.points[(best + 1) % feature.size]};
}

// Two parallel edges meet along the stretch that they share.
inline void add_shared_stretch(const Feature& first, const Feature& second, Vec3 normal,
                               double reach, ContactPoints& touches) {
  if (first.size < 2 || second.size < 2) return;
  const auto [a, b] = leading_edge(first, -normal);
  const auto [c, d] = leading_edge(second, normal);
  const Vec3 own = b - a, other = d - c;
  if (!(std::abs(dot(own, other)) > 0.9999 * norm(own) * norm(other))) return;
  const auto along = [](Vec3 point, Vec3 start, Vec3 edge) {
    return std::clamp(dot(point - start, edge) / dot(edge, edge), 0.0, 1.0);
  };
  if (std::abs(along(c, a, own) - along(d, a, own)) < 1e-3) return;
  for (Vec3 end : {c, d}) {
    const Vec3 point = a + along(end, a, own) * own;
    const double gap = dot(normal, point - c - along(point, c, other) * other);
    if (gap < reach) touches.push_back({point, normal, gap});
  }
}

// How two shapes meet. A graze has no touches, and those on a face have the face's own normal.
enum class Meeting { graze, face, edges };

template <class Second>
Meeting add_facing_points(const PlacedConvex& first, const Second& second, Vec3 normal,
                          double reach, ContactPoints& touches) {
  constexpr double aligned = 0.999;
  const std::size_t start = touches.size();
  const Feature own = first.feature(-normal), other = second.feature(normal);
  const double own_facing = -dot(own.normal, normal);
  const double other_facing = dot(other.normal, normal);
  if (other_facing > aligned && other_facing > own_facing - 1e-9) {
    const Feature patch = clipped(own.size > 2 ? own : first.feature(-other.normal), other);
    if (own.size > 2 && grazes(patch, other)) return Meeting::graze;
    add_points_over(patch, other.points[0], other.normal, reach, touches);
  } else if (own_facing > aligned) {
    const Feature patch = clipped(other.size > 2 ? other : second.feature(-own.normal), own);
    if (other.size > 2 && grazes(patch, own)) return Meeting::graze;
    add_points_over(patch, own.points[0], own.normal, reach, touches);
    for (auto touch = touches.begin() + start; touch != touches.end(); ++touch)
      *touch = {touch->point - touch->gap * touch->normal, -touch->normal, touch->gap};
  } else {
    add_shared_stretch(own, other, normal, reach, touches);
    return Meeting::edges;
  }
  return Meeting::face;
}

// Likewise, and it makes sure of a point that is as near as the nearest.
template <class Second>
Meeting add_patch(const PlacedConvex& first, const Second& second, const ContactPoint& nearest,
                  double reach, ContactPoints& touches) {
  const std::size_t start = touches.size();
  const Meeting meeting = add_facing_points(first, second, nearest.normal, reach, touches);
  if (meeting == Meeting::graze) return meeting;
  const auto is_as_near = [&](const ContactPoint& touch) { return touch.gap < nearest.gap + 1e-5; };
  if (std::any_of(touches.begin() + start, touches.end(), is_as_near)) return meeting;
  touches.push_back(nearest);
  return Meeting::edges;
}

// Of the touches that share a normal, keeps those that would be deepest after a slight tilt.
inline void thin_out(ContactPoints& touches, double tilt) {
  constexpr int most_normals = 16;
  std::size_t kept = 0;
  auto rest = touches.begin();
  for (int group = 0; group < most_normals && rest != touches.end(); ++group) {
    const ContactPoint deepest = *std::min_element(rest, touches.end(), is_deeper);
    const auto end = std::partition(rest, touches.end(), [&](const ContactPoint& touch) {
      return dot(touch.normal, deepest.normal) > 0.9999;
    });
    const Vec3 u = tilt * perpendicular(deepest.normal), v = cross(deepest.normal, u);
    ContactPoint chosen[compass.size() + 1];
    int count = 0;
    const auto choose = [&](const ContactPoint& touch) {
      const auto is_same = [&](const ContactPoint& other) {
        return norm(other.point - touch.point) < 1e-5;
      };
      if (std::none_of(chosen, chosen + count, is_same)) chosen[count++] = touch;
    };
    for (const auto& [x, y] : compass) {
      const Vec3 slope = x * u + y * v;
      choose(*std::min_element(rest, end, [&](const ContactPoint& a, const ContactPoint& b) {
        return a.gap + dot(slope, a.point) < b.gap + dot(slope, b.point);
      }));
    }
    if (deepest.gap < std::min_element(chosen, chosen + count, is_deeper)->gap - 1e-7)
      choose(deepest);
    std::copy_n(chosen, count, touches.begin() + kept);
    kept += count;
    rest = end;
  }
  touches.resize(kept);
}

}  // namespace torquelab
