// Python's view of what takes many steps in one call, or differentiates one.
#pragma once

#include "batch.hpp"
#include "bindings/exclusive.hpp"

namespace torquelab {

using PyState = Exclusive<State>;
using PyStepper = Exclusive<Stepper>;

void bind_batches(pybind11::module_& module, pybind11::class_<PyStepper>& stepper);

}  // namespace torquelab
