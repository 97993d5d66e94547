// How far a ray goes before it meets a shape.
#pragma once

#include "geometry/separation.hpp"

namespace torquelab {

class RayCaster {
 public:
  // The ray is in the shape's frame. Returns 0 from inside a convex solid or the ground, and
  // infinity past `reach`.
  double distance(const Ray& ray, const Shape& shape, double reach);

 private:
  double to_convex(const Ray& ray, const Shape& shape, double along, double far);

  Separation separation_;
  const Shape tip_ = Shape::primitive(Shape::sphere, {1e-3, 1e-3, 1e-3});
};

}  // namespace torquelab
