// Takes a State through steps of a Model. It holds only workspace, so it can serve any State.
#pragma once

#include "actuation/drives.hpp"
#include "constraints/closed_chain.hpp"
#include "constraints/contact.hpp"
#include "sensors/contact_report.hpp"
#include "sensors/force_torque.hpp"
#include "sensors/ray_sensor.hpp"
#include "sensors/touch.hpp"

namespace torquelab {

class Stepper {
 public:
  explicit Stepper(std::shared_ptr<const Model> shared);

  // Returns false, and leaves the step untaken, if the next state would run away. It leaves the
  // local readings out. With `is_exact`, it solves as closely as from a cold start.
  bool step(State& state, const Command& command, bool is_exact = false);
  void add_local_readings(State& state);
  // Writes each new row to `rows`, and returns how many there are.
  int step(State& state, const Command& command, int count, double* rows);
  // The row that the last step tried.
  const Vector& attempt() const { return next_.row; }

  // Completes a state that was set and not stepped to: the tendons' lengths, and the sensors,
  // which feel no contact and no acceleration there.
  void complete(State& state);
  void write_lengths(State& state);

  // For the derivatives of the last step.
  struct Parts {
    Trees& trees;
    Linkages& linkages;
    Detector& detector;
    Contacts& contacts;
    Problem& problem;
  };
  Parts parts() { return {trees_, linkages_, detector_, contacts_, problem_}; }
  // Whether it was a semi-implicit step with no bounce.
  bool was_one_solve() const { return is_semi_implicit_ && !solver_.has_bounced(); }
  // States the step again from a state nearby, with the same velocity at its end and no contacts.
  // Adds what TreeState::add_impulses does, and sets the efforts in `attempt`, and the rows.
  void restate(State& state, const Command& command, bool places, bool has_rows, double* impulses);

  // The rest only look at a state.
  void find_demand(const State& state, const Command& command, double* demand);
  // The rigid loops, measured at a row's q.
  const std::vector<RigidLoop>& loops(const double* row);
  // Finds how far each of a sensor's rays goes.
  void cast(const double* row, const RaySensor& sensor, double* distances);
  // Of each pair that can touch and is within `reach` m.
  std::vector<Gap> gaps(const State& state, double reach, bool within_robots,
                        const ChosenPairs& chosen);
  // Those that the last step or `gaps` found.
  const ContactPoints& contact_points() const { return detector_.points; }
  const Linkages& linkages() const { return linkages_; }

  // Its own copy, with the parameters of the last state that it was given.
  const std::unique_ptr<Model> model;

 private:
  void adopt_parameters(const State& state);
  void apply_efforts(const State& state);
  void predict(const State& state);
  void solve_constraints(const State& state, bool is_exact);
  void remember_constraints();
  void read_sensors();
  bool integrate(const State& state);
  void integrate(const Island& island, TreeState& tree);
  void let_rest(const Island& island);

  const std::shared_ptr<const Model> original_;
  std::shared_ptr<const Vector> parameters_;
  Trees trees_;
  Linkages linkages_;
  Drives drives_;
  Detector detector_;
  Contacts contacts_;
  Slots slots_;
  Equalities equalities_;
  std::vector<std::unique_ptr<Constraint>> other_constraints_;
  std::vector<Constraint*> constraints_;
  Problem problem_;
  Solver solver_;
  ClosedChain closed_chain_;
  ContactReport contact_report_;
  ForceSensors force_sensors_;
  TouchSensors touch_sensors_;
  std::vector<Push> pushes_, loads_;  // the second has the reactions of constraints too
  State next_;
  bool is_semi_implicit_ = true;
};

}  // namespace torquelab
