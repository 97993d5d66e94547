// All of a model's linkages in one step: their springs before it, and their laws for its solve.
#pragma once

#include <numeric>

#include "tie.hpp"

namespace torquelab {

class Ties {
 public:
  Ties(const Model& model, std::deque<Member>& members) : model_(model), ahead_(model.nq) {
    for (int i = 0; i < int(model.linkages.size()); ++i) all.emplace_back(model, i, members);
    for (const Motor& motor : model.motors)
      if (motor.linkage >= 0) enlist(forcing_, all[motor.linkage]);
    for (Tie& tie : all) {
      if (tie.linkage.stiffness != 0) enlist(forcing_, tie);
      if (tie.linkage.is_equality()) enlist(equalities_, tie);
      if (!tie.linkage.is_rigid()) continue;
      rigid.push_back(&tie);
      for (const Side& column : tie.columns) freedoms_.emplace(freedom_of(column), 0);
    }
    int count = 0;
    for (auto& [_, index] : freedoms_) index = count++;
    for (const Tie* tie : rigid)
      for (const Side& column : tie->columns) places_.push_back(freedoms_[freedom_of(column)]);
    for (Member* m : forcing_.members) m->is_pulled = true;
    is_forcing_.resize(all.size());
    for (const Tie* tie : forcing_.ties) is_forcing_[tie->number] = true;
  }

  // Before the members start. Adds the springs' forces to the motors', and both to the efforts.
  void pull(const double* row) {
    forcing_.measure(row);
    for (Tie* tie : forcing_.ties) {
      Coordinate& length = tie->coordinates[0];
      if (const Linkage& spring = tie->linkage; spring.stiffness != 0)
        length.force =
            spring.stiffness *
            (std::clamp(length.value, spring.slack_from, spring.slack_to) - length.value);
      tie->spread(length, length.force, &Member::efforts);
    }
  }

  // Before the members start. A loop is to be closed at the end of the step, and not merely to have
  // no rate at its start: that would drain its energy. So its coordinates are also taken where the
  // step is expected to end, which gives what their curvature adds to their rate.
  void look_ahead(const double* row, const std::vector<Push>& pushes) {
    for (Member* m : equalities_.members) {
      m->begin(row + m->tree.first_q, row + model_.v() + m->tree.first_v, pushes);
      m->guess(row + model_.previous_v(), m->next);
      m->finish(m->next, &ahead_[m->tree.first_q], m->direction.data());
    }
    equalities_.measure(ahead_.data());
    for (Tie* tie : equalities_.ties)
      for (Coordinate& coordinate : tie->coordinates) coordinate.equality.target = coordinate.value;
  }

  // After they have started. Measures the rest, and sets each equality's target.
  void aim(const double* row) {
    for (Tie& tie : all) {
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
      const Tie& tie = all[motor.linkage];
      row[motor.position] = tie.coordinates[0].value;
      row[motor.velocity] = tie.rate(tie.coordinates[0], &Member::next);
    }
  }

