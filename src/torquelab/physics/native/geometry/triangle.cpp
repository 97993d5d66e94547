#include "geometry/triangle.hpp"

#include <numeric>

namespace torquelab {

std::pair<double, double> Ray::within(const Bounds& bounds, double reach) const {
  const Vec6 line = vec6(origin - bounds.centre, direction);
  const Vec6 half = vec6(bounds.widened(1e-7).half, {});
  double near = 0, far = reach;
  for (int i = 0; i < 3; ++i) {
    const double a = (-half[i] - line[i]) / line[3 + i], b = (half[i] - line[i]) / line[3 + i];
    near = std::fmax(near, std::fmin(a, b)), far = std::fmin(far, std::fmax(a, b));
  }
  return {near, far};
}

double Ray::distance_to(const Triangle& triangle, double slack) const {
  const auto [a, b, c] = triangle;
  const auto [u, v, along] = Mat3{b - a, c - a, -direction}.solve(origin - a);
  return u >= -slack && v >= -slack && u + v <= 1 + slack && along >= 0 ? along : INFINITY;
}

VertexGraph::VertexGraph(std::vector<Vec3> points, const std::vector<Corners>& triangles)
    : vertices(std::move(points)), starts_(vertices.size() + 1) {
  std::vector<std::pair<int, int>> edges;
  for (const Corners& corners : triangles)
    for (int i = 0; i < 3; ++i) {
      edges.emplace_back(corners[i], corners[(i + 1) % 3]);
      edges.emplace_back(corners[(i + 1) % 3], corners[i]);
    }
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const auto& [from, to] : edges) {
    ++starts_[from + 1];
    neighbours_.push_back(to);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

}  // namespace torquelab
