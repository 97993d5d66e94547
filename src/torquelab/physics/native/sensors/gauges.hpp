// The forces that only the step knows, as force-torque and touch sensors would feel them.
#pragma once

#include "dynamics/ties.hpp"
#include "geometry/rays.hpp"

namespace torquelab {

class Gauges {
 public:
  Gauges(const Model& model, const TreeState& robot)
      : model_(model),
        robot_(robot),
        twists_(robot.tree.bodies.size()),
        accelerations_(twists_),
        forces_(twists_) {}

  bool are_needed() const { return model_.layout.gauges.start < model_.layout.work.start; }

  void start(double* row) {
    readings_ = row + model_.layout.gauges.start;
    std::fill(readings_, row + model_.layout.work.start, 0.0);
    loads_.assign(model_.force_sensors.size(), Vec6{});
  }

  void add(const Island& island, const Manifold& manifold, const PairMemory& pair) {
    for (auto [geom, sign] : {std::pair(pair.first, 1.0), {pair.second, -1.0}}) {
      add_load(model_.geoms[geom].frame, sign / model_.step, manifold.wrench);
      double* reading = readings_ + 6 * loads_.size();
      for (const TouchSensor& sensor : model_.touch_sensors) {
        if (std::binary_search(sensor.geoms.begin(), sensor.geoms.end(), geom))
          for (int i = manifold.first_contact; i < manifold.end_contact; ++i)
            if (const Contact& contact = island.contacts[i];
                contact.push.impulse > 0 && feels(sensor, contact, sign))
              *reading += contact.push.impulse / model_.step;
        ++reading;
      }
    }
  }

  // What lies beyond a sensor exerts on it all that it is given, less what its motion takes. The
  // robot is still placed at the start of the step, and has its `next` velocity.
  void finish(const std::vector<Push>& pushes, const Linkages& ties) {
    if (loads_.empty()) return;
    find_motion();
    for (const Push& push : pushes)
      if (push.tree == 0) add_load(push.link, 1, robot_.wrench_of(push));
    for (const DragBox& box : robot_.tree.drag_boxes)
      add_load(box.link, 1, box.wrench(model_.fluid, robot_.pose(box.body), twists_[box.body]));
    for (const LinkageState& tie : ties.all)
      for (const Coordinate& coordinate : tie.coordinates)
        for (const auto& [link, wrench] : coordinate.loads)
          add_load(link, coordinate.force + coordinate.impulse / model_.step, wrench);
    for (std::size_t i = 0; i < loads_.size(); ++i) {
      const ForceSensor& sensor = model_.force_sensors[i];
      Vec6 wrench = loads_[i];
      add_scaled(wrench, -1, force_on(sensor.own_inertia, sensor.anchor.body));
      for (int body : sensor.bodies) add_scaled(wrench, -1, forces_[body]);
      const auto [axes, origin] = pose(sensor.anchor.body) * sensor.anchor.placement;
      put(axes.transposed_times(linear(wrench)), readings_ + 6 * i);
      put(axes.transposed_times(angular(wrench) - cross(origin, linear(wrench))),
          readings_ + 6 * i + 3);
    }
  }

 private:
  Pose pose(int body) const { return body < 0 ? Pose{} : robot_.pose(body); }

  void add_load(int link, double scale, const Vec6& wrench) {
    for (std::size_t i = 0; i < loads_.size() && link >= 0; ++i)
      if (model_.force_sensors[i].is_beyond[link]) add_scaled(loads_[i], scale, wrench);
  }

  // As in MJCF, a contact counts if it is in the zone, or the zone lies outwards from it.
  bool feels(const TouchSensor& sensor, const Contact& contact, double sign) {
    if (!sensor.zone) return true;
    const Ray ray{contact.point, -sign * linear(contact.normal)};
    const Pose zone = pose(sensor.anchor.body) * sensor.anchor.placement;
    return rays_.distance(ray.seen_from(zone), *sensor.zone, INFINITY) < INFINITY;
  }

  void find_motion() {
    const Tree& tree = robot_.tree;
    for (int body = 0; body < int(tree.bodies.size()); ++body) {
      const int parent = tree.bodies[body].parent, last = tree.last_dofs[body];
      const Vec6 carried = parent < 0 ? Vec6{} : twists_[parent];
      Vec6 own{}, acceleration = parent < 0 ? vec6(-model_.gravity, {}) : accelerations_[parent];
      for (int dof = last + 1 - tree.bodies[body].dof_count(); dof <= last; ++dof) {
        add_scaled(own, robot_.v[dof], robot_.columns[dof]);
        add_scaled(acceleration, (robot_.next[dof] - robot_.v[dof]) / model_.step,
                   robot_.columns[dof]);
      }
      add_scaled(acceleration, 1, cross(carried, own));
      add_scaled(own, 1, carried);
      twists_[body] = own, accelerations_[body] = acceleration;
      forces_[body] = force_on(tree.bodies[body].inertia, body);
    }
  }

  // That moves an inertia with a body, against gravity (Newton and Euler).
  Vec6 force_on(const Inertia& inertia, int body) const {
    const Inertia placed = inertia.at(pose(body));
    if (body < 0) return momentum_of(placed, vec6(-model_.gravity, {}));
    const Vec6 &twist = twists_[body], momentum = momentum_of(placed, twist);
    Vec6 force = momentum_of(placed, accelerations_[body]);
    add_scaled(
        force, 1,
        vec6(cross(angular(twist), linear(momentum)),
             cross(angular(twist), angular(momentum)) + cross(linear(twist), linear(momentum))));
    return force;
  }

  const Model& model_;
  const TreeState& robot_;
  RayCaster rays_;
  double* readings_ = nullptr;
  std::vector<Vec6> loads_;                            // by force sensor, on all beyond it
  std::vector<Vec6> twists_, accelerations_, forces_;  // by body
};

}  // namespace torquelab
