// The distance between convex things, by coal. separation.cpp is the only file that includes it.
#pragma once

#include "geometry/contact_point.hpp"
#include "geometry/shape.hpp"

namespace torquelab {

// GJK and EPA. All is in the frame of the second shape. A result has no normal if EPA gave up.
class Separation {
 public:
  Separation();
  ~Separation();

  // `guess` is a normal to start from, or zero. `hints` are vertices of hulls, likewise.
  ContactPoint between(const Shape& first, const Pose& pose, const Shape& second, Vec3 guess,
                       std::array<int, 2> hints);
  ContactPoint between(const Shape& first, const Pose& pose, const Triangle& second, Vec3 guess,
                       int hint);
  // Triangles that cross have a gap of zero.
  static ContactPoint between(const Triangle& first, const Triangle& second);

 private:
  struct Solver;
  std::unique_ptr<Solver> solver_;
};

// NaN if the triangle has no area.
Vec3 nearest_on(const Triangle& triangle, Vec3 point);

const char* coal_version();

}  // namespace torquelab
