// Drag on a link, taken as the box that has its mass and inertia. This is MJCF's default model.
#pragma once

#include "spatial.hpp"

namespace torquelab {

struct Fluid {
  double density = 0, viscosity = 0;  // kg/m³, Pa·s
  Vec3 wind;
};

struct DragBox {
  int body, link;
  Pose placement;  // at the centre of mass, along the principal axes
  Vec3 sides;

  // From the body's pose and twist.
  Vec6 wrench(const Fluid& fluid, const Pose& body_pose, const Vec6& twist) const {
    const auto [axes, centre] = body_pose * placement;
    const Vec6 velocity = vec6(axes.transposed_times(velocity_at(centre, twist) - fluid.wind),
                               axes.transposed_times(angular(twist)));
    const double side[] = {sides.x, sides.y, sides.z}, diameter = (sides.x + sides.y + sides.z) / 3;
    Vec6 local;
    for (int i = 0; i < 3; ++i) {
      const double a = side[(i + 1) % 3], b = side[(i + 2) % 3];
      const double speed = velocity[i], spin = velocity[3 + i];
      // Stokes's drag on a sphere, and the pressure on the faces.
      local[i] = -speed * (3 * M_PI * diameter * fluid.viscosity +
                           fluid.density * a * b * std::abs(speed) / 2);
      local[3 + i] =
          -spin * (M_PI * diameter * diameter * diameter * fluid.viscosity +
                   fluid.density * side[i] * (a * a * a * a + b * b * b * b) * std::abs(spin) / 64);
    }
    return wrench_at(centre, axes * linear(local), axes * angular(local));
  }
};

}  // namespace torquelab
