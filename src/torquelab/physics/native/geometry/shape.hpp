// Collision shapes, each in its own frame. shape.cpp is the only file that includes coal.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "math/spatial.hpp"

namespace coal {
class ShapeBase;
}

namespace torquelab {

using Triangle = std::array<Vec3, 3>;
using Corners = std::array<int, 3>;  // a triangle, as the numbers of its vertices

inline Bounds bounds_of(const Triangle& triangle) {
  const auto& [a, b, c] = triangle;
  return Bounds::between(lesser(a, lesser(b, c)), greater(a, greater(b, c)));
}

// Vertices, and which of them share an edge.
class VertexGraph {
 public:
  VertexGraph() = default;
  VertexGraph(std::vector<Vec3> vertices, const std::vector<Corners>& triangles);

  template <class Visit>
  void for_each_neighbour(int vertex, Visit visit) const {
    for (int i = starts_[vertex]; i < starts_[vertex + 1]; ++i) visit(neighbours_[i]);
  }

  // On a convex hull, climbs from `vertex` to the one that is farthest along `direction`.
  int farthest(Vec3 direction, int vertex) const {
    double height = dot(direction, vertices[vertex]);
    for (int last = -1; last != vertex;)
      for_each_neighbour(last = vertex, [&](int next) {
        const double next_height = dot(direction, vertices[next]);
        if (next_height > height) vertex = next, height = next_height;
      });
    return vertex;
  }

  std::vector<Vec3> vertices;

 private:
  std::vector<int> starts_, neighbours_;
};

// The points x with dot(normal, x) > offset.
struct HalfSpace {
  Vec3 normal;
  double offset = -1;
};

// The true surface of a concave shape. Either side of a triangle can be the outside.
class TriangleMesh {
 public:
  TriangleMesh(std::vector<Vec3> vertices, std::vector<Corners> triangles, double tolerance);
  ~TriangleMesh();

  Triangle triangle(const Corners& corners) const {
    return {graph.vertices[corners[0]], graph.vertices[corners[1]], graph.vertices[corners[2]]};
  }
  // Visits the triangles whose bounds reach into both `bounds` and `side`.
  void for_each_near(const Bounds& bounds, const HalfSpace& side,
                     const std::function<void(const Corners&)>& visit) const;
  bool passes_through(Vec3 point) const;

  const VertexGraph graph;
  const double tolerance;  // m by which it may fall short of its hull where the shape is convex

 private:
  struct Hierarchy;
  const std::vector<Corners> triangles_;
  mutable std::unique_ptr<const Hierarchy> hierarchy_;  // most meshes never need theirs
  mutable std::once_flag built_;
  mutable std::atomic<const Corners*> last_passed_{};  // tried first; it changes no answer
};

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
};

struct Shape {
  // In the order in which they serve as the second of a pair. A plane's solid is z < 0.
  enum Kind { sphere, ellipsoid, capsule, cylinder, box, hull, heightfield, plane };

  static Shape primitive(Kind kind, Vec3 half_sizes);
  static Shape convex_hull(std::vector<Vec3> vertices, const std::vector<Corners>& triangles);

  bool is_bounded() const { return kind < heightfield; }

  Kind kind = plane;
  Bounds bounds;
  double half_thickness = INFINITY;
  VertexGraph graph;                         // of a hull
  std::shared_ptr<const TriangleMesh> mesh;  // within a hull that is not the true shape
  std::optional<Axle> axle;
  Heightfield field;
  std::shared_ptr<const coal::ShapeBase> solid;
};

// Where a first shape is nearest to a second, or deepest in it.
struct ContactPoint {
  Vec3 point;   // on the first
  Vec3 normal;  // out of the second
  double gap;   // m; negative where they overlap
};

// coal's GJK and EPA. All is in the frame of the second shape.
class Separation {
 public:
  Separation();
  ~Separation();

  // `guess` is a normal to start from, or zero. `hints` are vertices of hulls, likewise.
  ContactPoint between(const Shape& first, const Pose& pose, const Shape& second, Vec3 guess,
                       std::array<int, 2> hints);
  ContactPoint between(const Shape& first, const Pose& pose, const Triangle& second, Vec3 guess,
                       int hint);
  static ContactPoint between(const Triangle& first, const Triangle& second);

 private:
  struct Solver;
  ContactPoint solve(const coal::ShapeBase& first, const Pose& pose, const coal::ShapeBase& second,
                     Vec3 guess, std::array<int, 2> hints);
  std::unique_ptr<Solver> solver_;
};

const char* coal_version();

}  // namespace torquelab
