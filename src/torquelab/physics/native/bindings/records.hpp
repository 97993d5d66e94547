// Reads the records that the Python beside native/ makes, into a Model.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "model/model.hpp"

namespace torquelab {

namespace py = pybind11;

template <class Number>
using Array = py::array_t<Number, py::array::c_style | py::array::forcecast>;

// A copy of an array's numbers, as consecutive records.
template <class Record, class Number = double>
std::vector<Record> records(py::handle values) {
  const Array<Number> array = py::reinterpret_borrow<py::object>(values);
  const auto* first = reinterpret_cast<const Record*>(array.data());
  return {first, first + array.nbytes() / sizeof(Record)};
}

inline Vec3 vec3_of(py::handle values) { return records<Vec3>(values).at(0); }
inline Mat3 mat3_of(py::handle rows) { return records<Mat3>(rows).at(0).transposed(); }
inline Pose pose_of(py::handle se3) {
  return {mat3_of(se3.attr("rotation")), vec3_of(se3.attr("translation"))};
}

// Reads the fields of a record.
struct Fields {
  py::handle record;

  py::object operator[](const char* name) const { return record.attr(name); }
  double number(const char* name) const { return record.attr(name).cast<double>(); }
  int index(const char* name) const { return record.attr(name).cast<int>(); }
  bool flag(const char* name) const { return record.attr(name).cast<bool>(); }
  Interval interval(const char* name) const { return records<Interval>(record.attr(name)).at(0); }
};

template <class Read>
auto each(py::handle items, Read read) {
  std::vector<decltype(read(Fields{}))> converted;
  for (py::handle item : items) converted.push_back(read(Fields{item}));
  return converted;
}

inline SpringDamper recovery_of(py::handle record, double step) {
  const Fields f{record};
  std::optional<Impedance> impedance;
  if (!f["impedance"].is_none()) impedance = records<Impedance>(f["impedance"]).at(0);
  const double time_constant = f["time_constant"].is_none() ? 0 : f.number("time_constant");
  return {Softness::of_mjcf(time_constant, f.number("damping_ratio"), impedance), step};
}

inline Push push_of(Fields f) {
  return {f.index("tree"),     f.index("body"),     f.index("link"),
          vec3_of(f["point"]), vec3_of(f["force"]), vec3_of(f["torque"])};
}

inline Inertia inertia_of(Fields f) {
  return {f.number("mass"), vec3_of(f["lever"]), mat3_of(f["inertia"])};
}

inline Anchor anchor_of(py::handle record) {
  const Fields f{record};
  return {f.index("tree"), f.index("body"), f.index("link"), pose_of(f["placement"])};
}

inline Route route_of(py::handle record) {
  const auto joint = [](Fields f) {
    return Route::Joint{f.index("tree"), f.index("dof"), f.number("coefficient")};
  };
  const auto waypoint = [](Fields f) {
    return Route::Waypoint{
        Route::Waypoint::Kind(f.index("kind")), anchor_of(f["anchor"]), f.number("size"),
        f["side"].is_none() ? std::nullopt : std::optional(anchor_of(f["side"]))};
  };
  const Fields f{record};
  return {f.number("offset"), each(f["joints"], joint), each(f["path"], waypoint)};
}

inline decltype(Linkage::geometry) geometry_of(Fields f) {
  const auto kind = f["kind"].cast<std::string>();
  if (kind == "loop") return Loop{anchor_of(f["first"]), anchor_of(f["second"]), f.index("size")};
  if (kind == "gearing")
    return Gearing{route_of(f["follower"]), route_of(f["leader"]),
                   records<double>(f["polynomial"])};
  if (kind == "swing") return Swing{f.index("tree"), f.index("dof")};
  if (kind == "thruster") return Thruster{anchor_of(f["anchor"]), records<Vec6>(f["wrench"]).at(0)};
  return route_of(f.record);
}

inline Linkage linkage_of(Fields f, double step) {
  const auto [lower, upper] = f.interval("range");
  const auto [slack_from, slack_to] = f.interval("slack");
  return {geometry_of({f["geometry"]}),
          each(f["softness"], [&](Fields spring) { return recovery_of(spring.record, step); }),
          lower,
          upper,
          recovery_of(f["stop"], step),
          f.number("stiffness"),
          slack_from,
          slack_to,
          f.number("damping"),
          f.number("friction")};
}

inline Motor motor_of(Fields f, Model& model) {
  const int delay = f.index("delay"), first_order = model.order_count;
  model.order_count += delay > 0 ? delay + 1 : 0;
  return {f.index("dof"),
          f.index("linkage"),
          f.flag("has_length"),
          f.index("q_index"),
          model.nq + f.index("v_index"),
          f.index("ball_axis"),
          delay,
          first_order,
          f.number("servo_kp"),
          f.number("servo_kd"),
          f.number("setpoint_retained"),
          f.number("retained"),
          f.number("stall"),
          f.number("back_emf"),
          f.interval("demand"),
          f.interval("activation"),
          f.interval("effort"),
          f.interval("shared"),
          f.number("efficiency"),
          f.number("brake")};
}

inline std::shared_ptr<Tree> tree_of(Fields tree, const Model& model) {
  const auto body = [](Fields f) {
    return Body{f.index("parent"), Body::Joint(f.index("joint")), vec3_of(f["axis"]),
                pose_of(f["placement"]), inertia_of({f["inertia"]})};
  };
  const auto dof = [](Fields f) {
    return Dof{f.number("armature"),  f.number("damping"),         f.number("friction"),
               f.number("stiffness"), f.number("spring_position"), f.index("leader"),
               f.number("scale")};
  };
  const auto range = [&](Fields f) {
    return JointLimit{f.index("dof"), f.number("lower"), f.number("upper"),
                      recovery_of(f["recovery"], model.step)};
  };
  const auto box = [](Fields f) {
    return DragBox{f.index("body"), f.index("link"), pose_of(f["placement"]), vec3_of(f["sides"])};
  };
  return std::make_shared<Tree>(each(tree["bodies"], body), each(tree["dofs"], dof),
                                each(tree["ranges"], range), each(tree["pushes"], push_of),
                                each(tree["drag_boxes"], box), model.gravity, model.step,
                                model.integrator, model.trees.empty());
}

inline MjcfContact mjcf_contact_of(py::handle record) {
  const Fields f{record};
  return {f.index("condim"), f.number("margin"), f["friction"].cast<Friction>(),
          f["solref"].cast<std::array<double, 2>>(), f["solimp"].cast<std::array<double, 5>>()};
}

inline Material material_of(Fields f) {
  const py::object surface = f["stated"];
  const auto stated = [&](const char* name) {
    return surface.attr(name).cast<std::optional<double>>().value_or(NAN);
  };
  Material material{f.index("entity"),
                    f.index("link"),
                    f.flag("meets_own_entity"),
                    f.number("inverse_mass"),
                    {stated("condim"),
                     {stated("friction"), stated("torsional_friction"), stated("rolling_friction")},
                     stated("time_constant"),
                     stated("damping_ratio")}};
  if (const py::object geom = f["mjcf"]; !geom.is_none()) {
    const Fields g{geom};
    material.mjcf = {f.index("file"),        g.index("number"),      g.index("body"),
                     g.index("weld"),        g.index("weld_parent"), g.index("contype"),
                     g.index("conaffinity"), g.index("priority"),    mjcf_contact_of(g["contact"])};
  }
  return material;
}

inline MjcfFile mjcf_file_of(Fields f) {
  MjcfFile file{{},
                f["excludes"].cast<std::set<Couple>>(),
                f.flag("spares_parents"),
                MjcfFile::Mix(f.index("friction_mix")),
                f["pyramid_impratio"].cast<std::optional<double>>()};
  for (const auto& [geoms, contact] : py::dict(f["pairs"]))
    file.pairs[geoms.cast<Couple>()] = mjcf_contact_of(contact);
  return file;
}

inline std::shared_ptr<Model> make_model(py::handle record) {
  const Fields whole{record};
  const py::object medium = whole["fluid"];
  const Fields fluid{medium};
  auto model = std::make_shared<Model>();
  const double step = model->step = whole.number("step");
  model->gravity = vec3_of(whole["gravity"]);
  model->fluid = {fluid.number("density"), fluid.number("viscosity"), vec3_of(fluid["wind"])};
  model->integrator = Integrator(whole.index("integrator"));
  model->has_implicit_servos = whole.flag("implicit_servos");
  model->most_iterations = whole.index("iterations"), model->tolerance = whole.number("tolerance");
  model->linked_motor_count = whole.index("linked_motor_count");
  for (py::handle tree : whole["trees"]) model->add(tree_of({tree}, *model));
  model->geoms = each(whole["geoms"], [](Fields f) {
    return Geom{f["shape"].cast<std::shared_ptr<Shape>>(),
                f.index("tree"),
                f.index("body"),
                pose_of(f["placement"]),
                f.number("margin"),
                f.flag("is_robot"),
                f.index("link"),
                f.index("frame")};
  });
  model->has_scenery = std::any_of(model->geoms.begin(), model->geoms.end(),
                                   [](const Geom& geom) { return !geom.is_robot; });
  model->motors = each(whole["motors"], [&](Fields f) { return motor_of(f, *model); });
  model->linkages = each(whole["linkages"], [&](Fields f) { return linkage_of(f, step); });
  model->force_sensors = each(whole["force_sensors"], [](Fields f) {
    return ForceSensor{anchor_of(f["anchor"]), records<char, char>(f["is_beyond"]),
                       inertia_of({f["own_inertia"]}), records<int, int>(f["bodies"])};
  });
  model->touch_sensors = each(whole["touch_sensors"], [](Fields f) {
    return TouchSensor{records<int, int>(f["geoms"]), anchor_of(f["anchor"]),
                       f["zone"].cast<std::shared_ptr<Shape>>()};
  });
  model->links = each(whole["links"], [](Fields f) {
    return Link{f.index("body"), pose_of(f["placement"])};
  });
  if (!whole["imu"].is_none()) model->imu_anchor = anchor_of(whole["imu"]);
  model->surfaces = {each(whole["materials"], material_of), each(whole["files"], mjcf_file_of),
                     whole["apart"].cast<std::set<Couple>>()};
  model->lay_out();
  return model;
}

inline std::shared_ptr<Shape> make_hull(py::handle vertices, py::handle triangles, py::handle axle,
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

inline std::shared_ptr<Shape> make_heightfield(const Array<double>& heights, double size_x,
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

}  // namespace torquelab
