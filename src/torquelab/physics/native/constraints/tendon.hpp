// What acts along a tendon at the end of a step: its stops, its dry friction and its damping.
#pragma once

#include "constraints/constraint.hpp"
#include "constraints/spring_damper.hpp"
#include "dynamics/linkages.hpp"

namespace torquelab {

class Tendons : public Constraint {
 public:
  Tendons(const Trees& trees, Linkages& linkages, Slots& slots);

  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  void finish(const Problem& problem, State&) override;

 private:
  struct Tendon {
    LinkageState& state;
    SpringDamper stop;
    int first_slot;   // of its two stops, and then its friction
    Vector reversed;  // its slopes, for the upper stop
    int first_row = 0, end_row = 0;
  };

  void add(Tendon& tendon, Problem& problem, const State& state) const;

  const Trees& trees_;
  std::vector<Tendon> tendons_;
};

}  // namespace torquelab
