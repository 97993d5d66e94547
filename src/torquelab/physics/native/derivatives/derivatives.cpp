#include <Eigen/Geometry>
#include <Eigen/LU>

#include "derivatives/linear_step.hpp"

namespace torquelab {
namespace {

using Eigen::Matrix3d, Eigen::MatrixXd;
using Jacobian = Eigen::Map<MatrixXd>;

Matrix3d matrix_of(const Mat3& m) { return Matrix3d::Map(&m.x.x); }
Matrix3d crossing(Vec3 a) {
  return matrix_of({cross(a, {1, 0, 0}), cross(a, {0, 1, 0}), cross(a, {0, 0, 1})});
}

void add_rigid_bodies(Trees& trees, LinearStep& step) {
  const double h = trees.model.step;
  for (TreeState* each : trees.all) {
    const int first = each->tree.first_v, size = each->size();
    auto mass = step.stiffness.block(first, first, size, size);
    if (each->tree.is_lone) {  // whose free motion is among the forces
      mass.diagonal().setConstant(each->tree.bodies[1].inertia.mass);
      mass.bottomRightCorner<3, 3>() = matrix_of(each->tree.bodies[1].inertia.about_centre);
      continue;
    }
    const auto [of_q, of_v, of_acceleration] = each->differentiate_forces();
    mass = MatrixXd::Map(of_acceleration, size, size).selfadjointView<Eigen::Upper>();
    step.slopes.block(first, first, size, size) = -h * MatrixXd::Map(of_q, size, size);
    step.slopes.block(first, step.nv + first, size, size) =
        mass - h * MatrixXd::Map(of_v, size, size);
    mass.diagonal() += Eigen::VectorXd::Map(each->damped_armature().data(), size);
  }
}

// Adds each follower's row to its leader's.
MatrixXd gathered_rows(const MatrixXd& whole, const JacobianShape& shape) {
  if (whole.rows() == shape.dofs) return whole;
  MatrixXd sum = MatrixXd::Zero(shape.dofs, whole.cols());
  for (int dof = 0; dof < whole.rows(); ++dof)
    if (shape.independent[dof] >= 0)
      sum.row(shape.independent[dof]) += shape.scales[dof] * whole.row(dof);
  return sum;
}

// Likewise for the first `sets` of columns by dof. Any after those are a LinearStep's.
MatrixXd gathered_columns(const MatrixXd& whole, const JacobianShape& shape, int sets) {
  const int nv = shape.scales.size();
  MatrixXd sum = MatrixXd::Zero(whole.rows(), sets == 1 ? shape.dofs : shape.inputs());
  for (int set = 0; set < sets; ++set)
    for (int dof = 0; dof < nv; ++dof)
      if (shape.independent[dof] >= 0)
        sum.col(set * shape.dofs + shape.independent[dof]) +=
            shape.scales[dof] * whole.col(set * nv + dof);
  if (sets == 1) return sum;
  sum.middleCols(2 * shape.dofs, shape.efforts) = whole.middleCols(2 * nv, shape.efforts);
  sum.rightCols(shape.motors) = whole.rightCols(shape.motors);
  return sum;
}

// Fills the rows of q from those of w, as TreeState::finish does.
void integrate(const Model& model, const double* row, const double* next_row,
               const JacobianShape& shape, Jacobian& jacobian) {
  auto position = jacobian.topRows(shape.dofs);
  auto velocity = jacobian.middleRows(shape.dofs, shape.dofs);
  position = model.step * velocity;
  position.diagonal().array() += 1;
  for (const auto& tree : model.trees)
    for (int dof : tree->first_ball_dofs) {
      const int at = shape.independent[tree->first_v + dof],
                slot = tree->first_q + tree->slots[dof];
      const Vec3 spin = vec3(next_row + model.layout.v.start + tree->first_v + dof);
      const double angle = std::max(model.step * norm(spin), 1e-4);
      const Matrix3d turn = crossing(model.step * spin);
      const Matrix3d of_turn = Matrix3d::Identity() - (1 - std::cos(angle)) / angle / angle * turn +
                               (angle - std::sin(angle)) / std::pow(angle, 3) * turn * turn;
      position.middleRows<3>(at) = model.step * of_turn * velocity.middleRows<3>(at);
      position.block<3, 3>(at, at) += matrix_of(Quaternion::of(-model.step * spin).matrix());
      if (!tree->is_lone) continue;
      const Vec3 lever = tree->bodies[1].inertia.centre;  // w was that of its centre of mass
      const Matrix3d before = matrix_of(Quaternion::at(row + slot).matrix()),
                     after = matrix_of(Quaternion::at(next_row + slot).matrix());
      position.middleRows<3>(at - 3) += after * crossing(lever) * position.middleRows<3>(at);
      position.block<3, 3>(at - 3, at) -= before * crossing(lever);
      velocity.middleRows<3>(at - 3) +=
          after * crossing(cross(spin, lever)) * position.middleRows<3>(at) +
          after * crossing(lever) * velocity.middleRows<3>(at);
    }
}

}  // namespace

JacobianShape::JacobianShape(const Model& model, bool has_efforts, bool has_sensor_data)
    : efforts(has_efforts * model.motors.size()),
      sensor_data(has_sensor_data * model.layout.sensor_data.size),
      motors(model.motors.size()),
      independent(model.nv, -1),
      scales(model.nv) {
  for (const auto& tree : model.trees) {
    for (int i = 0; i < tree->size(); ++i) {
      independent[tree->first_v + i] = dofs + tree->dofs[i].leader;
      scales[tree->first_v + i] = tree->dofs[i].scale;
    }
    dofs += tree->independent_count;
  }
}

bool differentiate(Stepper& stepper, const State& given, const Command& command,
                   const JacobianShape& shape, double* values) {
  const Model& model = *stepper.model;
  State state = given;
  state.warm.sleep.wake_all();
  State after = state;
  if (!stepper.step(after, command)) return false;
  // A bounce is several solves, and a higher order several stages.
  if (!stepper.was_one_solve()) return take_differences(stepper, state, command, shape, 0, values);

  Stepper::Parts parts = stepper.parts();
  for (TreeState* each : parts.trees.all) {
    each->begin(state.row.data(), state.pushes);
    each->place(state.row.data() + each->tree.first_q);
  }
  LinearStep step(model);
  add_rigid_bodies(parts.trees, step);
  add_contact_slopes(stepper, state, after, step);
  add_force_slopes(stepper, state, command, shape.efforts > 0, step);

  Jacobian jacobian(values, shape.states(), shape.inputs());
  const MatrixXd stiffness = gathered_columns(gathered_rows(step.stiffness, shape), shape, 1);
  const MatrixXd rates =
      stiffness.partialPivLu().solve(gathered_columns(gathered_rows(step.slopes, shape), shape, 2));
  jacobian.middleRows(shape.dofs, shape.dofs) = rates;
  if (shape.efforts > 0)
    jacobian.middleRows(2 * shape.dofs, shape.efforts) =
        gathered_columns(step.effort_slopes, shape, 2) -
        gathered_columns(step.effort_damping, shape, 1) * rates;
  integrate(model, state.row.data(), after.row.data(), shape, jacobian);
  return shape.sensor_data == 0 || take_differences(stepper, state, command, shape,
                                                    shape.states() - shape.sensor_data, values);
}

}  // namespace torquelab
