// The true surface of a concave shape, with every triangle that it was drawn with.
#pragma once

#include <mutex>
#include <optional>

#include "geometry/triangle.hpp"

namespace torquelab {

// The points x with dot(normal, x) > offset.
struct HalfSpace {
  Vec3 normal;
  double offset = -1;
};

// A closed mesh has an inside, and its triangles face out, however they were wound. Either side of
// an open one's can be the outside.
class TriangleMesh {
 public:
  struct Face {
    Corners corners;
    Vec3 normal;
    // Edge i lies opposite corner i. This has the far vertex of the one face beyond it, or -1.
    std::array<int, 3> across{-1, -1, -1};
    // Bits by edge or corner: which edges stand out, and which ridges and tips this face speaks
    // for.
    unsigned char ridges = 0, own_ridges = 0, own_tips = 0;
  };
  // In a hierarchy of boxes. Its first child follows it.
  struct Node {
    Bounds bounds;
    int second_child, face;  // a leaf has only the second, and any other only the first
  };

  TriangleMesh(std::vector<Vec3> vertices, const std::vector<Corners>& triangles);

  Vec3 vertex(int number) const { return graph.vertices[number]; }
  Triangle triangle(int face) const {
    const auto [a, b, c] = faces[face].corners;
    return {vertex(a), vertex(b), vertex(c)};
  }

  // Visits the faces in all boxes for which `enters` holds.
  template <class Enters, class Visit>
  void for_each(Enters enters, Visit visit, int node = 0) const {
    for (; enters(nodes[node].bounds); node = nodes[node].second_child) {
      if (nodes[node].face >= 0) return visit(nodes[node].face);
      for_each(enters, visit, node + 1);
    }
  }
  // Branch and bound: visits faces for as long as `bound` of their box is below `least`, which
  // `visit` may lower. The nearer box goes first.
  template <class Bound, class Visit>
  void search(const double& least, Bound bound, Visit visit, int node = 0) const {
    if (nodes[node].face >= 0) return visit(nodes[node].face);
    std::pair<double, int> near{bound(nodes[node + 1].bounds), node + 1};
    std::pair<double, int> far{bound(nodes[nodes[node].second_child].bounds),
                               nodes[node].second_child};
    if (far < near) std::swap(near, far);
    if (near.first < least) search(least, bound, visit, near.second);
    if (far.first < least) search(least, bound, visit, far.second);
  }

  bool contains(Vec3 point) const;
  // The nearest point of the surface, if there is one within `reach`.
  std::optional<Vec3> nearest(Vec3 point, double reach) const;
  // Infinite past `reach`.
  double distance_along(const Ray& ray, double reach) const;

  VertexGraph graph;
  std::vector<Face> faces;
  std::vector<Node> nodes;
  std::vector<Vec3> outwards;  // by vertex, of a closed mesh: its faces' normals, by their angles
  bool is_closed = false;

 private:
  void connect();
  void find_features();
  void build(Range<std::pair<Vec3, int>> centres);
};

// Most meshes of a robot never touch anything, so each is prepared when it is first needed.
class LazyMesh {
 public:
  LazyMesh(std::vector<Vec3> vertices, std::vector<Corners> triangles)
      : vertices_(std::move(vertices)), triangles_(std::move(triangles)) {}

  const TriangleMesh& get() const {
    std::call_once(once_, [&] { mesh_.emplace(std::move(vertices_), triangles_); });
    return *mesh_;
  }

 private:
  mutable std::vector<Vec3> vertices_;
  const std::vector<Corners> triangles_;
  mutable std::optional<TriangleMesh> mesh_;
  mutable std::once_flag once_;
};

}  // namespace torquelab
