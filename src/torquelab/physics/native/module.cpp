// Python's view of Constraints and Stepper.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "stepper.hpp"

namespace py = pybind11;
using namespace torquelab;

namespace {

// The memory of an array of `count` doubles in column-major order. It lasts as long as the array,
// so the array is never converted or copied.
double* doubles(py::handle object, Py_ssize_t count) {
  using Doubles = py::array_t<double, py::array::f_style>;
  if (!Doubles::check_(object) || py::reinterpret_borrow<Doubles>(object).size() != count)
    throw py::value_error("expected an array of " + std::to_string(count) + " doubles");
  return const_cast<double*>(py::reinterpret_borrow<Doubles>(object).data());
}

Constraints* make_constraints(std::vector<int> parents, py::handle jacobian, Vector armature,
                              std::vector<int> leaders, Vector scales, double total_mass,
                              double step, int iterations, double tolerance) {
  const Py_ssize_t size = parents.size();
  return new Constraints(parents, reinterpret_cast<const Vec6*>(doubles(jacobian, 6 * size)),
                         armature, {leaders, scales}, total_mass, step, iterations, tolerance);
}

void add_body(Constraints& self, int dof, py::handle rotation, py::handle position, double mass,
              py::handle centre, py::handle about_centre) {
  self.bodies.add({dof,
                   {doubles(rotation, 9), doubles(position, 3)},
                   {mass, vec3(doubles(centre, 3)), mat3(doubles(about_centre, 9))}});
}

void add_range(Constraints& self, int dof, int slot, double lower, double upper,
               double time_constant, double damping_ratio) {
  self.ranges.push_back({dof, slot, lower, upper, {time_constant, damping_ratio, self.step}});
}

void set_plane(Constraints& self, py::handle rotation, py::handle position) {
  self.ground_pose = {mat3(doubles(rotation, 9)), vec3(doubles(position, 3))};
}

void set_heights(Constraints& self, py::handle heights, int rows, int columns, double size_x,
                 double size_y) {
  const double* first = doubles(heights, rows * columns);
  self.ground = Ground({first, first + rows * columns}, rows, columns, size_x, size_y);
}

void add_patch(Constraints& self, py::handle rotation, py::handle position, int dof, int link,
               py::handle link_origin, const std::vector<std::array<double, 3>>& points,
               double radius, py::handle extent, int friction_axes, std::array<double, 3> friction,
               double time_constant, double damping_ratio) {
  const auto [sliding, torsional, rolling] = friction;
  Patch patch{{doubles(rotation, 9), doubles(position, 3)},
              dof,
              link,
              vec3(doubles(link_origin, 3)),
              {},
              radius,
              {},
              {friction_axes,
               sliding,
               torsional / sliding,
               rolling / sliding,
               {time_constant, damping_ratio, self.step}}};
  for (const auto& point : points) patch.points.push_back(vec3(point.data()));
  if (!extent.is_none()) patch.extent = mat3(doubles(extent, 9));
  self.add(std::move(patch));
}

// The parts follow each other in one row, so their sizes follow from the constraints and motors.
State state(py::tuple parts, const Constraints& constraints, Py_ssize_t balls, Py_ssize_t motors) {
  const Py_ssize_t size = constraints.size();
  return {doubles(parts[0], size + balls), doubles(parts[1], size),
          doubles(parts[2], size),         doubles(parts[3], motors),
          doubles(parts[4], motors),       doubles(parts[5], constraints.report_size())};
}

Stepper* make_stepper(Constraints& constraints, py::tuple now, py::tuple next, py::handle force,
                      const std::vector<std::tuple<int, double, double, double>>& motor_fields,
                      Vector damping, std::vector<int> slots, std::vector<int> balls) {
  std::vector<Motor> motors;
  for (const auto& [dof, lower, upper, retained] : motor_fields)
    motors.push_back({dof, lower, upper, retained});
  return new Stepper(constraints, state(now, constraints, balls.size(), motors.size()),
                     state(next, constraints, balls.size(), motors.size()),
                     doubles(force, constraints.size()), motors, damping, slots, balls);
}

void actuate(Stepper& self, py::handle demand) {
  self.actuate(doubles(demand, self.motor_count()));
}

bool integrate(Stepper& self, py::handle acceleration) {
  return self.integrate(doubles(acceleration, self.size()));
}

py::object accept_if_slower(Stepper& self, double speed) {
  if (!(self.next_speed() < speed)) return py::none();
  const auto [start, end] = self.accept();
  return py::bytes(reinterpret_cast<const char*>(start), sizeof(double) * (end - start));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::class_<Constraints>(module, "Constraints")
      .def(py::init(&make_constraints))
      .def_readwrite("dry_friction", &Constraints::dry_friction)
      .def("add_body", &add_body)
      .def("add_range", &add_range)
      .def("set_plane", &set_plane)
      .def("set_heights", &set_heights)
      .def("add_patch", &add_patch)
      .def("gaps", &Constraints::gaps)
      .def("forget", &Constraints::forget);
  py::class_<Stepper>(module, "Stepper")
      .def(py::init(&make_stepper))
      .def("actuate", &actuate)
      .def("integrate", &integrate)
      .def("accept_if_slower", &accept_if_slower);
}
