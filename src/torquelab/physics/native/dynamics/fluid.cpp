#include "dynamics/fluid.hpp"

namespace torquelab {

Vec6 drag_on(const DragBox& box, const Fluid& fluid, const Pose& body_pose, const Vec6& twist) {
  const Vec3 centre = body_pose * box.placement.position, spin = angular(twist);
  const Vec3 velocity = velocity_at(centre, twist) - fluid.wind;
  // Stokes's drag on a sphere.
  const double diameter = (box.sides.x + box.sides.y + box.sides.z) / 3;
  const double viscous = -M_PI * diameter * fluid.viscosity;
  Vec3 force = 3 * viscous * velocity, torque = diameter * diameter * viscous * spin;
  if (fluid.density == 0) return wrench_at(centre, force, torque);
  // The pressure on the faces.
  const Mat3 axes = body_pose.rotation * box.placement.rotation;
  const double side[] = {box.sides.x, box.sides.y, box.sides.z};
  int i = 0;
  for (Vec3 axis : {axes.x, axes.y, axes.z}) {
    const double a = side[(i + 1) % 3], b = side[(i + 2) % 3], length = side[i++];
    const double speed = dot(axis, velocity), rate = dot(axis, spin);
    force = force - fluid.density * a * b * speed * std::abs(speed) / 2 * axis;
    torque = torque - fluid.density * length * (a * a * a * a + b * b * b * b) * rate *
                          std::abs(rate) / 64 * axis;
  }
  return wrench_at(centre, force, torque);
}

}  // namespace torquelab
