// Runge-Kutta steps of a tree whose only constraints are its own rigid loops.
#pragma once

#include "dynamics/ties.hpp"
#include "solver/solver.hpp"

namespace torquelab {

// Each stage has the nearest acceleration that the loops allow (Gauss's principle). The step's end
// is then moved onto them, by no more than the method's own error.
class ClosedChain {
 public:
  ClosedChain(const Model& model, Linkages& ties) : ties_(ties), q_(model.nq) {}

  void step(TreeState& m, double* next_q, double* next_v) {
    island_.members = {&m}, island_.ties.clear();
    for (LinkageState* tie : ties_.rigid)
      if (!tie->columns.empty() && tie->columns[0].member == &m) island_.ties.push_back(tie);
    m.stops.clear();
    m.runge_kutta(
        next_q, next_v, [&](const double* q, const Vector& v, const double* acceleration) {
          m.free.assign(acceleration, acceleration + v.size());
          m.next = v;
          // The rate of change of the Jacobian, times v, by central differences.
          for_each_coordinate(
              [](LinkageState&, Coordinate& coordinate) { coordinate.equality.target = 0; });
          for (double time : {nudge, -nudge}) {
            m.move(q, time, v, &q_[m.tree.first_q]);
            measure(m, &q_[m.tree.first_q]);
            for_each_coordinate([&](LinkageState& tie, Coordinate& coordinate) {
              coordinate.equality.target -= tie.rate(coordinate, &TreeState::next) / (2 * time);
            });
          }
          measure(m, q);
          return project(m).data();
        });
    measure(m, next_q);
    m.free.assign(m.free.size(), 0.0);
    for_each_coordinate([](LinkageState&, Coordinate& c) { c.equality.target = -c.value; });
    m.move(&q_[m.tree.first_q], 1, project(m), next_q);
    measure(m, next_q);
    m.free.assign(next_v, next_v + m.free.size());
    for_each_coordinate(
        [](LinkageState&, Coordinate& coordinate) { coordinate.equality.target = 0; });
    std::copy_n(project(m).begin(), m.free.size(), next_v);
  }

 private:
  static constexpr double nudge = 1e-6;  // s

  template <class Visit>
  void for_each_coordinate(Visit visit) {
    for (LinkageState* tie : island_.ties)
      for (Coordinate& coordinate : tie->coordinates) visit(*tie, coordinate);
  }

  void measure(TreeState& m, const double* q) {
    if (q != &q_[m.tree.first_q]) std::copy_n(q, m.tree.nq, &q_[m.tree.first_q]);
    m.place(q);
    for (LinkageState* tie : island_.ties) tie->measure(q_.data());
  }

  // Returns the nearest vector to `free` that meets the targets. A second pass takes out what the
  // equalities' finite stiffness leaves.
  const Vector& project(TreeState& m) {
    m.find_undamped_mass();
    m.next = m.free;
    for (int pass = 0; pass < 2; ++pass) {
      solver_.solve(island_, 1, 0, 1);
      for_each_coordinate([](LinkageState&, Coordinate& coordinate) {
        if (Equality& law = coordinate.equality; law.stiffness > 0)
          law.target += coordinate.impulse / law.stiffness;
      });
    }
    return m.next;
  }

  Linkages& ties_;
  Island island_;
  Solver solver_;
  Vector q_;
};

}  // namespace torquelab
