// The numbers of a model that can be replaced without preparing its shapes again.
//
// They are one row of doubles, in which a NaN leaves a number as the model has it.
#pragma once

#include "model/model.hpp"

namespace torquelab {

struct ParameterLayout {
  explicit ParameterLayout(const Model& model);

  // Visits each part with its name, in their order.
  template <class Self, class Visit>
  static void for_each_part(Self& layout, Visit visit) {
    visit("bodies", layout.bodies), visit("force_sensors", layout.force_sensors);
    visit("armature", layout.armature), visit("damping", layout.damping);
    visit("friction", layout.friction), visit("stiffness", layout.stiffness);
    visit("servo_kp", layout.servo_kp), visit("servo_kd", layout.servo_kd);
    visit("surface_friction", layout.surface_friction);
  }

  // Ten for each body, and for what each force sensor carries on its own body, as Pinocchio orders
  // them: the mass, its first moments, and xx, xy, yy, xz, yz, zz about the origin.
  Span bodies, force_sensors;
  Span armature, damping, friction, stiffness;  // by dof
  Span servo_kp, servo_kd;                      // by motor
  Span surface_friction;                        // by geom
  int width = 0;
};

// Shares only the shapes, so that its numbers can be replaced.
Model copy_of(const Model& model);

// `values` may be null. Returns whether the friction of any surface has changed.
bool set_parameters(Model& copy, const Model& original, const double* values);

}  // namespace torquelab
