// The bounds that several motors share. They are worked out at the step's start.
#pragma once

#include "actuation/actuator.hpp"
#include "dynamics/linkages.hpp"

namespace torquelab {

// Scales the actuators on each tendon alike, until their sum is within its range.
void bound_tendons(const Model& model, std::vector<ActuatorState>& actuators);

// Takes from each joint's effort what lies beyond its range. `lifts` and `pulls` are by dof: what
// gravity compensation gives, and what the motors on tendons and sites do.
void bound_joints(const std::vector<ActuatorState>& actuators, const Vector& lifts,
                  const Vector& pulls, Trees& trees);

}  // namespace torquelab
