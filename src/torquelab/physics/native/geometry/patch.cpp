#include "geometry/patch.hpp"

namespace torquelab {
namespace {

Vec3 area_of(const Feature& face) {
  const Vec3* p = face.points;
  Vec3 area;
  for (int i = 2; i < face.size; ++i) area = area + cross(p[i - 1] - p[0], p[i] - p[0]);
  return area;
}

// A face that is only spanned by its points falls short of its true rim. This adds corners wherever
// that would cut off a point of `feature` which may lie on the face.
void fill_out(Feature& face, const PlacedConvex& shape, const Feature& feature) {
  constexpr int most_corners = 20;
  const Vec3 up = std::copysign(1.0, dot(area_of(face), face.normal)) * face.normal;
  for (int side = 0; side < face.size && face.size < most_corners; ++side) {
    const Vec3 from = face.points[side], along = face.points[(side + 1) % face.size] - from;
    const Vec3 scaled = cross(along, up);
    const auto is_just_beyond = [&](Vec3 point) {
      const double squared = dot(along, along), ahead = dot(along, point - from),
                   out = dot(scaled, point - from);
      return out > 0 && out < squared / 2 && ahead > 0 && ahead < squared;
    };
    if (std::none_of(feature.begin(), feature.end(), is_just_beyond)) continue;
    const Vec3 outwards = normalized(scaled), corner = shape.rim(face, outwards);
    if (dot(outwards, corner - from) < flush || std::abs(dot(up, corner - from)) > 1e-6) continue;
    std::copy_backward(face.points + side + 1, face.points + face.size,
                       face.points + face.size + 1);
    face.points[side + 1] = corner;
    ++face.size, --side;
  }
}

// Whether a patch lies only on the face's rim, as where one cube stands diagonally on another.
bool grazes(const Feature& patch, const Feature& face) {
  for (int side = 0; side < face.size && face.size <= 4 && patch.size > 0; ++side) {
    const Vec3 corner = face.points[side];
    const Vec3 across = cross(face.normal, face.points[(side + 1) % face.size] - corner);
    const auto is_on_rim = [&](Vec3 point) {
      return std::pow(dot(across, point - corner), 2) < flush * flush * dot(across, across);
    };
    const Vec3 opposite = face.points[(side + 2) % face.size];
    if (std::all_of(patch.begin(), patch.end(), is_on_rim) && !is_on_rim(opposite)) return true;
  }
  return false;
}

// Adds the points of `feature` that are over a face of `shape`, unless they only graze it.
bool add_clipped(const Feature& feature, Feature& face, const PlacedConvex* shape, bool may_graze,
                 double reach, ContactPoints& found) {
  if (shape && !face.is_whole) fill_out(face, *shape, feature);
  const Feature patch = clipped(feature, face);
  if (may_graze && grazes(patch, face)) return false;
  add_points_over(patch, face.points[0], face.normal, reach, found);
  return true;
}

// The edge of a feature that is farthest along `direction`.
std::array<Vec3, 2> leading_edge(const Feature& feature, Vec3 direction) {
  const auto height = [&](int i) { return dot(direction, feature.points[i % feature.size]); };
  int best = 0;
  for (int i = 1; i < feature.size && feature.size > 2; ++i)
    if (height(i) + height(i + 1) > height(best) + height(best + 1)) best = i;
  return {feature.points[best], feature.points[(best + 1) % feature.size]};
}

// Two parallel edges meet along the stretch that they share.
void add_shared_stretch(const Feature& first, const Feature& second, Vec3 normal, double reach,
                        ContactPoints& found) {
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
    if (gap < reach) found.push_back({point, normal, gap});
  }
}

}  // namespace

