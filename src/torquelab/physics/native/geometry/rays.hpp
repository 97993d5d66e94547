// How far a ray goes before it meets a shape.
#pragma once

#include "geometry/shape.hpp"

namespace torquelab {

// The ray is in the shape's frame. Returns 0 from inside a convex solid or the ground, and infinity
// past `reach`.
double distance_along(const Ray& ray, const Shape& shape, double reach);

}  // namespace torquelab
