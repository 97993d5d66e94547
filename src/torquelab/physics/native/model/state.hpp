// All that changes during a run. A copy of a State takes the same steps, to the bit.
#pragma once

#include "geometry/pair_cache.hpp"
#include "model/holds.hpp"
#include "model/model.hpp"
#include "model/sleep.hpp"

namespace torquelab {

struct Neighbours;

// What a command asks of one motor.
struct Order {
  double effort = 0, position = 0, velocity = 0, kp = 0, kd = 0;
};

struct ActuatorMemory {
  double excess = 0;                  // of the lagging activation over its part of the effort
  double position = 0, velocity = 0;  // the setpoints, once they are filtered or integrated
  double integral = 0;                // as an effort
  bool is_servoing = false;
};

struct RowMemory {
  double impulse = 0;
  double energy = NAN;  // J in the tank of a soft stop; NaN if it has no past
};

struct ContactMemory {
  Vec3 offset;  // from the first geom's centre, in world axes
  double impulse;
  Vec3 friction, torque;  // impulses
};

struct PairMemory {
  int first, second;  // geoms
  PairCache cache;
  int first_contact = 0, contact_count = 0;
  double energy = NAN;  // as in a RowMemory
  double depth = 0;     // m of their deepest overlap
};

// What the drives, the solver and the collision search start the next step from.
struct WarmStart {
  explicit WarmStart(const Model& model)
      : actuators(model.actuators.size()),
        sleep(model.trees.size()),
        is_loaded(model.trees.size()) {}

  std::shared_ptr<const Neighbours> neighbours;
  std::vector<PairMemory> pairs;  // in rising order
  std::vector<ContactMemory> contacts;
  std::vector<RowMemory> rows;  // by slot; empty in a state that was set afresh
  std::vector<ActuatorMemory> actuators;
  std::vector<Push> suction;  // at the contacts of the last step
  Sleep sleep;
  std::vector<char> is_loaded;  // by tree: whether constraints acted on it
};

struct State {
  explicit State(const Model& model) : row(model.layout.width), warm(model) {
    for (const Motor& motor : model.motors)
      if (motor.delay > 0) orders.resize(orders.size() + motor.delay + 1);
  }

  Vector row;
  WarmStart warm;
  std::vector<Order> orders;  // on their way to the motors that have a delay, as a ring for each
  std::size_t steps = 0;
  std::vector<Push> pushes;
  Holds holds;
  std::shared_ptr<const Vector> parameters;  // in place of the model's; see parameters.hpp
  bool is_braking = false;
  bool is_from_file = false;  // the actuators start as the robot's file has them, and not at rest
};

}  // namespace torquelab
