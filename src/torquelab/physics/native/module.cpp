// Python's view of Model, State and Stepper. physics/model.py makes the records that it reads.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "stepper.hpp"

namespace py = pybind11;
using namespace torquelab;

namespace {

template <class Number>
using Array = py::array_t<Number, py::array::c_style | py::array::forcecast>;

// A copy of an array's numbers, as consecutive records.
template <class Record, class Number = double>
std::vector<Record> records(py::handle values) {
  const Array<Number> array = py::reinterpret_borrow<py::object>(values);
  const auto* first = reinterpret_cast<const Record*>(array.data());
  return {first, first + array.nbytes() / sizeof(Record)};
}

Vec3 vec3_of(py::handle values) { return records<Vec3>(values).at(0); }
Mat3 mat3_of(py::handle rows) { return records<Mat3>(rows).at(0).transposed(); }
Pose pose_of(py::handle se3) {
  return {mat3_of(se3.attr("rotation")), vec3_of(se3.attr("translation"))};
}

// Reads the fields of one of the records in physics/model.py.
struct Fields {
  py::handle record;

  py::object operator[](const char* name) const { return record.attr(name); }
  double number(const char* name) const { return record.attr(name).cast<double>(); }
  int index(const char* name) const { return record.attr(name).cast<int>(); }
};

template <class Read>
auto each(py::handle items, Read read) {
  std::vector<decltype(read(Fields{}))> converted;
  for (py::handle item : items) converted.push_back(read(Fields{item}));
  return converted;
}

Recovery recovery_of(py::handle record, double step) {
  const Fields f{record};
  std::optional<Impedance> impedance;
  if (!f["impedance"].is_none()) impedance = records<Impedance>(f["impedance"]).at(0);
  return {f.number("time_constant"), f.number("damping_ratio"), impedance, step};
}

Push push_of(Fields f) {
  return {f.index("tree"), f.index("body"), vec3_of(f["point"]), vec3_of(f["force"]),
          vec3_of(f["torque"])};
}

std::shared_ptr<Tree> tree_of(Fields tree, const Model& model) {
  const auto body = [](Fields f) {
    return Body{f.index("parent"),
                Body::Joint(f.index("joint")),
                vec3_of(f["axis"]),
                pose_of(f["placement"]),
                {f["inertia"].attr("mass").cast<double>(), vec3_of(f["inertia"].attr("lever")),
                 mat3_of(f["inertia"].attr("inertia"))}};
  };
  const auto dof = [](Fields f) {
    return Dof{f.number("armature"),  f.number("damping"),         f.number("friction"),
               f.number("stiffness"), f.number("spring_position"), f.index("leader"),
               f.number("scale")};
  };
  const auto range = [&](Fields f) {
    return Range{f.index("dof"), f.number("lower"), f.number("upper"),
                 recovery_of(f["recovery"], model.step)};
  };
  return std::make_shared<Tree>(each(tree["bodies"], body), each(tree["dofs"], dof),
                                each(tree["ranges"], range), each(tree["pushes"], push_of),
                                model.gravity, model.step, model.integrator);
}

std::shared_ptr<Model> make_model(double step, py::handle gravity, int integrator, int iterations,
                                  double tolerance, py::handle trees, py::handle geoms,
                                  py::handle motors, py::handle links, py::object surface_between) {
  auto model = std::make_shared<Model>();
  model->step = step, model->gravity = vec3_of(gravity), model->integrator = Integrator(integrator);
  model->most_iterations = iterations, model->tolerance = tolerance;
  for (py::handle tree : trees) model->add(tree_of({tree}, *model));
  model->geoms = each(geoms, [](Fields f) {
    return Geom{f["shape"].cast<std::shared_ptr<Shape>>(),
                f.index("tree"),
                f.index("body"),
                pose_of(f["placement"]),
                f.number("margin"),
                f["is_robot"].cast<bool>(),
                f.index("link")};
  });
  model->has_scenery = std::any_of(model->geoms.begin(), model->geoms.end(),
                                   [](const Geom& geom) { return !geom.is_robot; });
  model->motors = each(motors, [](Fields f) {
    return Motor{f.index("dof"),       f.number("lower"),    f.number("upper"),
                 f.number("retained"), f.number("servo_kp"), f.number("servo_kd"),
                 f.number("brake")};
  });
  model->links = each(links, [](Fields f) { return Link{f.index("body"), vec3_of(f["origin"])}; });
  model->surface_between = [ask = std::move(surface_between), step](
                               int first, int second) -> std::optional<Surface> {
    py::gil_scoped_acquire gil;
    const py::object answer = ask(first, second);
    if (answer.is_none()) return {};
    const Fields f{answer};
    return Surface{
        f.index("friction_axes"),        f.number("friction"), f.number("torsional_friction"),
        f.number("rolling_friction"),    f.number("margin"),   f["uses_hulls"].cast<bool>(),
        recovery_of(f["recovery"], step)};
  };
  return model;
}

std::shared_ptr<Shape> make_hull(py::handle vertices, py::handle triangles, py::handle axle,
                                 py::handle true_vertices, py::handle true_triangles,
                                 double tolerance) {
  auto shape = std::make_shared<Shape>(
      Shape::convex_hull(records<Vec3>(vertices), records<Corners, int>(triangles)));
  if (!axle.is_none()) shape->axle = records<Axle>(axle).at(0);
  if (!true_vertices.is_none())
    shape->mesh = std::make_shared<TriangleMesh>(records<Vec3>(true_vertices),
                                                 records<Corners, int>(true_triangles), tolerance);
  return shape;
}

std::shared_ptr<Shape> make_heightfield(const Array<double>& heights, double size_x,
                                        double size_y) {
  auto shape = std::make_shared<Shape>(Shape::primitive(Shape::heightfield, {}));
  const int rows = heights.shape(0), columns = heights.shape(1);
  shape->field = {records<double>(heights),
                  rows,
                  columns,
                  size_x / (columns - 1),
                  size_y / (rows - 1),
                  *std::max_element(heights.data(), heights.data() + heights.size())};
  return shape;
}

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
                   py::handle position, py::handle velocity) {
  const Model& model = *stepper.model;
  if (int(state.row.size()) != model.width() || effort.is_none())
    throw py::value_error("expected this model's state, and an effort");
  return {by_motor(effort, model), by_motor(position, model), by_motor(velocity, model)};
}

