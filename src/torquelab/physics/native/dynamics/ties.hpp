// All of a model's linkages in one step: their springs before it, and their laws for its solve.
#pragma once

#include "constraints/redundancy.hpp"

namespace torquelab {

class Linkages {
 public:
  Linkages(const Model& model, std::deque<TreeState>& members) : model_(model), ahead_(model.nq) {
    for (int i = 0; i < int(model.linkages.size()); ++i) all.emplace_back(model, i, members);
    for (const Motor& motor : model.motors)
      if (motor.linkage >= 0) enlist(forcing_, all[motor.linkage]);
    for (LinkageState& tie : all) {
      if (tie.linkage.stiffness != 0) enlist(forcing_, tie);
      if (tie.linkage.is_equality()) enlist(equalities_, tie);
      if (tie.linkage.is_rigid()) rigid.push_back(&tie);
    }
    redundancies_ = Redundancy::among(rigid);
    for (TreeState* m : forcing_.members) m->is_pulled = true;
    is_forcing_.resize(all.size());
    for (const LinkageState* tie : forcing_.ties) is_forcing_[tie->number] = true;
  }

  // Before the members start. Adds the springs' forces to the motors', and both to the efforts.
  void pull(const double* row) {
    forcing_.measure(row);
    for (LinkageState* tie : forcing_.ties) {
      Coordinate& length = tie->coordinates[0];
      if (const Linkage& spring = tie->linkage; spring.stiffness != 0)
        length.force =
            spring.stiffness *
            (std::clamp(length.value, spring.slack_from, spring.slack_to) - length.value);
      tie->spread(length, length.force, &TreeState::efforts);
    }
  }

  // Before the members start. A loop is to be closed at the end of the step, and not merely to have
  // no rate at its start: that would drain its energy. So its coordinates are also taken where the
  // step is expected to end, which gives what their curvature adds to their rate.
  void look_ahead(const double* row, const std::vector<Push>& pushes) {
    for (TreeState* m : equalities_.members) {
      m->begin(row + m->tree.first_q, row + model_.layout.v.start + m->tree.first_v, pushes);
      m->guess(row + model_.layout.previous_v.start, m->next);
      m->finish(m->next, &ahead_[m->tree.first_q], m->direction.data());
    }
    equalities_.place(ahead_.data());
    for (LinkageState* tie : equalities_.ties) {
      tie->measure_values(ahead_.data());
      for (Coordinate& coordinate : tie->coordinates) coordinate.equality.target = coordinate.value;
    }
  }

  // After they have started. Measures the rest, and sets each equality's target.
  void aim(const double* row) {
    for (LinkageState& tie : all) {
      if (!(is_forcing_[tie.number] && tie.is_measured_at(row))) tie.measure(row);
      if (tie.linkage.is_equality()) aim(tie);
    }
    drop_redundant();
  }

  // Sets the position and velocity of each motor's tendon in `row`, from its q and the members'
  // velocities.
  void report(double* row) {
    const auto has_length = [](const Motor& motor) { return motor.has_length; };
    if (std::none_of(model_.motors.begin(), model_.motors.end(), has_length)) return;
    forcing_.measure(row);
    for (const Motor& motor : model_.motors) {
      if (!motor.has_length) continue;
      const LinkageState& tie = all[motor.linkage];
      row[motor.position] = tie.coordinates[0].value;
      row[motor.velocity] = tie.rate(tie.coordinates[0], &TreeState::next);
    }
  }

  void drop_redundant() {
    for (Redundancy& redundancy : redundancies_) redundancy.mark();
  }

  std::deque<LinkageState> all;
  std::vector<LinkageState*> rigid;

 private:
  static constexpr double fastest_closing = 0.5;  // m/s or rad/s, of a loop that is set open

  struct Group {
    std::vector<LinkageState*> ties;
    std::vector<TreeState*> members;  // that they have columns of
    bool has_anchors = false;

    // A step ends by measuring the tendons where the next one starts.
    void measure(const double* q) const {
      const auto is_known = [&](const LinkageState* tie) { return tie->is_measured_at(q); };
      if (std::all_of(ties.begin(), ties.end(), is_known)) return;
      place(q);
      for (LinkageState* tie : ties) tie->measure(q);
    }
    void place(const double* q) const {
      if (has_anchors)
        for (TreeState* m : members) m->place(q + m->tree.first_q);
    }
  };

  static void enlist(Group& group, LinkageState& tie) {
    group.ties.push_back(&tie);
    group.has_anchors |= tie.has_anchors();
    for (const Side& column : tie.columns)
      if (std::find(group.members.begin(), group.members.end(), column.member) ==
          group.members.end())
        group.members.push_back(column.member);
  }

  // Each target comes in as the coordinate's value at the expected end of the step.
  void aim(LinkageState& tie) const {
    double squared = 0;
    for (const Coordinate& coordinate : tie.coordinates) squared += std::pow(coordinate.value, 2);
    for (std::size_t i = 0; i < tie.coordinates.size(); ++i) {
      Coordinate& coordinate = tie.coordinates[i];
      Equality& law = coordinate.equality;
      const double curving =
          (law.target - coordinate.value) / model_.step - tie.rate(coordinate, &TreeState::next);
      if (tie.linkage.is_rigid())
        law = {std::clamp(-coordinate.value / model_.step, -fastest_closing, fastest_closing)};
      else
        law = tie.linkage.softness[i >= 3].spring(
            coordinate.value, tie.rate(coordinate, &TreeState::v) - curving, std::sqrt(squared));
      law.target -= curving;
    }
  }

  const Model& model_;
  Group forcing_, equalities_;
  std::vector<char> is_forcing_;  // by tie
  Vector ahead_;                  // q at the expected end of the step
  std::vector<Redundancy> redundancies_;
};

}  // namespace torquelab
