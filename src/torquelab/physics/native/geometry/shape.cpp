#include "geometry/shape.hpp"

namespace torquelab {

Shape Shape::primitive(Kind kind, Vec3 size) {
  Shape shape;
  shape.kind = kind;
  const Vec3 half = shape.bounds.half = size + Vec3{0, 0, kind == capsule ? size.x : 0};
  if (!shape.is_bounded()) return shape;
  shape.half_thickness = std::min({half.x, half.y, half.z});
  shape.radius = kind == box        ? norm(half)
                 : kind == cylinder ? std::hypot(half.x, half.z)
                                    : std::max({half.x, half.y, half.z});
  return shape;
}

Shape Shape::convex_hull(std::vector<Vec3> vertices, const std::vector<Corners>& triangles) {
  Shape shape;
  shape.kind = hull;
  Vec3 low = vertices[0], high = low;
  for (Vec3 vertex : vertices) {
    low = lesser(low, vertex), high = greater(high, vertex);
    shape.middle = shape.middle + (1.0 / vertices.size()) * vertex;
  }
  shape.bounds = Bounds::between(low, high);
  shape.facets = std::make_shared<LazyMesh>(vertices, triangles);
  shape.graph = VertexGraph(std::move(vertices), triangles);
  const std::vector<Vec3>& points = shape.graph.vertices;
  for (Vec3 point : points)
    shape.radius = std::max(shape.radius, norm(point - shape.bounds.centre));
  int opposite = 0;
  if (const int side = std::min(std::sqrt(points.size() / 3), 24.0); side > 1)
    shape.farthest_vertices = {
        side, [&](Vec3 d) { return opposite = shape.graph.farthest(d, opposite); }};
  for (const auto& [a, b, c] : triangles) {
    Vec3 inwards = normalized(area_of({points[a], points[b], points[c]}));
    if (dot(inwards, shape.middle - points[a]) < 0) inwards = -inwards;
    opposite = shape.graph.farthest(inwards, shape.better_hint(inwards, opposite));
    const int own = shape.graph.farthest(-inwards, a);
    shape.half_thickness =
        std::fmin(shape.half_thickness, dot(inwards, points[opposite] - points[own]) / 2);
  }
  return shape;
}

double safe_depth(const Shape& first, const Shape& second, bool uses_hulls) {
  constexpr double thinnest_wall = 1e-3;  // m, that a concave mesh is taken to have
  const auto half_thickness = [&](const Shape& shape) {
    return shape.mesh && !uses_hulls && second.is_bounded() ? thinnest_wall / 2
                                                            : shape.half_thickness;
  };
  return 0.4 * (half_thickness(first) + half_thickness(second));
}

}  // namespace torquelab
