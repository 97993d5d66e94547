// The drives between a command and the robot's joints: servo, then limit, then lag.
#pragma once

#include "model.hpp"

namespace torquelab {

// A value for each motor. Either setpoint may be null.
struct Command {
  const double *effort, *position, *velocity;
};

// The command's effort plus the servo's, from the true state. A position alone is to be held still.
inline void find_demand(const Model& model, const double* row, const Command& command,
                        double* demand) {
  const int count = model.motors.size();
  std::copy_n(command.effort, count, demand);
  if (!command.position && !command.velocity) return;
  const Tree& robot = *model.trees[0];
  auto ball = robot.first_ball_dofs.begin() + robot.floats();
  for (int i = 0; i < count;) {
    const int dof = model.motors[i].dof;
    const bool is_ball = ball != robot.first_ball_dofs.end() && *ball == dof;
    const double* q = row + robot.slots[dof];
    double errors[3] = {command.position ? command.position[i] - *q : 0};
    if (is_ball && command.position)
      put((Quaternion::at(q).inverse() * Quaternion::of(vec3(command.position + i)))
              .rotation_vector(),
          errors);
    for (int axis = 0; axis < (is_ball ? 3 : 1); ++axis, ++i) {
      const Motor& motor = model.motors[i];
      demand[i] += motor.servo_kp * errors[axis];
      demand[i] += motor.servo_kd *
                   ((command.velocity ? command.velocity[i] : 0) - row[model.v() + motor.dof]);
    }
    ball += is_ball;
  }
}

// Sets the demand and the effort in the next row, and the efforts by dof.
inline void actuate(const Model& model, const double* row, const Command& command, double* next,
                    double* efforts) {
  double* demand = next + model.demand();
  find_demand(model, row, command, demand);
  for (int i = 0, effort = model.effort(); i < int(model.motors.size()); ++i, ++effort) {
    const Motor& motor = model.motors[i];
    const double limited = std::clamp(demand[i], motor.lower, motor.upper);
    efforts[motor.dof] = next[effort] = limited + motor.retained * (row[effort] - limited);
  }
}

}  // namespace torquelab
