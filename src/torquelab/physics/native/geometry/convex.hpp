// What a convex shape shows towards a direction: its farthest point, and the feature around it.
#pragma once

#include "geometry/shape.hpp"

namespace torquelab {

// Eight directions round a circle. None is square to a box's edge, along which points would tie.
inline constexpr std::array<std::array<double, 2>, 8> compass = {{
    {0.9238795325112867, 0.3826834323650898},
    {0.3826834323650898, 0.9238795325112867},
    {-0.3826834323650898, 0.9238795325112867},
    {-0.9238795325112867, 0.3826834323650898},
    {-0.9238795325112867, -0.3826834323650898},
    {-0.3826834323650898, -0.9238795325112867},
    {0.3826834323650898, -0.9238795325112867},
    {0.9238795325112867, -0.3826834323650898},
}};

// A point, a segment, or a convex polygon with its corners in order.
struct Feature {
  static constexpr int most_points = 32;  // of one polygon that another has clipped

  Feature() {}  // leaves the points unset, for speed
  Feature(const Feature& other) { *this = other; }
  Feature& operator=(const Feature& other) {
    std::copy_n(other.points, size = other.size, points);
    normal = other.normal, is_whole = other.is_whole;
    return *this;
  }

  void add(Vec3 point) {
    if (size < most_points) points[size++] = point;
  }
  const Vec3* begin() const { return points; }
  const Vec3* end() const { return points + size; }

  union {
    Vec3 points[most_points];
  };
  int size = 0;
  Vec3 normal;            // outwards, if it is a flat face; else zero
  bool is_whole = false;  // the face has these very edges, and is not merely spanned by the points
};

struct PlacedConvex {
  const Shape& shape;
  Pose pose;
  int& hint;                // the vertex of a hull that was last farthest
  double tilt;              // rad by which it may turn soon, which widens a hull's feature
  Vec6 motion{};            // the twist by which it is expected to move in the step
  bool is_faceted = false;  // it is taken as it is drawn, even if it has an axle

  Vec3 centre() const { return pose * shape.middle; }
  Vec3 support(Vec3 direction) const {
    return pose * own_support(pose.rotation.transposed_times(direction));
  }
  Feature feature(Vec3 direction) const;
  // The farthest point of a flat face's rim, along a direction within the face.
  Vec3 rim(const Feature& face, Vec3 direction) const {
    return support(normalized(face.normal + 1e-3 * direction));
  }
  bool rolls_along(Vec3 own_direction) const {
    return shape.axle && !is_faceted && std::abs(dot(shape.axle->direction, own_direction)) < 0.99;
  }

 private:
  // These are in its own frame.
  Vec3 own_support(Vec3 d) const {
    const Vec3 core = shape.core_support(d, hint);
    return rolls_along(d) ? revolved(core, d) : core + shape.skin() * d;
  }
  Feature own_feature(Vec3 d) const;
  Vec3 revolved(Vec3 vertex, Vec3 d) const;
  Feature tread(Vec3 d) const;
  Feature box_face(Vec3 d) const;
  Feature cylinder_cap(Vec3 d) const;
  Feature hull_feature(Vec3 d) const;
};

// The distance between two is at least this.
inline double gap_along(const PlacedConvex& first, const PlacedConvex& second, Vec3 normal) {
  return dot(normal, first.support(-normal) - second.support(normal));
}

}  // namespace torquelab