py::bytes step(Stepper& stepper, State& state, py::handle effort, py::handle position,
               py::handle velocity, int count) {
  const Command command = command_of(stepper, state, effort, position, velocity);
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

Array<double> demand(const Stepper& stepper, const State& state, py::handle effort,
                     py::handle position, py::handle velocity) {
  Array<double> found(stepper.model->motors.size());
  find_demand(*stepper.model, state.row.data(),
              command_of(stepper, state, effort, position, velocity), found.mutable_data());
  return found;
}

py::list gaps(Stepper& stepper, const State& state, double reach, bool within_robot) {
  py::list found;
  for (const auto& [first, second, distance] : stepper.gaps(state, reach, within_robot))
    found.append(py::make_tuple(first, second, distance));
  return found;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("built_for") =
      py::dict(py::arg("pinocchio") = pinocchio_version(), py::arg("coal") = coal_version());
  py::class_<Shape, std::shared_ptr<Shape>>(module, "Shape")
      .def_static("primitive",
                  [](int kind, py::handle size) {
                    return Shape::primitive(Shape::Kind(kind), vec3_of(size));
                  })
      .def_static("hull", &make_hull)
      .def_static("heightfield", &make_heightfield);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model").def(py::init(&make_model));
  py::class_<State>(module, "State")
      .def(py::init<const Model&>())
      .def("assign",
           [](State& self, const State& other) {
             if (self.row.size() != other.row.size())
               throw py::value_error("expected a state of the same model");
             self = other;  // the row keeps its memory, which Python may be viewing
           })
      .def_property_readonly("row",
                             [](py::object self) {
                               Vector& row = self.cast<State&>().row;
                               return py::array_t<double>(row.size(), row.data(), self);
                             })
      .def("set_pushes",
           [](State& self, py::handle pushes) { self.pushes = each(pushes, push_of); })
      .def_readwrite("is_braking", &State::is_braking);
  py::class_<Stepper>(module, "Stepper")
      .def(py::init<std::shared_ptr<Model>>())
      .def("step", &step)
      .def("demand", &demand)
      .def("gaps", &gaps)
      .def("attempt",
           [](const Stepper& self) {
             return py::array_t<double>(self.attempt().size(), self.attempt().data());
           })
      .def("touches", [](const Stepper& self) {
        return py::array_t<double>({py::ssize_t(self.touches().size()), py::ssize_t(7)},
                                   reinterpret_cast<const double*>(self.touches().data()));
      });
}
