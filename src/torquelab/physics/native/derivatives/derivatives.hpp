// How the state after a step changes with the state and the efforts before it.
//
// The step has solved for the velocity w at its end (see problem.hpp):
//
//     h inverse_dynamics(q, v, (w - v) / h) = h forces(q, v, u, w) + sum of J(q)' p
//
// where each impulse p obeys its law. With each law kept on the piece that it ended on, that is
// smooth, and its differential is one linear system, stiffness dw = slopes d(q, v, u). Three parts
// add to it:
//
//   - the rigid bodies, by Pinocchio's analytic derivatives;
//   - the contacts (contact_slopes.cpp);
//   - the drives, springs, pushes and rows (force_slopes.cpp).
//
// The step's own factors cannot serve. They hold the friction cones fixed, and have penalties in
// place of the laws, and so are symmetric, which this is not.
#pragma once

#include "step.hpp"

namespace torquelab {

// The order of a Jacobian's rows and columns. A state is the tangent of the independent q, then
// their v, and then what `efforts` and `sensor_data` count. The commands' efforts follow it
// among the columns.
struct JacobianShape {
  JacobianShape(const Model& model, bool has_efforts, bool has_sensor_data);

  int states() const { return 2 * dofs + efforts + sensor_data; }
  int inputs() const { return states() + motors; }

  int dofs = 0, efforts, sensor_data, motors;
  std::vector<int> independent;  // by the model's dof, or -1 in the place of a tendon's length
  Vector scales;                 // likewise, of a follower
};

// Writes the Jacobian by columns, and changes nothing. Returns false if the step would run away.
// Sleeping objects are taken to be awake.
bool differentiate(Stepper& stepper, const State& state, const Command& command,
                   const JacobianShape& shape, double* jacobian);

}  // namespace torquelab
