// Python's view of Model, State and Stepper.
#include "bindings/batches.hpp"
#include "bindings/records.hpp"
#include "model/parameters.hpp"

using namespace torquelab;

namespace {

// The memory of an array with a double for each motor, or null for None. It is never converted.
const double* by_motor(py::handle values, const Model& model) {
  using Doubles = py::array_t<double, py::array::c_style>;
  if (values.is_none()) return nullptr;
  if (!Doubles::check_(values) ||
      std::size_t(py::reinterpret_borrow<Doubles>(values).size()) != model.motors.size())
    throw py::value_error("expected an array of " + std::to_string(model.motors.size()) +
                          " doubles");
  return py::reinterpret_borrow<Doubles>(values).data();
}

Command command_of(const Stepper& stepper, const State& state, py::handle effort,
                   py::handle position, py::handle velocity, py::handle kp, py::handle kd) {
  const Model& model = *stepper.model;
  if (int(state.row.size()) != model.layout.width || effort.is_none())
    throw py::value_error("expected this model's state, and an effort");
  return {by_motor(effort, model), by_motor(position, model), by_motor(velocity, model),
          by_motor(kp, model), by_motor(kd, model)};
}

const double* row_of(const Stepper& stepper, const Array<double>& row) {
  if (row.size() < stepper.model->nq) throw py::value_error("expected a row of this model");
  return row.data();
}

py::bytes step(PyStepper& stepper, PyState& state, py::handle effort, py::handle position,
               py::handle velocity, py::handle kp, py::handle kd, int count) {
  const Claim workspace(stepper), own(state);
  if (count < 1) throw py::value_error("expected at least one step");
  const Command command = command_of(stepper, state, effort, position, velocity, kp, kd);
  const std::size_t width = sizeof(double) * state.row.size();
  py::bytes rows(nullptr, width * count);
  char* memory = PyBytes_AS_STRING(rows.ptr());
  int taken;
  {
    py::gil_scoped_release free;
    taken = stepper.step(state, command, count, reinterpret_cast<double*>(memory));
  }
  return taken == count ? rows : py::bytes(memory, width * taken);
}

py::bytes step_under(PyStepper& stepper, PyState& state, py::handle effort) {
  using Doubles = py::array_t<double, py::array::c_style>;
  if (!Doubles::check_(effort)) return {};
  const auto values = py::reinterpret_borrow<Doubles>(effort);
  const std::size_t count = stepper.model->motors.size();
  const bool is_usable =
      values.ndim() == 1 && std::size_t(values.size()) == count &&
      std::all_of(values.data(), values.data() + count, [](double x) { return std::isfinite(x); });
  const py::handle none(Py_None);
  return is_usable ? step(stepper, state, effort, none, none, none, none, 1) : py::bytes();
}

template <class Parts>
py::dict slices_of(const Parts& layout) {
  py::dict parts;
  Parts::for_each_part(layout, [&](const char* name, Span part) {
    parts[name] = py::slice(part.start, part.end(), 1);
  });
  return parts;
}

Array<double> demand(PyStepper& stepper, PyState& state, py::handle effort, py::handle position,
                     py::handle velocity, py::handle kp, py::handle kd) {
  const Claim workspace(stepper), own(state);
  Array<double> found(stepper.model->motors.size());
  stepper.find_demand(state, command_of(stepper, state, effort, position, velocity, kp, kd),
                      found.mutable_data());
  return found;
}

// For each coordinate of a rigid linkage: that linkage's number, its value, whether it is
// redundant, its columns among all of v, and its slopes.
py::list loop_errors(PyStepper& stepper, const Array<double>& row) {
  const Claim workspace(stepper);
  py::list found;
  for (const auto& [loop, independence] : stepper.loops(row_of(stepper, row)))
    for (std::size_t i = 0; i < loop->coordinates.size(); ++i) {
      const Coordinate& each = loop->coordinates[i];
      found.append(py::make_tuple(loop - stepper.linkages().all.data(), each.value,
                                  independence[i] == 0, loop->columns, each.slopes));
    }
  return found;
}

Array<double> cast(PyStepper& stepper, const Array<double>& row, const RaySensor& sensor) {
  const Claim workspace(stepper);
  Array<double> found(sensor.size());
  const double* q = row_of(stepper, row);
  double* distances = found.mutable_data();
  {
    py::gil_scoped_release free;
    stepper.cast(q, sensor, distances);
  }
  return found;
}

py::list gaps(PyStepper& stepper, PyState& state, double reach, bool within_robot,
              const ChosenPairs& chosen) {
  const Claim workspace(stepper), own(state);
  py::list found;
  for (const auto& [first, second, nearest] : stepper.gaps(state, reach, within_robot, chosen)) {
    const Vec3 &p = nearest.point, &n = nearest.normal;
    found.append(py::make_tuple(first, second, nearest.gap, p.x, p.y, p.z, n.x, n.y, n.z));
  }
  return found;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  // Ubuntu 24.04's pybind11 takes NumPy 2's numbers to have no size, and so garbles arrays.
  if (py::dtype::of<double>().itemsize() != sizeof(double))
    throw py::import_error("NumPy 2 needs a build with pybind11 2.12 or later, which pip has");
  module.attr("built_for") =
      py::dict(py::arg("pinocchio") = pinocchio_version(), py::arg("coal") = coal_version());
  py::class_<Shape, std::shared_ptr<Shape>>(module, "Shape")
      .def_static("primitive", &make_primitive)
      .def_static("hull", &make_hull)
      .def_static("heightfield", &make_heightfield);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init(&make_model))
      .def("layout", [](const Model& self) { return slices_of(self.layout); })
      .def("surface",
           [](const Model& self, int first, int second) -> py::object {
             if (!self.surfaces.may_touch(first, second)) return py::none();
             const auto [condim, friction, margin, soft, _] = self.surfaces.between(first, second);
             return py::make_tuple(condim, friction[0], friction[1], friction[2], margin,
                                   soft.time_constant, soft.damping_ratio);
           })
      .def("parameter_layout", [](const Model& self) { return slices_of(ParameterLayout(self)); })
      .def("with_apart", [](Model copy, const std::set<Couple>& links) {
        copy.surfaces.apart = links;
        return copy;
      });
  module.attr("figures") =
      py::dict(py::arg("iterations") = int(iterations), py::arg("residual") = int(residual),
               py::arg("penetration") = int(penetration), py::arg("slip") = int(slip),
               py::arg("overshoot") = int(overshoot));
  py::class_<RaySensor>(module, "RaySensor").def(py::init(&ray_sensor_of));
  py::class_<PyState>(module, "State")
      .def(py::init<const Model&>())
      .def("assign",
           [](PyState& self, PyState& other) {
             const Claim written(self), read(other);
             if (self.row.size() != other.row.size())
               throw py::value_error("expected a state of the same model");
             static_cast<State&>(self) =
                 other;  // the row keeps its memory, which Python may be viewing
           })
      .def("clear",
           [](PyState& self, const Model& model) {
             const Claim own(self);
             State fresh(model);
             fresh.parameters = self.parameters;
             if (self.row.size() == fresh.row.size()) static_cast<State&>(self) = fresh;
           })
      .def_property_readonly("parameters",
                             [](const PyState& self) {
                               return self.parameters ? std::optional(*self.parameters)
                                                      : std::nullopt;
                             })
      .def_property_readonly("row",
                             [](py::object self) {
                               Vector& row = self.cast<PyState&>().row;
                               return py::array_t<double>(row.size(), row.data(), self);
                             })
      .def("set_pushes",
           [](PyState& self, py::handle pushes) {
             const Claim own(self);
             self.pushes = pushes_of(pushes);
           })
      .def("set_holds",
           [](PyState& self, py::handle holds) {
             const Claim own(self);
             self.holds = holds_of(holds);
             self.warm.sleep.wake_all();
           })
      .def("set_parameters",
           [](PyState& self, const Model& model, const std::optional<Vector>& values) {
             const Claim own(self);
             if (values && int(values->size()) != ParameterLayout(model).width)
               throw py::value_error("expected this model's parameters");
             self.parameters = values ? std::make_shared<const Vector>(*values) : nullptr;
             self.warm.sleep.wake_all();
           })
      .def_readwrite("is_braking", &PyState::is_braking)
      .def_readwrite("is_from_file", &PyState::is_from_file);
  py::class_<PyStepper> stepper(module, "Stepper");
  bind_batches(module, stepper);
  stepper.def(py::init<std::shared_ptr<Model>>())
      .def("step", &step)
      .def("step_under", &step_under)
      .def("complete",
           [](PyStepper& self, PyState& state) {
             const Claim workspace(self), own(state);
             self.complete(state);
           })
      .def("demand", &demand)
      .def("loop_errors", &loop_errors)
      .def("cast", &cast)
      .def("gaps", &gaps)
      .def("attempt",
           [](PyStepper& self) {
             const Claim workspace(self);
             return py::array_t<double>(self.attempt().size(), self.attempt().data());
           })
      .def("contact_points", [](PyStepper& self) {
        const Claim workspace(self);
        py::array_t<double> rows({py::ssize_t(self.contact_points().size()), py::ssize_t(7)});
        double* row = rows.mutable_data();
        for (const ContactPoint& each : self.contact_points())
          put(each.point, row), put(each.normal, row + 3), row[6] = each.gap, row += 7;
        return rows;
      });
}
