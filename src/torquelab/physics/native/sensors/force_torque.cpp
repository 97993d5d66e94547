#include "sensors/force_torque.hpp"

#include "dynamics/fluid.hpp"

namespace torquelab {

void ForceSensors::write(const Problem& problem, const std::vector<Push>& pushes, State& next) {
  if (model_.force_sensors.empty()) return;
  loads_.assign(model_.force_sensors.size(), Vec6{});
  for (const Patch& patch : problem.patches) {
    const PairMemory& pair = next.warm.pairs[patch.pair];
    add_load(model_.geoms[pair.first].frame, 1 / model_.step, patch.wrench);
    add_load(model_.geoms[pair.second].frame, -1 / model_.step, patch.wrench);
  }
  for (const Push& push : pushes) add_load(push.link, 1, trees_[push.tree].wrench_of(push));
  for (const LinkageState& linkage : linkages_.all)
    for (const Coordinate& coordinate : linkage.coordinates)
      for (const auto& [link, wrench] : coordinate.loads)
        add_load(link, coordinate.force + coordinate.impulse / model_.step, wrench);
  moving_ = nullptr;
  double* reading = &next.row[model_.layout.sensor_data.start];
  for (std::size_t i = 0; i < loads_.size(); ++i, reading += 6) {
    const ForceSensor& sensor = model_.force_sensors[i];
    if (moving_ != &trees_[sensor.tree]) find_motion(trees_[sensor.tree]);
    Vec6 wrench = loads_[i];
    for (const DragBox& box : moving_->tree.drag_boxes)
      if (sensor.is_beyond[box.link])
        add_scaled(wrench, 1,
                   drag_on(box, model_.fluid, moving_->pose(box.body), twists_[box.body]));
    add_scaled(wrench, -1, force_on(sensor.own_inertia, sensor.anchor.body));
    for (int body : sensor.bodies) add_scaled(wrench, -1, forces_[body]);
    const auto [axes, origin] = trees_.pose_of(sensor.anchor);
    put(axes.transposed_times(linear(wrench)), reading);
    put(axes.transposed_times(angular(wrench) - cross(origin, linear(wrench))), reading + 3);
  }
}

void ForceSensors::add_load(int link, double scale, const Vec6& wrench) {
  for (std::size_t i = 0; i < loads_.size() && link >= 0; ++i)
    if (model_.force_sensors[i].is_beyond[link]) add_scaled(loads_[i], scale, wrench);
}

void ForceSensors::find_motion(const TreeState& own) {
  const Tree& tree = (moving_ = &own)->tree;
  for (auto* values : {&twists_, &accelerations_, &forces_}) values->resize(tree.bodies.size());
  for (int body = 0; body < int(tree.bodies.size()); ++body) {
    const int parent = tree.bodies[body].parent, last = tree.last_dofs[body];
    const Vec6 carried = parent < 0 ? Vec6{} : twists_[parent];
    Vec6 twist{}, acceleration = parent < 0 ? vec6(-model_.gravity, {}) : accelerations_[parent];
    for (int dof = last + 1 - tree.bodies[body].dof_count(); dof <= last; ++dof) {
      add_scaled(twist, own.v[dof], own.columns[dof]);
      add_scaled(acceleration, (own.next[dof] - own.v[dof]) / model_.step, own.columns[dof]);
    }
    add_scaled(acceleration, 1, cross(carried, twist));
    add_scaled(twist, 1, carried);
    twists_[body] = twist, accelerations_[body] = acceleration;
    forces_[body] = force_on(tree.bodies[body].inertia, body);
  }
}

// That moves an inertia with a body, against gravity: I a + v x* I v (Newton and Euler).
Vec6 ForceSensors::force_on(const Inertia& inertia, int body) const {
  if (body < 0) return momentum_of(inertia, vec6(-model_.gravity, {}));
  const Inertia placed = inertia.at(moving_->pose(body));
  const Vec6 &twist = twists_[body], momentum = momentum_of(placed, twist);
  Vec6 force = momentum_of(placed, accelerations_[body]);
  add_scaled(
      force, 1,
      vec6(cross(angular(twist), linear(momentum)),
           cross(angular(twist), angular(momentum)) + cross(linear(twist), linear(momentum))));
  return force;
}

}  // namespace torquelab
