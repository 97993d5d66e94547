#include "geometry/convex.hpp"

namespace torquelab {
namespace {

void find_normal(Feature& polygon, Vec3 outwards) {
  const Vec3 first = polygon.points[0];
  Vec3 area;
  for (int i = 2; i < polygon.size; ++i)
    area = area + cross(polygon.points[i - 1] - first, polygon.points[i] - first);
  const Vec3 normal = std::copysign(1 / norm(area), dot(area, outwards)) * area;
  const auto is_level = [&](Vec3 point) { return std::abs(dot(normal, point - first)) < 1e-6; };
  if (!std::all_of(polygon.begin(), polygon.end(), is_level)) return;
  polygon.normal = normal;
}

}  // namespace

Feature PlacedConvex::feature(Vec3 direction) const {
  Feature found = own_feature(pose.rotation.transposed_times(direction));
  for (int i = 0; i < found.size; ++i) found.points[i] = pose * found.points[i];
  found.normal = pose.rotation * found.normal;
  return found;
}

// The point of a vertex's circle that is farthest along `d`.
Vec3 PlacedConvex::revolved(Vec3 vertex, Vec3 d) const {
  const auto& [origin, axis, _] = *shape.axle;
  const Vec3 hub = origin + dot(axis, vertex - origin) * axis;
  return hub + norm(vertex - hub) * normalized(d - dot(axis, d) * axis);
}

// The ends of the line along which a round hull meets a plane, and the crown between them.
Feature PlacedConvex::tread(Vec3 d) const {
  const Vec3 axis = shape.axle->direction, crown = own_support(d);
  const Vec3 lean = tilt * normalized(axis - dot(axis, d) * d);
  Feature found;
  for (Vec3 towards : {d - lean, d + lean}) {
    const Vec3 end = revolved(shape.graph.vertices[shape.graph.farthest(towards, hint)], d);
    if (found.size == 0 || dot(axis, end - found.points[0]) > 1e-5) found.add(end);
  }
  const auto is_lower = [&](Vec3 end) { return dot(d, crown - end) > 1e-6; };
  if (std::all_of(found.begin(), found.end(), is_lower)) found.add(crown);
  return found;
}

Feature PlacedConvex::own_feature(Vec3 d) const {
  if (shape.kind == Shape::box) return box_face(d);
  if (shape.kind == Shape::hull) return rolls_along(d) ? tread(d) : hull_feature(d);
  if (shape.kind == Shape::cylinder && std::abs(d.z) > 0.7) return cylinder_cap(d);
  const Vec3 half = shape.bounds.half;
  Feature found;
  found.add(own_support(d));
  if (shape.kind == Shape::capsule || shape.kind == Shape::cylinder) {
    const double straight = shape.kind == Shape::capsule ? half.z - half.x : half.z;
    const Vec3 other = found.points[0] - Vec3{0, 0, std::copysign(2 * straight, d.z)};
    found.points[d.z < 0 ? 0 : 1] = found.points[0];  // in one order, whichever is farther
    found.points[d.z < 0 ? 1 : 0] = other;
    found.size = 2;
  } else if (shape.kind == Shape::ellipsoid && tilt > 0.05) {  // a flat one would slap through
    const Vec3 u = tilt * perpendicular(d), v = cross(d, u);
    for (const auto& [x, y] : compass) found.add(own_support(d + x * u + y * v));
  }
  return found;
}

Feature PlacedConvex::box_face(Vec3 d) const {
  const Vec3 half = shape.bounds.half, size = absolute(d);
  const int axis = size.z >= std::max(size.x, size.y) ? 2 : size.y >= size.x ? 1 : 0;
  const Vec3 sides[] = {{half.x, 0, 0}, {0, half.y, 0}, {0, 0, half.z}};
  const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double sign = std::copysign(1.0, dot(d, axes[axis]));
  const Vec3 middle = sign * sides[axis], u = sides[(axis + 1) % 3], v = sides[(axis + 2) % 3];
  Feature found;
  for (Vec3 corner : {u + v, v - u, -u - v, u - v}) found.add(middle + corner);
  found.normal = sign * axes[axis];
  found.is_whole = true;
  return found;
}

// A tilted cap starts at its farthest point, so that it rolls on its rim. A level one keeps its
// points still.
Feature PlacedConvex::cylinder_cap(Vec3 d) const {
  const Vec3 half = shape.bounds.half;
  const Vec3 u = half.x * (std::abs(d.z) < 0.99999 ? radial(d) : Vec3{1, 0, 0}), v{-u.y, u.x, 0};
  const Vec3 between = std::sqrt(0.5) * (u + v), across = std::sqrt(0.5) * (v - u);
  Feature found;
  found.normal = {0, 0, std::copysign(1.0, d.z)};
  for (Vec3 rim : {u, between, v, across, -u, -between, -v, -across})
    found.add(rim + half.z * found.normal);
  return found;
}

// The vertices that would be farthest if the hull tilted a little, any way.
Feature PlacedConvex::hull_feature(Vec3 d) const {
  const VertexGraph& graph = shape.graph;
  const Vec3 farthest = own_support(d);
  Feature found;
  const auto may_overtake = [&](int vertex) {
    const Vec3 edge = graph.vertices[vertex] - farthest;
    return std::pow(dot(d, edge), 2) <= tilt * tilt * dot(edge, edge);
  };
  if (const auto around = graph.neighbours(hint);
      std::none_of(around.begin(), around.end(), may_overtake)) {
    found.add(farthest);
    return found;
  }
  const Vec3 u = tilt * perpendicular(d), v = cross(d, u);
  double height = -INFINITY;
  int first = -1, last = -1;
  for (const auto& [x, y] : compass) {
    const int vertex = graph.farthest(d + x * u + y * v, last < 0 ? hint : last);
    if (vertex != last && vertex != first) found.add(graph.vertices[vertex]);
    height = std::max(height, dot(d, graph.vertices[last = vertex]));
    if (first < 0) first = vertex;
  }
  if (found.size > 2) find_normal(found, d);
  const bool is_face = dot(found.normal, found.normal) > 0;
  if (is_face ? dot(found.normal, farthest - found.points[0]) > 1e-7
              : dot(d, farthest) > height + 1e-7) {
    const Feature around = found;  // a dome or a ridge
    found = Feature();
    found.add(farthest);
    for (Vec3 point : around) found.add(point);
  }
  return found;
}

}  // namespace torquelab
