// Single triangles, and the graph of a surface's vertices.
#pragma once

#include "math/range.hpp"
#include "math/spatial.hpp"

namespace torquelab {

using Triangle = std::array<Vec3, 3>;
using Corners = std::array<int, 3>;  // a triangle, as the numbers of its vertices

inline Bounds bounds_of(const Triangle& triangle) {
  const auto& [a, b, c] = triangle;
  return Bounds::between(lesser(a, lesser(b, c)), greater(a, greater(b, c)));
}

inline Triangle operator*(const Pose& pose, const Triangle& t) {
  return {pose * t[0], pose * t[1], pose * t[2]};
}

// Twice its area, along its normal.
inline Vec3 area_of(const Triangle& t) { return cross(t[1] - t[0], t[2] - t[0]); }

inline double reach_of(const Triangle& t, Vec3 direction) {
  return std::max({dot(direction, t[0]), dot(direction, t[1]), dot(direction, t[2])});
}

struct Ray {
  Vec3 origin, direction;  // the second is a unit vector

  Vec3 at(double distance) const { return origin + distance * direction; }
  Ray seen_from(const Pose& pose) const {
    return {pose.seeing(origin), pose.rotation.transposed_times(direction)};
  }
  // The stretch of it that is inside a box. It is empty if the first is beyond the second.
  std::pair<double, double> within(const Bounds& bounds, double reach) const;
  // Infinite if it misses. `slack` widens the triangle by that share.
  double distance_to(const Triangle& triangle, double slack = 1e-9) const;
};

// Vertices, and which of them share an edge.
class VertexGraph {
 public:
  VertexGraph() = default;
  VertexGraph(std::vector<Vec3> vertices, const std::vector<Corners>& triangles);

  Range<const int> neighbours(int vertex) const {
    return {neighbours_.data() + starts_[vertex], neighbours_.data() + starts_[vertex + 1]};
  }

  // On a convex hull, climbs from `vertex` to the one that is farthest along `direction`.
  int farthest(Vec3 direction, int vertex) const {
    double height = dot(direction, vertices[vertex]);
    for (int last = -1; last != vertex;)
      for (int next : neighbours(last = vertex))
        if (const double next_height = dot(direction, vertices[next]); next_height > height)
          vertex = next, height = next_height;
    return vertex;
  }

  std::vector<Vec3> vertices;

 private:
  std::vector<int> starts_, neighbours_;
};

}  // namespace torquelab
