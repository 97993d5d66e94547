#include "actuation/drives.hpp"

namespace torquelab {
namespace {

// A position alone is to be held still.
Order order_of(const Command& command, const Motor& motor, int i) {
  const auto [effort, position, velocity, kp, kd] = command;
  Order order{effort[i], position ? position[i] : 0, velocity ? velocity[i] : 0};
  if (position) order.kp = kp ? kp[i] : motor.servo_kp;
  if (position || velocity || kd) order.kd = kd ? kd[i] : motor.servo_kd;
  return order;
}

}  // namespace

Drives::Drives(Trees& trees, Linkages& linkages)
    : model_(trees.model), trees_(trees), linkages_(linkages) {
  for (const Motor& motor : model_.motors) {
    const Tree& tree = trees[motor.tree].tree;
    drives_.push_back({motor, motor.dof < 0 ? -1 : tree.first_v + motor.dof,
                       tree.first_q + motor.position,
                       model_.layout.v.start + tree.first_v + motor.velocity});
    if (driven_.empty() || driven_.back() != &trees[motor.tree])
      driven_.push_back(&trees[motor.tree]);
    has_memory_ |= motor.setpoint_retained > 0 || motor.retained > 0;
    shares_limits_ |= motor.shared.lower > -INFINITY || motor.shared.upper < INFINITY;
  }
}

void Drives::find_demand(const double* row, const Command& command, double* demand) {
  for (std::size_t i = 0; i < drives_.size(); ++i)
    drives_[i].order = order_of(command, drives_[i].motor, i);
  for (const Drive& drive : drives_) *demand++ = demand_of(row, drive);
}

void Drives::start(State& state, const Command& command, State& next) {
  const double* row = state.row.data();
  if (has_memory_) next.warm.drives = state.warm.drives;
  Order* ring = state.orders.data();
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    Drive& drive = drives_[i];
    drive.order = order_of(command, drive.motor, i);
    if (const int size = drive.motor.delay + 1; size > 1) {
      ring[state.steps % size] = drive.order;
      drive.order = ring[(state.steps + 1) % size];
      ring += size;
    }
    if (drive.motor.setpoint_retained > 0) filter(row, drive, next.warm.drives[i]);
  }
  if (shares_limits_) {
    lifts_.assign(model_.layout.v.size, 0.0);
    for (TreeState* each : driven_)
      each->add_lift(row + each->tree.first_q, lifts_.data() + each->tree.first_v);
  }
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    Drive& drive = drives_[i];
    drive.demand = {demand_of(row, drive), model_.has_implicit_servos ? drive.order.kd : 0};
    drive.velocity = row[drive.velocity_at];
    drive.last =
        row[model_.layout.effort.start + i] + (has_memory_ ? state.warm.drives[i].excess : 0);
    drive.lift = shares_limits_ && drive.dof >= 0 ? lifts_[drive.dof] : 0;
    drive.change = 0;
    drive.effort = drive.effort_at(0);
  }
  is_braking_ = state.is_braking;
}

void Drives::act() {
  bool is_damped = false;
  for (const Drive& drive : drives_) {
    // A gear loses (1 - e) of the effort that drives it and (1 / e - 1) of one that it drives
    // back. That is dry friction about a shifted middle.
    const double e = drive.motor.efficiency, effort = drive.effort.explicit_part;
    const double force = e < 1 ? effort * (1 / e + e) / 2 : effort;
    const double friction =
        (e < 1 ? std::abs(effort) * (1 / e - e) / 2 : 0) + (is_braking_ ? drive.motor.brake : 0);
    is_damped |= drive.effort.slope > 0;
    if (drive.dof >= 0) {
      trees_.efforts[drive.dof] += force;
      trees_.added_friction[drive.dof] = friction;
      trees_.added_damping[drive.dof] = drive.effort.slope;
    } else {
      Coordinate& length = linkages_.all[drive.motor.linkage].coordinates[0];
      length.force = force;
      length.added_friction = drive.motor.has_length ? friction : 0;
      length.added_damping = drive.effort.slope, length.damped_from = drive.velocity;
    }
  }
  if (is_damped || is_damped_)
    for (TreeState* each : driven_) each->renew_damping();
  is_damped_ = is_damped;
}

