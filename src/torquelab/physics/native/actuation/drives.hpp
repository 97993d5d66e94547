// The drives between a command and the robots: delay, servo, torque-speed curve, limit, lag, gear.
//
// A drive's effort falls with the speed along a servo's damping and along the curve, which can be
// too steep for an explicit step. So the effort is a piecewise linear function of the velocity at
// the step's end. The step is taken on one line for each motor, and again if it ends on another.
#pragma once

#include "dynamics/linkages.hpp"
#include "model/state.hpp"

namespace torquelab {

// A value for each motor. All but the effort may be null.
struct Command {
  const double *effort, *position, *velocity, *kp, *kd;
};

class Drives {
 public:
  Drives(Trees& trees, Linkages& linkages);

  // The command's effort plus the servo's, from the true state and with no delay.
  void find_demand(const double* row, const Command& command, double* demand);

  // The delay lines are written in place, at a spot that only a step that is taken moves on.
  void start(State& state, const Command& command, State& next);
  // Hands each motor's line to its joint or to its tendon.
  void act();
  // After a solve. Returns whether each motor ended on its line, and if not, chooses others.
  bool has_settled(bool is_last_choice);
  // Sets the demand and the effort in the next row.
  void finish(State& next);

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
    const Motor& motor;
    int dof;                       // among those of all trees, or -1
    int position_at, velocity_at;  // in a row
    Order order;                   // that acts now
    Line demand, effort;
    double velocity, change;  // at the step's start, and by its end as far as is known
    double last;              // the activation, which lags
    double lift;              // of gravity compensation

    Line activation_at(double change) const;
    Line effort_at(double change) const;
  };

  static void filter(const double* row, Drive& drive, DriveMemory& memory);
  static double demand_of(const double* row, const Drive& drive);
  double change_of(const Drive& drive) const;

  const Model& model_;
  Trees& trees_;
  Linkages& linkages_;
  std::vector<Drive> drives_;
  std::vector<TreeState*> driven_;
  Vector lifts_;  // by dof
  bool has_memory_ = false, shares_limits_ = false, is_braking_ = false, is_damped_ = false;
};

}  // namespace torquelab
