// The drives between a command and the robot: delay, servo, torque-speed curve, limit, lag, gear.
//
// A drive's effort falls with the speed along a servo's damping and along the curve, which can be
// too steep for an explicit step. So the effort is a piecewise linear function of the velocity at
// the step's end. The step is taken on one line for each motor, and again if it ends on another.
#pragma once

#include "dynamics/ties.hpp"

namespace torquelab {

// A value for each motor. All but the effort may be null.
struct Command {
  const double *effort, *position, *velocity, *kp, *kd;

  // A position alone is to be held still.
  Order of(const Motor& motor, int i) const {
    return {effort[i], position ? position[i] : 0, velocity ? velocity[i] : 0,
            !position ? 0
            : kp      ? kp[i]
                      : motor.servo_kp,
            kd                     ? kd[i]
            : position || velocity ? motor.servo_kd
                                   : 0};
  }
};

class Drives {
 public:
  Drives(const Model& model, TreeState& robot, Linkages& ties)
      : model_(model),
        robot_(robot),
        ties_(ties),
        orders_(model.motors.size()),
        drives_(model.motors.size()),
        dampings_(robot.tree.size()) {
    for (const Motor& motor : model.motors) {
      has_memory_ |= motor.setpoint_retained > 0 || motor.retained > 0;
      shares_limits_ |= motor.shared.lower > -INFINITY || motor.shared.upper < INFINITY;
    }
  }

  // The command's effort plus the servo's, from the true state and with no delay.
  void find_demand(const double* row, const Command& command, double* demand) {
    for (int i = 0; i < count(); ++i) orders_[i] = command.of(model_.motors[i], i);
    for (int i = 0; i < count(); ++i) demand[i] = demand_of(row, i);
  }

  // The delay lines are written in place, at a spot that only a step that is taken moves on.
  void start(State& state, const Command& command, State& next) {
    const double* row = state.row.data();
    if (has_memory_) next.warm.drives = state.warm.drives;
    for (int i = 0; i < count(); ++i) {
      const Motor& motor = model_.motors[i];
      Order& order = orders_[i] = command.of(motor, i);
      if (motor.delay > 0) {
        Order* line = &state.orders[motor.first_order];
        line[state.steps % (motor.delay + 1)] = order;
        order = line[(state.steps + 1) % (motor.delay + 1)];
      }
      if (motor.setpoint_retained > 0) filter(row, motor, order, next.warm.drives[i]);
    }
    if (shares_limits_) robot_.find_lift(row);
    for (int i = 0; i < count(); ++i) {
      const Motor& motor = model_.motors[i];
      Drive& drive = drives_[i];
      drive.demand = {demand_of(row, i), model_.has_implicit_servos ? orders_[i].kd : 0};
      drive.velocity = row[motor.velocity];
      drive.last =
          row[model_.layout.effort.start + i] + (has_memory_ ? state.warm.drives[i].excess : 0);
      drive.lift = shares_limits_ && motor.dof >= 0 ? robot_.lift[motor.dof] : 0;
      drive.change = 0;
      drive.effort = effort_of(motor, drive, 0);
    }
    is_braking_ = state.is_braking;
  }

  // Hands each motor's line to the robot or to its tendon.
  void act() {
    bool is_damped = false;
    for (int i = 0; i < count(); ++i) {
      const Motor& motor = model_.motors[i];
      const Drive& drive = drives_[i];
      // A gear loses (1 - e) of the effort that drives it and (1 / e - 1) of one that it drives
      // back. That is dry friction about a shifted middle.
      const double e = motor.efficiency, effort = drive.effort.explicit_part;
      const double force = e < 1 ? effort * (1 / e + e) / 2 : effort;
      const double friction =
          (e < 1 ? std::abs(effort) * (1 / e - e) / 2 : 0) + (is_braking_ ? motor.brake : 0);
      is_damped |= drive.effort.slope > 0;
      if (motor.dof >= 0) {
        robot_.efforts[motor.dof] += force;
        robot_.added_friction[motor.dof] = friction;
        dampings_[motor.dof] = drive.effort.slope;
      } else {
        Coordinate& length = ties_.all[motor.linkage].coordinates[0];
        length.force = force;
        length.friction.bound = motor.has_length ? model_.step * friction : 0;
        length.equality = {drive.velocity, model_.step * drive.effort.slope};
      }
    }
    if (is_damped || is_damped_) robot_.damp_changes(dampings_);
    is_damped_ = is_damped;
  }