bool Drives::has_settled(bool is_last_choice) {
  bool is_settled = true;
  for (Drive& drive : drives_) {
    if (drive.demand.slope == 0 && drive.motor.back_emf == 0) continue;
    double before = drive.change, after = drive.change = change_of(drive);
    Line line = drive.effort_at(after);
    if (std::abs(line.at(after) - drive.effort.at(after)) <= 1e-9 * std::abs(line.at(after)))
      continue;
    is_settled = false;
    // From one limit straight to the other, the answer lies on a slope between them.
    for (int halving = 0; line.slope == 0 && drive.effort.slope == 0 && halving < 60; ++halving) {
      line = drive.effort_at(drive.change = (before + after) / 2);
      (line.explicit_part == drive.effort.explicit_part ? before : after) = drive.change;
    }
    drive.effort = is_last_choice ? Line{line.at(drive.change), 0} : line;
  }
  return is_settled;
}

void Drives::finish(State& next) {
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    const Drive& drive = drives_[i];
    const bool is_implicit = drive.demand.slope > 0 || drive.effort.slope > 0;
    const double change = is_implicit ? change_of(drive) : 0;
    const double effort = next.row[model_.layout.effort.start + i] = drive.effort.at(change);
    next.row[model_.layout.demand.start + i] = drive.demand.at(change);
    if (drive.motor.retained > 0)
      next.warm.drives[i].excess = drive.activation_at(change).at(change) - effort;
    if (drive.effort.slope == 0) continue;
    const double rest = effort - drive.effort.explicit_part;  // which does work too
    if (drive.dof >= 0) {
      trees_.applied[drive.dof] += rest;
    } else {
      const LinkageState& tendon = linkages_.all[drive.motor.linkage];
      tendon.spread(tendon.coordinates[0], rest, trees_.applied);
    }
  }
}

void Drives::filter(const double* row, Drive& drive, DriveMemory& memory) {
  Order& order = drive.order;
  const double retained = drive.motor.setpoint_retained;
  if (!memory.is_filtering)
    memory.position = row[drive.position_at], memory.velocity = row[drive.velocity_at];
  memory.is_filtering = order.kp > 0 || order.kd > 0;
  memory.position = order.position += retained * (memory.position - order.position);
  memory.velocity = order.velocity += retained * (memory.velocity - order.velocity);
}

double Drives::demand_of(const double* row, const Drive& drive) {
  const Order& order = drive.order;
  if (order.kp == 0 && order.kd == 0) return order.effort;
  double error = order.position - row[drive.position_at];
  if (const int axis = drive.motor.ball_axis; axis >= 0) {
    const Drive* axes = &drive - axis;
    const Quaternion target = Quaternion::of(
        Vec3{axes[0].order.position, axes[1].order.position, axes[2].order.position});
    const Quaternion now = Quaternion::at(row + drive.position_at - axis);
    error = vec6((now.inverse() * target).rotation_vector(), {})[axis];
  }
  const double demand = order.effort + order.kp * error;
  return demand + order.kd * (order.velocity - row[drive.velocity_at]);
}

inline Drives::Line Drives::Drive::activation_at(double at) const {
  Line line = demand;
  if (const double slope = motor.back_emf; slope > 0)
    line = line.within({-motor.stall - slope * velocity, slope},
                       {motor.stall - slope * velocity, slope}, at);
  line = line.within(motor.demand, at);
  if (motor.retained == 0) return line;
  line.explicit_part += motor.retained * (last - line.explicit_part);
  line.slope *= 1 - motor.retained;
  return line.within(motor.activation, at);
}

inline Drives::Line Drives::Drive::effort_at(double at) const {
  return activation_at(at)
      .within(motor.effort, at)
      .within({motor.shared.lower - lift, motor.shared.upper - lift}, at);
}

double Drives::change_of(const Drive& drive) const {
  if (drive.dof >= 0) return trees_.next[drive.dof] - drive.velocity;
  const LinkageState& tendon = linkages_.all[drive.motor.linkage];
  return tendon.rate(tendon.coordinates[0], trees_.next) - drive.velocity;
}

}  // namespace torquelab
