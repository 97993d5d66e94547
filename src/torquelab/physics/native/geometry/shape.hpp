// Collision shapes, each in its own frame.
#pragma once

#include <memory>

#include "geometry/mesh.hpp"
#include "math/cube_map.hpp"

namespace torquelab {

// Heights above z = 0 on a grid that is centred on the origin. Past its edges it keeps their
// height.
struct Heightfield {
  Vector heights;
  int rows = 0, columns = 0;
  double cell_x = 1, cell_y = 1, summit = 0;
};

// What a hull is round about, as a wheel is. It then rolls on its circles and not on its facets.
struct Axle {
  Vec3 origin, direction;
  double sagitta;  // m by which its facets fall short of them
};

struct Shape {
  // In the order in which they serve as the second of a pair. A plane's solid is z < 0.
  enum Kind { sphere, ellipsoid, capsule, cylinder, box, hull, heightfield, plane };

  static Shape primitive(Kind kind, Vec3 half_sizes);
  // No vertex may lie within a face or an edge.
  static Shape convex_hull(std::vector<Vec3> vertices, const std::vector<Corners>& triangles);

  bool is_bounded() const { return kind < heightfield; }
  // A convex shape is all that lies within `skin` m of its core. This gives the core's farthest
  // point along a direction of any length. `hint` is the vertex of a hull to search from.
  Vec3 core_support(Vec3 direction, int& hint) const;
  double skin() const { return kind == sphere || kind == capsule ? bounds.half.x : 0; }
  // A hint for a direction that may be far from the last one.
  int better_hint(Vec3 direction, int hint) const;

  Kind kind = plane;
  Bounds bounds;
  double radius = 0;  // of a ball round it, about the centre of its bounds
  Vec3 middle;        // a point well inside it
  double half_thickness = INFINITY;
  VertexGraph graph;                       // of a hull
  std::shared_ptr<const LazyMesh> mesh;    // within a hull that is not the true shape
  std::shared_ptr<const LazyMesh> facets;  // of a hull, for rays
  std::optional<Axle> axle;
  Heightfield field;
  CubeMap<int> farthest_vertices;  // of a hull that has many
};

// The unit vector away from the z axis.
inline Vec3 radial(Vec3 d) {
  return d.x * d.x + d.y * d.y > 1e-24 * d.z * d.z ? normalized({d.x, d.y, 0}) : Vec3{1, 0, 0};
}

inline Vec3 Shape::core_support(Vec3 d, int& hint) const {
  const Vec3 half = bounds.half;
  switch (kind) {
    case sphere:
      return {};
    case ellipsoid:
      return times(half, normalized(times(half, d)));
    case capsule:
      return {0, 0, std::copysign(half.z - half.x, d.z)};
    case cylinder:
      return half.x * radial(d) + Vec3{0, 0, std::copysign(half.z, d.z)};
    case box:
      return {std::copysign(half.x, d.x), std::copysign(half.y, d.y), std::copysign(half.z, d.z)};
    default:
      return graph.vertices[hint = graph.farthest(d, hint)];
  }
}

inline int Shape::better_hint(Vec3 d, int hint) const {
  if (farthest_vertices.empty()) return hint;
  const int other = farthest_vertices.at(d);
  return dot(d, graph.vertices[other] - graph.vertices[hint]) > 0 ? other : hint;
}

// The m that two shapes may sink into each other before a thin one could come out on the far side.
double safe_depth(const Shape& first, const Shape& second, bool uses_hulls);

}  // namespace torquelab
