#include "actuation/drives.hpp"

#include "actuation/shared_bounds.hpp"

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
    : model_(trees.model),
      trees_(trees),
      linkages_(linkages),
      actuators_(model_.actuators.begin(), model_.actuators.end()) {
  ActuatorState* first = actuators_.data();
  for (const Motor& motor : model_.motors) {
    const Tree& tree = trees[motor.tree].tree;
    drives_.push_back({motor, motor.dof < 0 ? -1 : tree.first_v + motor.dof,
                       tree.first_q + motor.position,
                       model_.layout.v.start + tree.first_v + motor.velocity, first,
                       first + motor.actuator_count});
    first += motor.actuator_count;
    if (driven_.empty() || driven_.back() != &trees[motor.tree])
      driven_.push_back(&trees[motor.tree]);
    counts_lift_ |= motor.counts_lift;
  }
  for (const ActuatorState& each : actuators_) has_memory_ |= each.has_memory;
  for (const SharedBound& bound : model_.shared_bounds) counts_lift_ |= bound.counts_lift;
}

void Drives::find_demand(const double* row, const Command& command, double* demand) {
  for (std::size_t i = 0; i < drives_.size(); ++i)
    for (ActuatorState& each : drives_[i]) each.take(order_of(command, drives_[i].motor, i));
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    demand[i] = 0;
    for (const ActuatorState& each : drives_[i])
      demand[i] += each.servo(error_of(row, drives_[i], each), row[drives_[i].velocity_at]);
  }
}

void Drives::start(State& state, const Command& command, State& next) {
  const double* row = state.row.data();
  if (has_memory_) {
    next.warm.actuators = state.warm.actuators;
    if (state.is_from_file && state.steps == 0) remember_start(next.warm.actuators);
  }
  take_orders(state, command, next);
  if (counts_lift_) find_lifts(row);
  for (std::size_t i = 0; i < drives_.size(); ++i)
    find_controls(row, drives_[i], row[model_.layout.effort.start + i], next);
  bound_tendons(model_, actuators_);
  for (Drive& drive : drives_) {
    drive.lift = drive.motor.counts_lift ? lifts_[drive.dof] : 0;
    drive.change = 0;
    drive.effort = drive.effort_at(0);
  }
  is_braking_ = state.is_braking;
}

void Drives::remember_start(std::vector<ActuatorMemory>& memories) const {
  ActuatorMemory* memory = memories.data();
  for (const Drive& drive : drives_)
    for (const ActuatorState& each : drive) {
      const Actuator& from = each.actuator;
      const double setpoint = from.start_setpoint;
      *memory++ = {from.start_activation, setpoint, from.has_velocity_input ? setpoint : 0,
                   from.start_integral, !std::isnan(setpoint)};
    }
}

void Drives::take_orders(State& state, const Command& command, State& next) {
  const double* row = state.row.data();
  Order* ring = state.orders.data();
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    const Drive& drive = drives_[i];
    const Order given = order_of(command, drive.motor, i);
    const Order* due = &given;
    const std::size_t size = drive.motor.delay + 1;
    if (size > 1) {
      ring[state.steps % size] = given;
      due = &ring[(state.steps + 1) % size];
      ring += size;
    }
    const bool is_waiting = state.is_from_file && state.steps + 1 < size;
    for (ActuatorState& each : drive) {
      const double idle = each.actuator.idle_position;
      each.take(is_waiting && !std::isnan(idle) ? Order{0, idle, 0, given.kp, given.kd} : *due);
      if (each.shapes_setpoints)
        each.shape_setpoints(drive.motor, row[drive.position_at], row[drive.velocity_at],
                             model_.step, memory_of(each, next));
    }
  }
}

void Drives::find_lifts(const double* row) {
  lifts_.assign(model_.nv, 0.0);
  for (TreeState* each : trees_.all)
    if (!each->tree.pushes.empty())
      each->add_lift(row + each->tree.first_q, lifts_.data() + each->tree.first_v);
}

// `effort` is what the drive gave in the last step.
void Drives::find_controls(const double* row, Drive& drive, double effort, State& next) {
  drive.velocity = row[drive.velocity_at];
  drive.demand = {}, drive.has_slope = false;
  for (ActuatorState& each : drive) {
    const double error = error_of(row, drive, each);
    each.velocity = drive.velocity;
    each.control = {each.servo(error, drive.velocity),
                    model_.has_implicit_servos ? each.order.kd : 0};
    if (each.has_memory) {
      ActuatorMemory& memory = memory_of(each, next);
      each.control.explicit_part += each.integral(error, model_.step, memory);
      each.last = each.actuator.push_share * effort + memory.excess;
    }
    drive.demand = drive.demand + each.control;
    if (each.has_bias) each.add_bias(row[drive.position_at], model_.has_implicit_servos);
    drive.has_slope |= each.control.slope != 0 || each.bias.slope > 0 || each.actuator.back_emf > 0;
  }
}

