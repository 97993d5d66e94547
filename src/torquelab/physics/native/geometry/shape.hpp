// Collision shapes, each in its own frame.
#pragma once

#include <memory>

#include "geometry/mesh.hpp"

namespace coal {
class ShapeBase;
}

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

  Kind kind = plane;
  Bounds bounds;
  Vec3 middle;  // a point well inside it
  double half_thickness = INFINITY;
  VertexGraph graph;                       // of a hull
  std::shared_ptr<const LazyMesh> mesh;    // within a hull that is not the true shape
  std::shared_ptr<const LazyMesh> facets;  // of a hull, for rays
  std::optional<Axle> axle;
  Heightfield field;
  std::shared_ptr<const coal::ShapeBase> solid;
};

// The m that two shapes may sink into each other before a thin one could come out on the far side.
double safe_depth(const Shape& first, const Shape& second, bool uses_hulls);

}  // namespace torquelab
