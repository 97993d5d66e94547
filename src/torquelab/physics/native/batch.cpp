#include "batch.hpp"

namespace torquelab {

void Starts::begin(Stepper& stepper, State& state, std::ptrdiff_t run) const {
  const Layout& layout = stepper.model->layout;
  if (const double* values = parameters.at(run))
    state.parameters = std::make_shared<const Vector>(values, values + parameters.width);
  if (const double* motion = motions.at(run)) {
    std::copy_n(motion, layout.object_v.end(), state.row.begin());
    std::copy_n(motion + layout.v.start, layout.v.size, &state.row[layout.previous_v.start]);
    stepper.complete(state);
  }
}

void roll_out(Stepper& stepper, const State& start, const Starts& starts, const Commands& commands,
              int runs, int steps, const Table& rows) {
  const bool is_whole = rows.width == stepper.model->layout.width;
  State state = start;
  for (int run = 0; run < runs; ++run) {
    starts.begin(stepper, state = start, run);
    std::copy_n(state.row.begin(), rows.width, rows.at(run));
    bool is_sound = true;
    for (int step = 0; step < steps; ++step) {
      is_sound = is_sound && stepper.step(state, commands.at(run, step));
      if (is_sound && is_whole) stepper.add_local_readings(state);
      is_sound ? std::copy_n(state.row.begin(), rows.width, rows.at(run, step + 1))
               : std::fill_n(rows.at(run, step + 1), rows.width, NAN);
    }
  }
}

void advance_worlds(Stepper& stepper, Range<State> worlds, const Commands& commands,
                    std::int64_t* steps, const std::int64_t* until, const Table& rows, int depth) {
  for (int i = 0; i < worlds.size(); ++i) {
    State& state = worlds[i];
    const Command command = commands.at(i);
    for (bool is_sound = true; is_sound && steps[i] < until[i];) {
      steps[i] += is_sound = stepper.step(state, command);
      if (is_sound && depth == 1 && steps[i] < until[i]) continue;
      stepper.add_local_readings(state);
      std::copy(state.row.begin(), state.row.end(), rows.at(i, steps[i] % depth));
    }
  }
}

}  // namespace torquelab
