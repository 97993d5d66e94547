// The numbers of a model that can be replaced without preparing its shapes again.
#pragma once

#include <string>

#include "model/model.hpp"

namespace torquelab {

// By name:
//   mass, com (x, y, z) and inertia (xx, yy, zz, xy, xz, yz)   of each body of each tree
//   armature, damping, friction, stiffness                     of each degree of freedom
//   servo_kp, servo_kd                                         of each motor
//   surface_friction                                           of each geom; NaN if it states none
using Parameters = std::map<std::string, Vector>;

Parameters parameters_of(const Model& model);

// The copy shares the shapes, and the trees that stay the same. It takes the same States. Throws
// std::invalid_argument for an unknown name or a wrong size.
Model with_parameters(const Model& model, const Parameters& changes);

}  // namespace torquelab
