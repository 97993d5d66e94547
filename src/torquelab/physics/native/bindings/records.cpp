#include "bindings/records.hpp"

#include "geometry/shape.hpp"

namespace torquelab {
namespace {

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

Softness softness_of(py::handle record) {
  const Fields f{record};
  std::optional<Impedance> impedance;
  if (!f["impedance"].is_none()) impedance = records<Impedance>(f["impedance"]).at(0);
  const double time_constant = f["time_constant"].is_none() ? 0 : f.number("time_constant");
  return Softness::of_mjcf(time_constant, f.number("damping_ratio"), impedance);
}

Push push_of(Fields f) {
  return {f.index("tree"),     f.index("body"),     f.index("link"),
          vec3_of(f["point"]), vec3_of(f["force"]), vec3_of(f["torque"])};
}

Inertia inertia_of(Fields f) {
  return {f.number("mass"), vec3_of(f["lever"]), mat3_of(f["inertia"])};
}

Route route_of(py::handle record) {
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

decltype(Linkage::geometry) geometry_of(Fields f) {
  const auto kind = f["kind"].cast<std::string>();
  if (kind == "loop") return Loop{anchor_of(f["first"]), anchor_of(f["second"]), f.index("size")};
  if (kind == "gearing")
    return Gearing{route_of(f["follower"]), route_of(f["leader"]),
                   records<double>(f["polynomial"])};
  if (kind == "swing") return Swing{f.index("tree"), f.index("dof")};
  if (kind == "thruster") return Thruster{anchor_of(f["anchor"]), records<Vec6>(f["wrench"]).at(0)};
  return route_of(f.record);
}

Linkage linkage_of(Fields f) {
  const auto [lower, upper] = f.interval("range");
  const auto [slack_from, slack_to] = f.interval("slack");
  return {geometry_of({f["geometry"]}),
          each(f["softness"], [](Fields spring) { return softness_of(spring.record); }),
          lower,
          upper,
          softness_of(f["stop"]),
          f.number("stiffness"),
          slack_from,
          slack_to,
          f.number("damping"),
          f.number("friction")};
}

Motor motor_of(Fields f) {
  return {f.index("tree"),           f.index("dof"),
          f.index("linkage"),        f.flag("has_length"),
          f.index("q_index"),        f.index("v_index"),
          f.index("ball_axis"),      f.index("delay"),
          f.number("servo_kp"),      f.number("servo_kd"),
          f.index("actuator_count"), f.interval("total"),
          f.flag("counts_lift"),     f.number("efficiency"),
          f.number("constant"),      f.number("brake")};
}

Actuator actuator_of(Fields f) {
  return {f.number("push_share"),
          f.number("pull_share"),
          f.number("kp_share"),
          f.number("kd_share"),
          f.interval("feedforward_range"),
          f.interval("position_range"),
          f.interval("velocity_range"),
          f.flag("has_velocity_input"),
          f.flag("integrates"),
          f.number("setpoint_retained"),
          f.number("slew"),
          f.interval("setpoint_range"),
          f.number("ki"),
          f.number("most_integral"),
          f.number("stall_effort"),
          f.number("back_emf"),
          f.number("retained"),
          f.interval("demand_range"),
          f.interval("activation_range"),
          f.interval("force_range"),
          f.number("offset"),
          f.number("stiffness"),
          f.number("damping"),
          f.number("start_setpoint"),
          f.number("start_activation"),
          f.number("start_integral"),
          f.number("idle_position")};
}

SharedBound shared_bound_of(Fields bound) {
  const auto term = [](Fields f) {
    return SharedBound::Term{f.index("actuator"), f.number("weight")};
  };
  return {bound.interval("range"), each(bound["terms"], term), bound.index("tree"),
          bound.index("dof"), bound.flag("counts_lift")};
}

TreeParts tree_of(Fields tree) {
  const auto body = [](Fields f) {
    return Body{f.index("parent"), Body::Joint(f.index("joint")), vec3_of(f["axis"]),
                pose_of(f["placement"]), inertia_of({f["inertia"]})};
  };
  const auto dof = [](Fields f) {
    return Dof{f.number("armature"),  f.number("damping"),         f.number("friction"),
               f.number("stiffness"), f.number("spring_position"), f.index("leader"),
               f.number("scale")};
  };
  const auto limit = [](Fields f) {
    return JointLimit{f.index("dof"), f.number("lower"), f.number("upper"),
                      softness_of(f["softness"])};
  };
  const auto box = [](Fields f) {
    return DragBox{f.index("body"), f.index("link"), pose_of(f["placement"]), vec3_of(f["sides"])};
  };
  return {each(tree["bodies"], body),      each(tree["dofs"], dof),
          each(tree["limits"], limit),     each(tree["pushes"], push_of),
          each(tree["drag_boxes"], box),   tree.flag("is_robot"),
          tree.index("linked_motor_count")};
}

MjcfContact mjcf_contact_of(py::handle record) {
  const Fields f{record};
  return {f.index("condim"), f.number("margin"), f["friction"].cast<Friction>(),
          f["solref"].cast<std::array<double, 2>>(), f["solimp"].cast<std::array<double, 5>>()};
}

Material material_of(Fields f) {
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
    material.mjcf = {f.index("file"),     g.index("number"),
                     g.index("body"),     f.index("copy"),
                     g.index("weld"),     g.index("weld_parent"),
                     g.index("contype"),  g.index("conaffinity"),
                     g.index("priority"), mjcf_contact_of(g["contact"])};
  }
  return material;
}

MjcfFile mjcf_file_of(Fields f) {
  MjcfFile file{{},
                f["excludes"].cast<std::set<Couple>>(),
                f.flag("spares_parents"),
                MjcfFile::Mix(f.index("friction_mix")),
                f["pyramid_impratio"].cast<std::optional<double>>()};
  for (const auto& [geoms, contact] : py::dict(f["pairs"]))
    file.pairs[geoms.cast<Couple>()] = mjcf_contact_of(contact);
  return file;
}

Geom geom_of(Fields f) {
  std::optional<Vec6> belt;
  std::optional<Grain> grain;
  if (!f["belt"].is_none()) belt = records<Vec6>(f["belt"]).at(0);
  if (const py::object given = f["grain"]; !given.is_none()) {
    const Fields g{given};
    grain = Grain{anchor_of(g["frame"]), g.number("along"), g.number("across")};
  }

  return {f["shape"].cast<std::shared_ptr<Shape>>(),
          f.index("tree"),
          f.index("body"),
          pose_of(f["placement"]),
          f.number("margin"),
          f.index("robot"),
          f.index("link"),
          f.index("frame"),
          belt,
          grain};
}

ForceSensor force_sensor_of(Fields f) {
  return {f.index("tree"), anchor_of(f["anchor"]), records<char, char>(f["is_beyond"]),
          inertia_of({f["own_inertia"]}), records<int, int>(f["bodies"])};
}

TouchSensor touch_sensor_of(Fields f) {
  return {records<int, int>(f["geoms"]), anchor_of(f["anchor"]),
          f["zone"].cast<std::shared_ptr<Shape>>()};
}

}  // namespace

Anchor anchor_of(py::handle record) {
  const Fields f{record};
  return {f.index("tree"), f.index("body"), f.index("link"), pose_of(f["placement"])};
}

RaySensor ray_sensor_of(py::handle record) {
  const Fields f{record};
  return {{f.index("robot"), anchor_of(f["anchor"]), f.number("reach"), f.flag("is_level")},
          records<Ray>(f["rays"])};
}

Holds holds_of(py::handle record) {
  const Fields whole{record};
  const auto grip = [](Fields f) { return Grip{anchor_of(f["link"]), anchor_of(f["object"])}; };
  const auto suction = [](Fields f) { return Suction{f.index("link"), f.number("force")}; };
  return {each(whole["grips"], grip), each(whole["suctions"], suction),
          whole["open_loops"].cast<std::vector<int>>()};
}

std::vector<Push> pushes_of(py::handle items) { return each(items, push_of); }

std::shared_ptr<Model> make_model(py::handle record) {
  const Fields whole{record};
  const py::object medium = whole["fluid"];
  const Fields fluid{medium};
  const auto anchor = [](Fields f) { return anchor_of(f.record); };
  const auto imu = [](Fields f) {
    return InertialUnit{anchor_of(f["gyro"]), anchor_of(f["accelerometer"])};
  };
  ModelParts parts{whole.number("step"),
                   vec3_of(whole["gravity"]),
                   {fluid.number("density"), fluid.number("viscosity"), vec3_of(fluid["wind"])},
                   Integrator(whole.index("integrator")),
                   whole.flag("implicit_servos"),
                   whole.index("iterations"),
                   whole.number("tolerance"),
                   each(whole["geoms"], geom_of),
                   {each(whole["materials"], material_of), each(whole["files"], mjcf_file_of),
                    whole["apart"].cast<std::set<Couple>>()},
                   each(whole["motors"], motor_of),
                   each(whole["actuators"], actuator_of),
                   each(whole["shared_bounds"], shared_bound_of),
                   each(whole["linkages"], linkage_of),
                   each(whole["links"], anchor),
                   each(whole["force_sensors"], force_sensor_of),
                   each(whole["touch_sensors"], touch_sensor_of),
                   each(whole["imus"], imu)};
  return std::make_shared<Model>(std::move(parts), each(whole["trees"], tree_of));
}

std::shared_ptr<Shape> make_primitive(int kind, py::handle size) {
  return std::make_shared<Shape>(Shape::primitive(Shape::Kind(kind), vec3_of(size)));
}

std::shared_ptr<Shape> make_hull(py::handle vertices, py::handle triangles, py::handle axle,
                                 py::handle true_vertices, py::handle true_triangles) {
  auto shape = std::make_shared<Shape>(
      Shape::convex_hull(records<Vec3>(vertices), records<Corners, int>(triangles)));
  if (!axle.is_none()) shape->radius += shape->axle.emplace(records<Axle>(axle).at(0)).sagitta;
  if (!true_vertices.is_none())
    shape->mesh = std::make_shared<LazyMesh>(records<Vec3>(true_vertices),
                                             records<Corners, int>(true_triangles));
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

}  // namespace torquelab
