// What a Stepper can tell of a state without taking a step.
#include "sensors/local_readings.hpp"
#include "step.hpp"

namespace torquelab {

void Stepper::complete(State& state) {
  double* row = state.row.data();
  write_local_readings(trees_, row);
  const auto has_length = [](const Motor& motor) { return motor.has_length; };
  if (model->force_sensors.empty() &&
      std::none_of(model->motors.begin(), model->motors.end(), has_length))
    return;
  std::fill(trees_.efforts.begin(), trees_.efforts.end(), 0.0);
  for (TreeState* each : trees_.all) each->predict(row, state.pushes, false);
  std::copy(trees_.v.begin(), trees_.v.end(), trees_.next.begin());
  for (LinkageState& each : linkages_.all) each.drop_loads();
  force_sensors_.write({}, {}, state);
  linkages_.write_lengths(row);
}

void Stepper::find_demand(const State& state, const Command& command, double* demand) {
  drives_.find_demand(state.row.data(), command, demand);
}

const std::vector<RigidLoop>& Stepper::loops(const double* row) {
  trees_.place(row);
  for (RigidLoop& loop : equalities_.rigid) loop.state->measure(row);
  equalities_.find_redundancy();
  return equalities_.rigid;
}

double Stepper::range(const double* row, int robot, const Anchor& anchor, double reach) {
  trees_.place(row);
  const Pose eye = trees_.pose_of(anchor);
  const Ray ray{eye.position, eye.rotation.x};
  double nearest = INFINITY;
  for (const Geom& geom : model->geoms) {
    if (geom.robot == robot && geom.body == anchor.body) continue;
    const Pose pose = trees_.pose_of({geom.tree, geom.body, -1, geom.placement});
    nearest = std::min(nearest,
                       rays_.distance(ray.seen_from(pose), *geom.shape, std::min(reach, nearest)));
  }
  return nearest;
}

std::vector<Gap> Stepper::gaps(const State& state, double reach, bool within_robots) {
  trees_.place(state.row.data());
  return detector_.measure(reach, within_robots);
}

}  // namespace torquelab
