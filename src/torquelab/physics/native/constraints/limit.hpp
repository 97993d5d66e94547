// The stops at the ends of the joints' ranges.
#pragma once

#include "constraints/constraint.hpp"
#include "constraints/spring_damper.hpp"
#include "dynamics/trees.hpp"

namespace torquelab {

// Makes `row` a stop that is `gap` away and parts at `velocity`, with its past from `row.slot`.
void make_stop(Row& row, const SpringDamper& spring, double gap, double velocity,
               const State& state);

class JointLimits : public Constraint {
 public:
  JointLimits(const Trees& trees, Slots& slots);

  void look_ahead(const State&) override { adds_all_ = false; }
  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  bool widen() override;
  void finish(const Problem&, State& next) override;

 private:
  struct Limit {
    const Tree& tree;
    int dof, position_at;  // among all of v, and all of q
    double lower, upper;
    SpringDamper spring;
    int first_slot;
  };

  const Trees& trees_;
  std::vector<Limit> limits_;
  std::vector<const Limit*> awake_;
  bool adds_all_ = false;
  double overshoot_ = 0;
};

}  // namespace torquelab