  // After a solve. Returns whether each motor ended on its line, and if not, chooses others.
  bool has_settled(bool is_last_choice) {
    bool is_settled = true;
    for (int i = 0; i < count(); ++i) {
      const Motor& motor = model_.motors[i];
      Drive& drive = drives_[i];
      if (drive.demand.slope == 0 && motor.back_emf == 0) continue;
      double before = drive.change, after = drive.change = change_of(motor, drive);
      Line line = effort_of(motor, drive, after);
      if (std::abs(line.at(after) - drive.effort.at(after)) <= 1e-9 * std::abs(line.at(after)))
        continue;
      is_settled = false;
      // From one limit straight to the other, the answer lies on a slope between them.
      for (int halving = 0; line.slope == 0 && drive.effort.slope == 0 && halving < 60; ++halving) {
        line = effort_of(motor, drive, drive.change = (before + after) / 2);
        (line.explicit_part == drive.effort.explicit_part ? before : after) = drive.change;
      }
      drive.effort = is_last_choice ? Line{line.at(drive.change), 0} : line;
    }
    return is_settled;
  }

  // Sets the demand and the effort in the next row.
  void finish(State& next) {
    for (int i = 0; i < count(); ++i) {
      const Motor& motor = model_.motors[i];
      const Drive& drive = drives_[i];
      const bool is_implicit = drive.demand.slope > 0 || drive.effort.slope > 0;
      const double change = is_implicit ? change_of(motor, drive) : 0;
      const double effort = next.row[model_.layout.effort.start + i] = drive.effort.at(change);
      next.row[model_.layout.demand.start + i] = drive.demand.at(change);
      if (motor.retained > 0)
        next.warm.drives[i].excess = activation_of(motor, drive, change).at(change) - effort;
      if (drive.effort.slope == 0) continue;
      const double rest = effort - drive.effort.explicit_part;  // which does work too
      if (motor.dof >= 0) {
        robot_.applied[motor.dof] += rest;
      } else {
        const LinkageState& tie = ties_.all[motor.linkage];
        tie.spread(tie.coordinates[0], rest, &TreeState::applied);
      }
    }
  }

  bool is_implicit() const { return is_damped_; }

 private:
  // An effort, as it falls with the change of the velocity over the step.
  struct Line {
    double explicit_part, slope;

    double at(double change) const { return explicit_part - slope * change; }
    Line within(Line lower, Line upper, double change) const {
      return at(change) < lower.at(change) ? lower : at(change) > upper.at(change) ? upper : *this;
    }
    Line within(Interval range, double change) const {
      return within({range.lower, 0}, {range.upper, 0}, change);
    }
  };

  struct Drive {
    Line demand, effort;
    double velocity, change;  // at the step's start, and by its end as far as is known
    double last;              // the activation, which lags
    double lift;              // of gravity compensation
  };

  int count() const { return model_.motors.size(); }

  static void filter(const double* row, const Motor& motor, Order& order, DriveMemory& memory) {
    if (!memory.is_filtering)
      memory.position = row[motor.position], memory.velocity = row[motor.velocity];
    memory.is_filtering = order.kp > 0 || order.kd > 0;
    memory.position = order.position +=
        motor.setpoint_retained * (memory.position - order.position);
    memory.velocity = order.velocity +=
        motor.setpoint_retained * (memory.velocity - order.velocity);
  }

  double demand_of(const double* row, int i) const {
    const Motor& motor = model_.motors[i];
    const Order& order = orders_[i];
    if (order.kp == 0 && order.kd == 0) return order.effort;
    double error = order.position - row[motor.position];
    if (const int axis = motor.ball_axis; axis >= 0) {
      const Order* axes = &order - axis;
      const Quaternion target =
          Quaternion::of(Vec3{axes[0].position, axes[1].position, axes[2].position});
      const Quaternion now = Quaternion::at(row + motor.position - axis);
      error = vec6((now.inverse() * target).rotation_vector(), {})[axis];
    }
    double demand = order.effort + order.kp * error;
    return demand + order.kd * (order.velocity - row[motor.velocity]);
  }

  static Line activation_of(const Motor& motor, const Drive& drive, double change) {
    Line line = drive.demand;
    if (const double slope = motor.back_emf; slope > 0)
      line = line.within({-motor.stall - slope * drive.velocity, slope},
                         {motor.stall - slope * drive.velocity, slope}, change);
    line = line.within(motor.demand, change);
    if (motor.retained == 0) return line;
    line.explicit_part += motor.retained * (drive.last - line.explicit_part);
    line.slope *= 1 - motor.retained;
    return line.within(motor.activation, change);
  }

  static Line effort_of(const Motor& motor, const Drive& drive, double change) {
    return activation_of(motor, drive, change)
        .within(motor.effort, change)
        .within({motor.shared.lower - drive.lift, motor.shared.upper - drive.lift}, change);
  }

  double change_of(const Motor& motor, const Drive& drive) const {
    if (motor.dof >= 0) return robot_.next[motor.dof] - drive.velocity;
    const LinkageState& tie = ties_.all[motor.linkage];
    return tie.rate(tie.coordinates[0], &TreeState::next) - drive.velocity;
  }

  const Model& model_;
  TreeState& robot_;
  Linkages& ties_;
  std::vector<Order> orders_;  // that act now
  std::vector<Drive> drives_;
  Vector dampings_;  // by dof
  bool has_memory_ = false, shares_limits_ = false, is_braking_ = false, is_damped_ = false;
};

}  // namespace torquelab
