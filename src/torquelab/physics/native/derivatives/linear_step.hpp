// The linear system that derivatives.hpp describes, and the parts that add to it.
#pragma once

#include <Eigen/Core>

#include "derivatives/derivatives.hpp"

namespace torquelab {

// Of central differences, in m, rad and their rates. What it is applied to is smooth and exact.
inline constexpr double nudge = 1e-6;
// What sticks yields by this share of what a free body would. Less would drown the mass matrix.
inline constexpr double sticking_give = 1e-9;

// By the model's dofs, followers and all. The columns of `slopes` are q, v, the drives' last
// efforts and the commands' efforts.
struct LinearStep {
  explicit LinearStep(const Model& model)
      : nv(model.nv),
        motors(model.motors.size()),
        stiffness(Eigen::MatrixXd::Zero(nv, nv)),
        slopes(Eigen::MatrixXd::Zero(nv, 2 * nv + 2 * motors)),
        effort_slopes(Eigen::MatrixXd::Zero(motors, slopes.cols())),
        effort_damping(Eigen::MatrixXd::Zero(motors, nv)) {}

  const int nv, motors;
  Eigen::MatrixXd stiffness, slopes;
  // The drives' efforts change by effort_slopes d(q, v, u) - effort_damping dw.
  Eigen::MatrixXd effort_slopes, effort_damping;
};

// Each of these two takes a Stepper that has just solved the step from `state`, and is placed there.
// `after` is the state that it led to.
void add_contact_slopes(Stepper& stepper, const State& state, const State& after, LinearStep& step);
// This one leaves the Stepper elsewhere.
void add_force_slopes(Stepper& stepper, const State& state, const Command& command,
                      bool of_last_efforts, LinearStep& step);

// Moves a row's q, or its v, along one of the model's dofs.
void nudge_position(const Model& model, double* row, int dof, double by);
void nudge_velocity(const Model& model, double* row, int dof, double by);

// Central differences of whole steps, for the rows from `first_row` on.
bool take_differences(Stepper& stepper, const State& state, const Command& command,
                      const JacobianShape& shape, int first_row, double* jacobian);

}  // namespace torquelab
