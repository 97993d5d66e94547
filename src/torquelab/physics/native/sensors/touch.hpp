// Touch sensors: the sum of the normal forces on some geoms.
#pragma once

#include "dynamics/trees.hpp"
#include "geometry/rays.hpp"
#include "model/state.hpp"
#include "solver/problem.hpp"

namespace torquelab {

class TouchSensors {
 public:
  explicit TouchSensors(const Trees& trees) : trees_(trees) {}

  // Adds to the readings, which come last among a row's sensor_data.
  void write(const Problem& problem, State& next);

 private:
  bool feels(const TouchSensor& sensor, const Contact& contact, double sign);

  const Trees& trees_;
};

}  // namespace torquelab
