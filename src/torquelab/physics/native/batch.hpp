// Many runs of steps, and many worlds that each go on from where they were.
#pragma once

#include <cstdint>

#include "step.hpp"

namespace torquelab {

// Rows of doubles by run and step. A stride of zero repeats one, and there may be none.
struct Table {
  double* data = nullptr;
  std::ptrdiff_t run_stride = 0, step_stride = 0, width = 0;

  double* at(std::ptrdiff_t run, std::ptrdiff_t step = 0) const {
    return data ? data + run * run_stride + step * step_stride : nullptr;
  }
};

struct Commands {
  std::array<Table, 5> parts;

  Command at(std::ptrdiff_t run, std::ptrdiff_t step = 0) const {
    return {parts[0].at(run, step), parts[1].at(run, step), parts[2].at(run, step),
            parts[3].at(run, step), parts[4].at(run, step)};
  }
};

// What sets one run apart from the state that all start from.
struct Starts {
  Table motions;     // all of q and v
  Table parameters;  // see parameters.hpp

  void begin(Stepper& stepper, State& state, std::ptrdiff_t run) const;
};

// `rows` gets each run's first state, and then that after each step: whole, or just its q and v,
// as its width says. They are NaN once it has run away.
void roll_out(Stepper& stepper, const State& start, const Starts& starts, const Commands& commands,
              int runs, int steps, const Table& rows);

// Takes each world from its step up to its `until`, or as far as it gets before it runs away.
// `rows` is a ring of `depth` for each, by step. With a depth of one, only the last is written.
void advance_worlds(Stepper& stepper, Range<State> worlds, const Commands& commands,
                    std::int64_t* steps, const std::int64_t* until, const Table& rows, int depth);

}  // namespace torquelab
