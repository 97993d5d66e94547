// The drives between a command and the robots: a delay, actuators, a bound on their sum, a gear.
//
// A drive's effort falls with the speed along a servo's damping and along a torque-speed curve,
// which can be too steep for an explicit step. So the effort is a piecewise linear function of the
// velocity at the step's end. The step is taken on one line for each motor, and again if it ends on
// another.
#pragma once

#include "actuation/actuator.hpp"
#include "dynamics/linkages.hpp"

namespace torquelab {

// A value for each motor. All but the effort may be null.
struct Command {
  const double *effort, *position, *velocity, *kp, *kd;
};

class Drives {
 public:
  Drives(Trees& trees, Linkages& linkages);

  // The command's effort plus the servo's, from the true state and with no delay or memory.
  void find_demand(const double* row, const Command& command, double* demand);

  // The delay lines are written in place, at a spot that only a step that is taken moves on.
  void start(State& state, const Command& command, State& next);
  // Hands each motor's line to its joint or to its tendon.
  void act();
  // Once the tendons have pulled.
  void keep_shared_bounds();
  // After a solve. Returns whether each motor ended on its line, and if not, chooses others.
  bool has_settled(bool is_last_choice);
  // After `start`, takes the lines that the velocities in `next` are on.
  void settle();
  // Sets the demand and the effort in the next row.
  void finish(State& next);

 private:
  struct Drive {
    const Motor& motor;
    int dof;                       // among those of all trees, or -1
    int position_at, velocity_at;  // in a row
    ActuatorState *first, *last;
    bool has_slope = false;  // whether its effort may depend on the velocity at the step's end
    Line demand, effort;
    double velocity, change;  // at the step's start, and by its end as far as is known
    double lift;              // of gravity compensation

    ActuatorState* begin() const { return first; }
    ActuatorState* end() const { return last; }
    Line effort_at(double change) const;
  };

  void take_orders(State& state, const Command& command, State& next);
  void remember_start(std::vector<ActuatorMemory>& memories) const;
  void find_lifts(const double* row);
  void find_controls(const double* row, Drive& drive, double effort, State& next);
  static double error_of(const double* row, const Drive& drive, const ActuatorState& actuator);
  double change_of(const Drive& drive) const;
  ActuatorMemory& memory_of(const ActuatorState& actuator, State& state) const {
    return state.warm.actuators[&actuator - actuators_.data()];
  }

  const Model& model_;
  Trees& trees_;
  Linkages& linkages_;
  std::vector<ActuatorState> actuators_;
  std::vector<Drive> drives_;
  std::vector<TreeState*> driven_;
  Vector lifts_, pulls_;  // by dof
  bool has_memory_ = false, counts_lift_ = false, is_braking_ = false, is_damped_ = false;
};

}  // namespace torquelab