// By Sutherland and Hodgman.
Feature clipped(Feature feature, const Feature& face) {
  const Vec3 *p = face.points, area = area_of(face);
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

void add_points_over(const Feature& points, Vec3 on_face, Vec3 normal, double reach,
                     ContactPoints& found) {
  for (Vec3 point : points)
    if (const double gap = dot(normal, point - on_face); gap < reach)
      found.push_back({point, normal, gap});
}

void add_centre_guard(const PlacedConvex& convex, Vec3 on_plane, Vec3 normal, double reach,
                      ContactPoints& found) {
  const Vec3 centre = convex.centre();
  const double room = dot(normal, centre - on_plane) - convex.shape.half_thickness / 2;
  if (room < reach) found.push_back({centre, normal, room});
}

void add_centre_guard(const PlacedConvex& first, const PlacedConvex& second,
                      const ContactPoint& nearest, double reach, ContactPoints& found) {
  const Vec3 own = first.shape.bounds.half, other = second.shape.bounds.half;
  const bool is_first = dot(own, own) <= dot(other, other);
  if ((is_first ? first : second).shape.kind == Shape::sphere) return;
  if (is_first) return add_centre_guard(first, nearest.on_second(), nearest.normal, reach, found);
  const std::size_t start = found.size();
  add_centre_guard(second, nearest.point, -nearest.normal, reach, found);
  if (found.size() > start)
    found.back() = {found.back().on_second(), nearest.normal, found.back().gap};
}

Meeting add_facing_points(const PlacedConvex& first, const PlacedConvex* second, Feature other,
                          Vec3 normal, double reach, ContactPoints& found) {
  constexpr double aligned = 0.999;
  Feature own = first.feature(-normal);
  const double own_facing = -dot(own.normal, normal), other_facing = dot(other.normal, normal);
  if (other_facing > aligned && other_facing > own_facing - 1e-9) {
    const bool has_face = own.size > 2;
    if (!has_face) own = first.feature(-other.normal);
    return add_clipped(own, other, second, has_face && second, reach, found) ? Meeting::face
                                                                             : Meeting::graze;
  }
  if (!(own_facing > aligned)) {
    add_shared_stretch(own, other, normal, reach, found);
    return Meeting::edges;
  }
  const std::size_t start = found.size();
  const bool has_face = other.size > 2;
  if (!has_face) other = second->feature(-own.normal);
  if (!add_clipped(other, own, &first, has_face, reach, found)) return Meeting::graze;
  for (auto each = found.begin() + start; each != found.end(); ++each)
    *each = {each->on_second(), -each->normal, each->gap};
  return Meeting::face;
}

Meeting add_patch(const PlacedConvex& first, const PlacedConvex* second, const Feature& other,
                  const ContactPoint& nearest, double reach, ContactPoints& found) {
  const std::size_t start = found.size();
  const Meeting meeting = add_facing_points(first, second, other, nearest.normal, reach, found);
  if (meeting == Meeting::graze) return meeting;
  const auto is_as_near = [&](const ContactPoint& each) { return each.gap < nearest.gap + flush; };
  if (std::any_of(found.begin() + start, found.end(), is_as_near)) return meeting;
  found.push_back(nearest);
  return Meeting::edges;
}

void thin_out(ContactPoints& points, double tilt) {
  constexpr double alike = 5e-5;  // rad; the facets of a flat face differ by their rounding
  const auto key = [](const ContactPoint& each) { return dot(each.normal, {0.36, 0.48, 0.8}); };
  std::sort(points.begin(), points.end(),
            [&](const auto& a, const auto& b) { return key(a) < key(b); });
  std::size_t kept = 0;
  for (auto rest = points.begin(); rest != points.end();) {
    const Vec3 normal = rest->normal;
    const double last_key = key(*rest) + alike;
    auto end = rest + 1;
    for (auto other = end; other != points.end() && key(*other) < last_key; ++other)
      if (const Vec3 off = other->normal - normal; dot(off, off) < alike * alike)
        std::rotate(end++, other, other + 1);
    const ContactPoint deepest = *std::min_element(rest, end, is_deeper);
    const Vec3 u = tilt * perpendicular(deepest.normal), v = cross(deepest.normal, u);
    ContactPoint chosen[compass.size() + 1];
    int count = 0;
    const auto choose = [&](const ContactPoint& point) {
      const auto is_same = [&](const ContactPoint& other) {
        return norm(other.point - point.point) < flush;
      };
      if (std::none_of(chosen, chosen + count, is_same)) chosen[count++] = point;
    };
    for (std::size_t i = 0; i < (end - rest > 1 ? compass.size() : 1); ++i) {
      const Vec3 slope = compass[i][0] * u + compass[i][1] * v;
      choose(*std::min_element(rest, end, [&](const ContactPoint& a, const ContactPoint& b) {
        return a.gap + dot(slope, a.point) < b.gap + dot(slope, b.point);
      }));
    }
    if (deepest.gap < std::min_element(chosen, chosen + count, is_deeper)->gap - 1e-7)
      choose(deepest);
    std::copy_n(chosen, count, points.begin() + kept);
    kept += count;
    rest = end;
  }
  points.resize(kept);
}

}  // namespace torquelab
