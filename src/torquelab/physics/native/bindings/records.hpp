// Reads the records that the Python beside native/ makes.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "model/holds.hpp"
#include "model/model.hpp"
#include "sensors/ray_sensor.hpp"

namespace torquelab {

namespace py = pybind11;

template <class Number>
using Array = py::array_t<Number, py::array::c_style | py::array::forcecast>;

std::shared_ptr<Model> make_model(py::handle record);
Anchor anchor_of(py::handle record);
RaySensor ray_sensor_of(py::handle record);
Holds holds_of(py::handle record);
std::vector<Push> pushes_of(py::handle records);

std::shared_ptr<Shape> make_primitive(int kind, py::handle size);
// The last three may be None.
std::shared_ptr<Shape> make_hull(py::handle vertices, py::handle triangles, py::handle axle,
                                 py::handle true_vertices, py::handle true_triangles);
std::shared_ptr<Shape> make_heightfield(const Array<double>& heights, double size_x, double size_y);

}  // namespace torquelab
