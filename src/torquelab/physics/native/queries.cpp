// What a Stepper can tell of a state without taking a step.
#include "sensors/local_readings.hpp"
#include "step.hpp"

namespace torquelab {

void Stepper::complete(State& state) {
  adopt_parameters(state);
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
  linkages_.write_lengths(row, trees_.v);
}

void Stepper::write_lengths(State& state) {
  if (!linkages_.has_lengths()) return;
  for (TreeState* each : trees_.all) each->begin(state.row.data(), state.pushes);
  linkages_.write_lengths(state.row.data(), trees_.v);
}

void Stepper::restate(State& state, const Command& command, bool places, bool has_rows,
                      double* impulses) {
  const double* row = state.row.data();
  write_lengths(state);
  drives_.start(state, command, next_);
  drives_.settle();
  apply_efforts(state);
  pushes_ = state.pushes;
  for (Constraint* each : constraints_) each->add_pushes(state, pushes_), each->look_ahead(state);
  for (TreeState* each : trees_.all) {
    each->begin(row, pushes_);
    if (places) each->place(row + each->tree.first_q);
    each->add_impulses(impulses + each->tree.first_v);
  }
  linkages_.measure(row);
  drives_.finish(next_);
  if (!has_rows) return;
  problem_.rows.clear();
  for (Constraint* each : constraints_)
    if (each != &contacts_) each->add_to(problem_, state, state.warm);
}

void Stepper::find_demand(const State& state, const Command& command, double* demand) {
  adopt_parameters(state);
  drives_.find_demand(state.row.data(), command, demand);
}

const std::vector<RigidLoop>& Stepper::loops(const double* row) {
  trees_.place(row);
  for (RigidLoop& loop : equalities_.rigid) loop.state->measure(row);
  equalities_.find_redundancy();
  return equalities_.rigid;
}

void Stepper::cast(const double* row, const RaySensor& sensor, double* distances) {
  trees_.place(row);
  sensor.cast(trees_, distances);
}

std::vector<Gap> Stepper::gaps(const State& state, double reach, bool within_robots,
                               const ChosenPairs& chosen) {
  trees_.place(state.row.data());
  return detector_.measure(reach, within_robots, chosen);
}

}  // namespace torquelab
