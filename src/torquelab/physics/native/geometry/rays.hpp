// How far a ray goes before it meets a shape.
#pragma once

#include "geometry/shape.hpp"

namespace torquelab {

// The ray is in the shape's frame. Returns 0 from inside a convex solid or the ground, and infinity
// past `reach`.
double distance_along(const Ray& ray, const Shape& shape, double reach);

// Cuts each ray's length short where it meets the shape, which is at `placed` in the rays' frame.
void shorten_at(const Shape& shape, const Pose& placed, Range<const Ray> rays, double* lengths);

}  // namespace torquelab
