// Where two shapes touch, or may soon.
#pragma once

#include "math/spatial.hpp"

namespace torquelab {

// m. Surfaces that differ by less are one: it is above the rounding of a mesh file, and below the
// play of any fit.
inline constexpr double flush = 1e-5;

struct ContactPoint {
  Vec3 point;   // on the first
  Vec3 normal;  // out of the second; zero for an overlap with no telling which way is out
  double gap;   // m; negative where they overlap
  std::array<int, 2> triangles{-1, -1};  // that it lies on, of each that is a concave mesh

  Vec3 on_second() const { return point - gap * normal; }
  bool has_normal() const { return dot(normal, normal) > 0.5; }
};

using ContactPoints = std::vector<ContactPoint>;

inline bool is_deeper(const ContactPoint& a, const ContactPoint& b) { return a.gap < b.gap; }

}  // namespace torquelab
