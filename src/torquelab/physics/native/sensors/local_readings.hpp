// What the IMUs and the links feel of a finished step, in their own axes.
#pragma once

#include "dynamics/trees.hpp"

namespace torquelab {

// It places the robots at the row's state, where the next step finds that work done.
void write_local_readings(Trees& trees, double* row);

}  // namespace torquelab
