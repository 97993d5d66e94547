#include "batch.hpp"

namespace torquelab {

void roll_out(Stepper& stepper, const State& start, Command command, const Batch& batch) {
  const Model& model = *stepper.model;
  const Layout& layout = model.layout;
  const int width = layout.object_v.end();
  command.effort = batch.efforts;
  double* motion = batch.motions;
  State state(model);
  for (std::size_t run = 0; run < batch.runs; ++run) {
    state = start;
    if (batch.has_own_starts) {
      std::copy_n(motion, width, state.row.begin());
      std::copy_n(motion + layout.v.start, layout.v.size,
                  state.row.begin() + layout.previous_v.start);
    }
    motion += width;
    bool is_sound = true;
    for (std::size_t step = 0; step < batch.steps; ++step) {
      is_sound = is_sound && stepper.step(state, command);
      motion = is_sound ? std::copy_n(state.row.begin(), width, motion)
                        : std::fill_n(motion, width, NAN);
      command.effort += model.motors.size();
    }
  }
}

}  // namespace torquelab
