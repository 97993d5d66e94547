// Loops and gearings, whose coordinates are held at zero: rigidly, or by their files' springs.
#pragma once

#include "constraints/constraint.hpp"
#include "constraints/redundancy.hpp"
#include "constraints/spring_damper.hpp"
#include "dynamics/linkages.hpp"

namespace torquelab {

inline constexpr double rigid_give = 1e-6;      // any less, and rounding would unbalance it
inline constexpr double fastest_closing = 0.5;  // m/s or rad/s, of a loop that is set open

class Equalities : public Constraint {
 public:
  Equalities(Trees& trees, Linkages& linkages, Slots& slots);

  void look_ahead(const State& state) override;
  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  void finish(const Problem& problem, State&) override;

  // Call once the rigid ones are measured.
  void find_redundancy();
  // The row of one coordinate of a rigid one, with no target yet.
  static Row rigid_row(const LinkageState& loop, const Coordinate& coordinate);

  std::vector<RigidLoop> rigid;

 private:
  struct Equality {
    LinkageState& state;
    const RigidLoop* rigid;
    std::vector<SpringDamper> springs;  // of the distances, and of the angles
    int number, first_slot;             // the first is among the linkages
    Vec6 ahead{};                       // its coordinates where the step is expected to end
  };

  void add(const Equality& equality, Problem& problem, const State& state);

  void steady(const Equality& equality, Problem& problem, const State& state) const;

  Trees& trees_;
  LinkageGroup group_;
  std::vector<Equality> equalities_;
  std::vector<Redundancy> redundancies_;
  Vector ahead_, guess_, spare_;  // q at the expected end of the step, and the v that leads there
  std::vector<std::pair<Coordinate*, int>> rows_;
};

}  // namespace torquelab
