#include "actuation/actuator.hpp"

namespace torquelab {

ActuatorState::ActuatorState(const Actuator& of)
    : actuator(of),
      has_bias(of.offset != 0 || of.stiffness != 0 || of.damping != 0),
      shapes_setpoints(of.integrates || of.setpoint_retained > 0 || of.slew < INFINITY),
      has_memory(shapes_setpoints || of.retained > 0 || of.ki > 0) {}

void ActuatorState::take(const Order& whole) {
  const double share = whole.effort > 0 ? actuator.push_share : actuator.pull_share;
  order = {actuator.feedforward.clamp(share * whole.effort),
           actuator.position.clamp(whole.position), actuator.velocity.clamp(whole.velocity),
           actuator.kp_share * whole.kp, actuator.kd_share * whole.kd};
  if (order.position != whole.position && order.kp > 0 && !actuator.has_velocity_input)
    order.velocity = 0;
}

void ActuatorState::shape_setpoints(const Motor& motor, double position, double velocity,
                                    double step, ActuatorMemory& memory) {
  if (!memory.is_servoing) memory.position = position, memory.velocity = velocity;
  if (std::isinf(memory.position)) memory.position = order.position;
  memory.is_servoing = order.kp > 0 || order.kd > 0;
  if (actuator.integrates) {
    if (order.kp == 0 && order.kd > 0) {
      order.position = memory.position + step * order.velocity;
      order.kp = actuator.kp_share * motor.servo_kp;
    }
    order.velocity = 0;
  }
  order.position += actuator.setpoint_retained * (memory.position - order.position);
  order.velocity += actuator.setpoint_retained * (memory.velocity - order.velocity);
  const double wanted = order.position;
  order.position = actuator.setpoint.clamp(
      Interval{memory.position - actuator.slew, memory.position + actuator.slew}.clamp(wanted));
  if (order.position != wanted && !actuator.has_velocity_input) order.velocity = 0;
  if (actuator.has_velocity_input && !actuator.integrates)
    order.velocity = actuator.setpoint.clamp(order.velocity);
  memory.position = order.position, memory.velocity = order.velocity;
}

double ActuatorState::integral(double error, double step, ActuatorMemory& memory) const {
  const double most = std::max(actuator.most_integral, std::abs(memory.integral));
  const Interval range{-most, most};
  return memory.integral =
             order.kp > 0 ? range.clamp(memory.integral + actuator.ki * error * step) : 0;
}

void ActuatorState::add_bias(double position, bool is_implicit) {
  const Line spring{actuator.offset - actuator.stiffness * position};
  const Line damper{-actuator.damping * velocity, is_implicit ? std::max(actuator.damping, 0.) : 0};
  bias = spring + damper;
  if (actuator.stiffness <= 0) return;
  if (order.kp > 0) control.explicit_part -= spring.explicit_part;
  if (order.kd > 0) control = control + Line{-damper.explicit_part, -damper.slope};
}

}  // namespace torquelab
