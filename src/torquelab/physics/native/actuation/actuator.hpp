// One actuator within a step: setpoints, servo, torque-speed curve, limits, lag and bias.
#pragma once

#include "model/state.hpp"

namespace torquelab {

// An effort, as it falls with the change of the velocity over the step.
struct Line {
  double explicit_part = 0, slope = 0;

  double at(double change) const { return explicit_part - slope * change; }
  Line operator+(Line other) const {
    return {explicit_part + other.explicit_part, slope + other.slope};
  }
  Line within(Line lower, Line upper, double change) const {
    return at(change) < lower.at(change) ? lower : at(change) > upper.at(change) ? upper : *this;
  }
  Line within(Interval range, double change) const {
    return within({range.lower, 0}, {range.upper, 0}, change);
  }
};

struct ActuatorState {
  explicit ActuatorState(const Actuator& of);

  // Takes its part of what is asked of its motor, within its ranges.
  void take(const Order& whole);
  // The effort plus the servo's, for an error in position.
  double servo(double error, double velocity) const {
    if (order.kp == 0 && order.kd == 0) return order.effort;
    return order.effort + order.kp * error + order.kd * (order.velocity - velocity);
  }

  // These two move the memory on by a step. The first may change the order.
  void shape_setpoints(const Motor& motor, double position, double velocity, double step,
                       ActuatorMemory& memory);
  double integral(double error, double step, ActuatorMemory& memory) const;

  // Follows the demand. A servo works through the spring and damper that it is made of.
  void add_bias(double position, bool is_implicit);

  Line activation_at(double change) const {
    Line line = control;
    if (const double slope = actuator.back_emf; slope > 0)
      line = line.within({-actuator.stall - slope * velocity, slope},
                         {actuator.stall - slope * velocity, slope}, change);
    line = line.within(actuator.demand, change);
    if (actuator.retained == 0) return line;
    line.explicit_part += actuator.retained * (last - line.explicit_part);
    line.slope *= 1 - actuator.retained;
    return line.within(actuator.activation, change);
  }
  Line force_at(double change) const {
    const Line line = activation_at(change) + bias;
    return Line{scale * line.explicit_part, scale * line.slope}.within(actuator.force, change);
  }

  const Actuator& actuator;
  const bool has_bias, shapes_setpoints, has_memory;
  Order order;
  Line control, bias;
  double velocity = 0;  // at the step's start
  double last = 0;      // the activation, which lags
  double scale = 1;     // by which a tendon's bound cuts it
};

}  // namespace torquelab
