#include "bindings/batches.hpp"

#include "bindings/records.hpp"
#include "derivatives/derivatives.hpp"
#include "model/parameters.hpp"

namespace torquelab {
namespace {

using Doubles = py::array_t<double, 0>;
using Steps = py::array_t<std::int64_t, py::array::c_style>;

struct Worlds {
  std::vector<State> states;
};

// The memory of an array with that shape, which is never converted. None gives an empty Table.
Table table_of(py::handle given, std::vector<py::ssize_t> shape) {
  if (given.is_none()) return {};
  if (!Doubles::check_(given)) throw py::value_error("expected an array of doubles");
  const auto array = py::reinterpret_borrow<Doubles>(given);
  const py::ssize_t size = sizeof(double), last = shape.size() - 1;
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim()) ||
      (array.size() > 0 && shape[last] > 1 && array.strides(last) != size))
    throw py::value_error("expected an array of this model, with its last axis contiguous");
  return {const_cast<double*>(array.data()), array.strides(0) / size,
          last > 1 ? array.strides(1) / size : 0, shape[last]};
}

// `shape` leaves out the motors.
Commands commands_of(const Model& model, py::tuple parts, std::vector<py::ssize_t> shape) {
  if (parts.size() != 5 || parts[0].is_none()) throw py::value_error("expected a command's parts");
  shape.push_back(model.motors.size());
  Commands commands;
  for (int i = 0; i < 5; ++i) commands.parts[i] = table_of(parts[i], shape);
  return commands;
}

Starts starts_of(const Model& model, py::handle motions, py::handle parameters, py::ssize_t runs) {
  return {table_of(motions, {runs, model.layout.object_v.end()}),
          table_of(parameters, {runs, ParameterLayout(model).width})};
}

const Model& model_of(const Stepper& stepper, const State& state) {
  if (int(state.row.size()) != stepper.model->layout.width)
    throw py::value_error("expected this model's state");
  return *stepper.model;
}

void rollout(PyStepper& stepper, PyState& start, py::tuple command, py::array rows,
             py::handle motions, py::handle parameters) {
  const Claim workspace(stepper), own(start);
  const Model& model = model_of(stepper, start);
  const py::ssize_t runs = rows.shape(0), steps = rows.shape(1) - 1;
  const bool is_whole = rows.shape(2) == model.layout.width;
  const Table table = table_of(
      rows, {runs, steps + 1, is_whole ? model.layout.width : model.layout.object_v.end()});
  const Starts starts = starts_of(model, motions, parameters, runs);
  const Commands commands = commands_of(model, command, {runs, steps});
  py::gil_scoped_release free;
  roll_out(stepper, start, starts, commands, runs, steps, table);
}

// A Jacobian for each command: from the state, or from each of `motions`. NaN if it runs away.
py::array jacobians(PyStepper& stepper, PyState& start, py::tuple command, py::handle motions,
                    bool has_efforts, bool has_sensor_data) {
  const Claim workspace(stepper), own(start);
  const Model& model = model_of(stepper, start);
  const py::ssize_t count = py::len(command[0]), size = sizeof(double);
  const Commands commands = commands_of(model, command, {count});
  const Starts starts = starts_of(model, motions, py::none(), count);
  const JacobianShape shape(model, has_efforts, has_sensor_data);
  const py::ssize_t rows = shape.states(), columns = shape.inputs();
  py::array_t<double> found({count, rows, columns}, {rows * columns * size, size, rows * size});
  double* values = found.mutable_data();
  {
    py::gil_scoped_release free;
    State state = start;
    for (py::ssize_t i = 0; i < count; ++i, values += rows * columns) {
      if (i > 0) state = start;
      starts.begin(stepper, state, i);
      if (!differentiate(stepper, state, commands.at(i), shape, values))
        std::fill_n(values, rows * columns, NAN);
    }
  }
  return found;
}

// Starts some of the worlds from `start`, and writes their rows.
void restart(Worlds& worlds, PyStepper& stepper, PyState& start, Steps chosen, py::handle motions,
             py::handle parameters, py::handle rows) {
  const Claim workspace(stepper), own(start);
  const Model& model = model_of(stepper, start);
  const Starts starts = starts_of(model, motions, parameters, chosen.size());
  const Table table = table_of(rows, {chosen.size(), model.layout.width});
  for (py::ssize_t i = 0; i < chosen.size(); ++i) {
    State& state = worlds.states.at(chosen.at(i)) = start;
    starts.begin(stepper, state, i);
    std::copy(state.row.begin(), state.row.end(), table.at(i));
  }
}

// The arrays are of the worlds from `first` on. No two threads may have the same one.
void advance(Worlds& worlds, PyStepper& stepper, std::size_t first, py::tuple command, Steps steps,
             Steps until, py::array rows) {
  const Claim workspace(stepper);
  const py::ssize_t count = steps.size(), depth = rows.shape(1);
  if (first + count > worlds.states.size() || until.size() != count || depth < 1)
    throw py::value_error("expected arrays of these worlds");
  State* const states = worlds.states.data() + first;
  const Model& model = model_of(stepper, worlds.states.at(first));
  const Commands commands = commands_of(model, command, {count});
  const Table table = table_of(rows, {count, depth, model.layout.width});
  std::int64_t* const now = steps.mutable_data();
  py::gil_scoped_release free;
  advance_worlds(stepper, {states, states + count}, commands, now, until.data(), table, depth);
}

}  // namespace

void bind_batches(py::module_& module, py::class_<PyStepper>& stepper) {
  stepper.def("rollout", &rollout).def("jacobians", &jacobians);
  py::class_<Worlds>(module, "Worlds")
      .def(py::init([](const PyState& state, std::size_t count) {
        return Worlds{std::vector<State>(count, state)};
      }))
      .def("restart", &restart)
      .def("advance", &advance)
      .def("exchange", [](Worlds& self, std::size_t world, PyState& state, bool is_stored) {
        const Claim own(state);
        State& kept = self.states.at(world);
        if (kept.row.size() != state.row.size()) throw py::value_error("expected the same model");
        is_stored ? kept = state : static_cast<State&>(state) = kept;
      });
}

}  // namespace torquelab
