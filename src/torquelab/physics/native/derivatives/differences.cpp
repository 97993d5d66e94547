#include <utility>

#include "derivatives/linear_step.hpp"

namespace torquelab {
namespace {

// The state, with the tangent of its q taken from `origin`'s.
Eigen::VectorXd coordinates(const Model& model, const JacobianShape& shape, const double* origin,
                            const double* row) {
  Eigen::VectorXd x(shape.states());
  const Layout& layout = model.layout;
  for (const auto& tree : model.trees) {
    const double *from = origin + tree->first_q, *to = row + tree->first_q;
    for (int i = 0; i < tree->size(); ++i) {
      const int dof = tree->first_v + i, at = shape.independent[dof];
      if (shape.scales[dof] != 1) continue;
      x[at] = to[tree->slots[i]] - from[tree->slots[i]];
      x[shape.dofs + at] = row[layout.v.start + dof];
    }
    for (int i : tree->first_ball_dofs)
      put((Quaternion::at(from + tree->slots[i]).inverse() * Quaternion::at(to + tree->slots[i]))
              .rotation_vector(),
          &x[shape.independent[tree->first_v + i]]);
  }
  double* rest = std::copy_n(row + layout.effort.start, shape.efforts, x.data() + 2 * shape.dofs);
  std::copy_n(row + layout.sensor_data.start, shape.sensor_data, rest);
  return x;
}

}  // namespace

void nudge_position(const Model& model, double* row, int dof, double by) {
  const Tree& tree = *model.trees[model.tree_of[dof]];
  const int own = dof - tree.first_v;
  for (int first : tree.first_ball_dofs)
    if (first <= own && own < first + 3) {
      Vec6 turn{};
      turn[own - first] = by;
      double* quaternion = row + tree.first_q + tree.slots[first];
      return (Quaternion::at(quaternion) * Quaternion::of(linear(turn))).put_normalized(quaternion);
    }
  row[tree.first_q + tree.slots[own]] += by;
}

// The last acceleration, from which a step guesses where it ends, stays as it is.
void nudge_velocity(const Model& model, double* row, int dof, double by) {
  row[model.layout.v.start + dof] += by;
  if (dof < model.layout.previous_v.size) row[model.layout.previous_v.start + dof] += by;
}

bool take_differences(Stepper& stepper, const State& state, const Command& command,
                      const JacobianShape& shape, int first_row, double* values) {
  const Model& model = *stepper.model;
  Eigen::Map<Eigen::MatrixXd> jacobian(values, shape.states(), shape.inputs());
  // The solver's error would be divided by the nudge.
  const double tolerance = std::exchange(stepper.model->tolerance, 1e-12);
  State origin = state, moved = state;
  bool is_sound = stepper.step(origin, command, true);
  const auto stepped = [&](int input, double by) {
    double* row = (moved = state).row.data();
    Vector efforts(command.effort, command.effort + shape.motors);
    for (int dof = 0; dof < model.nv; ++dof) {
      if (shape.independent[dof] < 0) continue;
      const double own = by * shape.scales[dof];
      if (input == shape.independent[dof]) nudge_position(model, row, dof, own);
      if (input == shape.dofs + shape.independent[dof]) nudge_velocity(model, row, dof, own);
    }
    if (const int motor = input - 2 * shape.dofs; 0 <= motor && motor < shape.efforts)
      row[model.layout.effort.start + motor] += by;
    if (input >= shape.states()) efforts[input - shape.states()] += by;
    stepper.write_lengths(moved);
    Command changed = command;
    changed.effort = efforts.data();
    is_sound &= stepper.step(moved, changed, true);
    return coordinates(model, shape, origin.row.data(), row);
  };
  const int count = shape.states() - first_row;
  for (int input = 0; input < shape.inputs(); ++input) {
    const double by = input < 2 * shape.dofs ? nudge : 100 * nudge;  // an effort does far less
    jacobian.col(input).tail(count) =
        (stepped(input, by) - stepped(input, -by)).tail(count) / (2 * by);
  }
  stepper.model->tolerance = tolerance;
  return is_sound;
}

}  // namespace torquelab
