// What lies between a command and a robot's joints. Every figure is at the joint, after the gear.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace torquelab {

struct Interval {
  double lower = -INFINITY, upper = INFINITY;

  double clamp(double value) const { return std::min(std::max(value, lower), upper); }
  bool is_bounded() const { return lower > -INFINITY || upper < INFINITY; }
};

// One source of force in a drive. Most drives have just one.
struct Actuator {
  // Its parts of a command's effort, by the effort's sign, and of the gains.
  double push_share, pull_share, kp_share, kd_share;
  Interval feedforward, position, velocity;  // of what a command asks
  bool has_velocity_input;             // else a velocity only says how its position setpoint moves
  bool integrates;                     // a velocity that comes alone into its position setpoint
  double setpoint_retained;            // after one step, of a setpoint that lags
  double slew;                         // by which the position setpoint may change in a step
  Interval setpoint;                   // of what comes out of those three
  double ki, most_integral;            // the second is an effort
  double stall, back_emf;              // its effort is within ±stall - back_emf * velocity
  double retained;                     // after one step, of an effort that lags
  Interval demand, activation, force;  // before the lag, within it, and after the bias
  double offset, stiffness, damping;   // its bias
  // What a file's run starts from. A NaN is the joint's position, and an infinite setpoint is the
  // first that is commanded. `idle_position` is held until the first command has passed its delay.
  double start_setpoint, start_activation, start_integral, idle_position;
};

// An entry of a command, with its actuators.
struct Motor {
  int tree;
  int dof, linkage;        // it acts on one of the two, and the other is -1
  bool has_length;         // its linkage is a tendon
  int position, velocity;  // of those that its servo sees, in the tree's q and v
  int ball_axis;           // -1 on any other joint
  int delay;               // in steps
  double servo_kp, servo_kd;
  int actuator_count;  // they follow those of the motor before it
  Interval total;      // of their sum
  bool counts_lift;    // gravity compensation is part of that sum
  double efficiency;
  double constant;  // the effort that it gives, over the one that it reports
  double brake;
};

// A bound on what the actuators of several motors add up to, on a joint or along a tendon.
struct SharedBound {
  struct Term {
    int actuator;
    double weight;
  };

  Interval range;
  std::vector<Term> terms;
  int tree, dof;  // -1 for a tendon. On a joint, motors on tendons and sites count without a term.
  bool counts_lift;
};

}  // namespace torquelab