  // A planar loop says three things of two freedoms. If its file's numbers are rounded, the third
  // can't be met, and would jam it. So only coordinates that are independent of the earlier ones
  // are held, as Gram-Schmidt with pivoting finds them.
  void drop_redundant() {
    const int size = freedoms_.size();
    int rank = 0;
    const int* places = places_.data();
    for (Tie* tie : rigid) {
      const int count = tie->coordinates.size();
      for (int first = 0; first < count; first += 3) {  // distances, and then angles
        const int candidates = std::min(3, count - first);
        basis_.resize((rank + candidates) * size);
        Coordinate* waiting[3];
        double largest = first == 0 ? 1e-24 : 1;  // a hinge turns by one rad per rad
        for (int i = 0; i < candidates; ++i) {
          waiting[i] = &tie->coordinates[first + i];
          waiting[i]->is_redundant = true;
          double* row = &basis_[(rank + i) * size];
          std::fill_n(row, size, 0.0);
          double squared = 0;
          for (std::size_t j = 0; j < tie->columns.size(); ++j) {
            const auto [member, dof] = tie->columns[j];
            row[places[j]] += member->tree.dofs[dof].scale * waiting[i]->slopes[j];
            squared += std::pow(waiting[i]->slopes[j], 2);
          }
          largest = std::max(largest, squared);
          for (int earlier = 0; earlier < rank; ++earlier) remove(row, &basis_[earlier * size]);
        }
        for (int left = candidates; left > 0; --left, ++rank) {
          double* rows = &basis_[rank * size];
          int best = 0;
          for (int i = 1; i < left; ++i)
            if (inner(rows + i * size, rows + i * size) >
                inner(rows + best * size, rows + best * size))
              best = i;
          if (best > 0) std::swap_ranges(rows, rows + size, rows + best * size);
          const double squared = inner(rows, rows);
          if (!(squared > least_independence * least_independence * largest)) break;
          std::swap(waiting[0], waiting[best]);
          waiting[0]->is_redundant = false;
          std::rotate(waiting, waiting + 1, waiting + left);
          for (int j = 0; j < size; ++j) rows[j] /= std::sqrt(squared);
          for (int i = 1; i < left; ++i) remove(rows + i * size, rows);
        }
      }
      places += tie->columns.size();
    }
  }

  std::deque<Tie> all;
  std::vector<Tie*> rigid;

 private:
  // Of a row, beside the longest of its kind in the loop. A right angle typed as 1.57 gives 8e-4.
  static constexpr double least_independence = 3e-3;
  static constexpr double fastest_closing = 0.5;  // m/s or rad/s, of a loop that is set open

  struct Group {
    std::vector<Tie*> ties;
    std::vector<Member*> members;  // that they have columns of
    bool has_anchors = false;

    // A step ends by measuring the tendons where the next one starts.
    void measure(const double* q) const {
      const auto is_known = [&](const Tie* tie) { return tie->is_measured_at(q); };
      if (std::all_of(ties.begin(), ties.end(), is_known)) return;
      if (has_anchors)
        for (Member* m : members) m->place(q + m->tree.first_q);
      for (Tie* tie : ties) tie->measure(q);
    }
  };

  static void enlist(Group& group, Tie& tie) {
    group.ties.push_back(&tie);
    group.has_anchors |= tie.has_anchors();
    for (const Side& column : tie.columns)
      if (std::find(group.members.begin(), group.members.end(), column.member) ==
          group.members.end())
        group.members.push_back(column.member);
  }

  static int freedom_of(const Side& column) {
    return column.member->tree.first_v + column.member->tree.dofs[column.dof].leader;
  }

  double inner(const double* a, const double* b) const {
    return std::inner_product(a, a + freedoms_.size(), b, 0.0);
  }
  void remove(double* row, const double* unit) const {
    if (const double along = inner(row, unit); along != 0)
      for (std::size_t i = 0; i < freedoms_.size(); ++i) row[i] -= along * unit[i];
  }

  // Each target comes in as the coordinate's value at the expected end of the step.
  void aim(Tie& tie) const {
    double squared = 0;
    for (const Coordinate& coordinate : tie.coordinates) squared += std::pow(coordinate.value, 2);
    for (std::size_t i = 0; i < tie.coordinates.size(); ++i) {
      Coordinate& coordinate = tie.coordinates[i];
      Equality& law = coordinate.equality;
      const double curving =
          (law.target - coordinate.value) / model_.step - tie.rate(coordinate, &Member::next);
      if (tie.linkage.is_rigid())
        law = {std::clamp(-coordinate.value / model_.step, -fastest_closing, fastest_closing)};
      else
        law = tie.linkage.softness[i >= 3].spring(
            coordinate.value, tie.rate(coordinate, &Member::v) - curving, std::sqrt(squared));
      law.target -= curving;
    }
  }

  const Model& model_;
  Group forcing_, equalities_;
  std::vector<char> is_forcing_;  // by tie
  Vector ahead_;                  // q at the expected end of the step
  std::map<int, int> freedoms_;   // numbers the independent velocities of the rigid ties
  std::vector<int> places_;       // among those, of each column of each rigid tie
  Vector basis_;
};

}  // namespace torquelab