void Drives::act() {
  bool is_damped = false;
  for (const Drive& drive : drives_) {
    // A gear loses (1 - e) of the effort that drives it and (1 / e - 1) of one that it drives
    // back. That is dry friction about a shifted middle.
    const double e = drive.motor.efficiency, constant = drive.motor.constant;
    const double effort = constant * drive.effort.explicit_part;
    const double force = e < 1 ? effort * (1 / e + e) / 2 : effort;
    const double friction =
        (e < 1 ? std::abs(effort) * (1 / e - e) / 2 : 0) + (is_braking_ ? drive.motor.brake : 0);
    is_damped |= drive.effort.slope > 0;
    if (drive.dof >= 0) {
      trees_.efforts[drive.dof] += force;
      trees_.added_friction[drive.dof] = friction;
      trees_.added_damping[drive.dof] = constant * drive.effort.slope;
    } else {
      Coordinate& length = linkages_.all[drive.motor.linkage].coordinates[0];
      length.force = force;
      length.added_friction = drive.motor.has_length ? friction : 0;
      length.added_damping = constant * drive.effort.slope, length.damped_from = drive.velocity;
    }
  }
  if (is_damped || is_damped_)
    for (TreeState* each : driven_) each->renew_damping();
  is_damped_ = is_damped;
}

void Drives::keep_shared_bounds() {
  if (model_.shared_bounds.empty()) return;
  pulls_.assign(model_.nv, 0.0);
  for (const Drive& drive : drives_) {
    if (drive.dof >= 0) continue;
    const LinkageState& linkage = linkages_.all[drive.motor.linkage];
    linkage.spread(linkage.coordinates[0], drive.effort_at(0).at(0), pulls_);
  }
  bound_joints(actuators_, lifts_, pulls_, trees_);
}

bool Drives::has_settled(bool is_last_choice) {
  bool is_settled = true;
  for (Drive& drive : drives_) {
    if (!drive.has_slope) continue;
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

void Drives::settle() {
  for (Drive& drive : drives_)
    if (drive.has_slope) drive.effort = drive.effort_at(drive.change = change_of(drive));
}

void Drives::finish(State& next) {
  for (std::size_t i = 0; i < drives_.size(); ++i) {
    const Drive& drive = drives_[i];
    const double change = drive.has_slope ? change_of(drive) : 0;
    const double effort = next.row[model_.layout.effort.start + i] = drive.effort.at(change);
    next.row[model_.layout.demand.start + i] = drive.demand.at(change);
    for (const ActuatorState& each : drive)
      if (each.actuator.retained > 0)
        memory_of(each, next).excess =
            each.activation_at(change).at(change) - each.actuator.push_share * effort;
    if (drive.effort.slope == 0) continue;
    // The rest does work too.
    const double rest = drive.motor.constant * (effort - drive.effort.explicit_part);
    if (drive.dof >= 0) {
      trees_.applied[drive.dof] += rest;
    } else {
      const LinkageState& tendon = linkages_.all[drive.motor.linkage];
      tendon.spread(tendon.coordinates[0], rest, trees_.applied);
    }
  }
}

// Each axis of a ball joint has one actuator.
inline double Drives::error_of(const double* row, const Drive& drive,
                               const ActuatorState& actuator) {
  const int axis = drive.motor.ball_axis;
  if (axis < 0 || actuator.order.kp == 0) return actuator.order.position - row[drive.position_at];
  const ActuatorState* axes = &actuator - axis;
  const Quaternion target =
      Quaternion::of(Vec3{axes[0].order.position, axes[1].order.position, axes[2].order.position});
  const Quaternion now = Quaternion::at(row + drive.position_at - axis);
  return vec6((now.inverse() * target).rotation_vector(), {})[axis];
}

inline Line Drives::Drive::effort_at(double at) const {
  Line sum;
  for (const ActuatorState& each : *this) sum = sum + each.force_at(at);
  return sum.within({motor.total.lower - lift, motor.total.upper - lift}, at);
}

double Drives::change_of(const Drive& drive) const {
  if (drive.dof >= 0) return trees_.next[drive.dof] - drive.velocity;
  const LinkageState& tendon = linkages_.all[drive.motor.linkage];
  return tendon.rate(tendon.coordinates[0], trees_.next) - drive.velocity;
}

}  // namespace torquelab
