// The shortest way for a tendon round a sphere or a cylinder, with MJCF's meaning of a side site.
#pragma once

#include <optional>

#include "math/spatial.hpp"

namespace torquelab {

// Where a tendon meets a surface and leaves it, and its length between.
template <class Point>
struct Arc {
  Point first, last;
  double length;
};

// All is in the frame of the solid, whose axis is z. Returns none if the tendon runs straight.
std::optional<Arc<Vec3>> wrap(Vec3 from, Vec3 to, double radius, bool is_sphere,
                              std::optional<Vec3> side);

}  // namespace torquelab
