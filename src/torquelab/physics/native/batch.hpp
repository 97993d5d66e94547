// Many runs of steps from one start.
#pragma once

#include "step.hpp"

namespace torquelab {

struct Batch {
  std::size_t runs, steps;
  const double* efforts;  // by run, step and motor
  // By run: all of q and v at its start, and then after each step. NaN once it has run away.
  double* motions;
  bool has_own_starts;  // or else each starts from the given state
};

// The command's setpoints and gains go with every effort.
void roll_out(Stepper& stepper, const State& start, Command command, const Batch& batch);

}  // namespace torquelab
