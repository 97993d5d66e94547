// Dry friction in the joints: their own, and that of gears and brakes.
#pragma once

#include "constraints/constraint.hpp"
#include "dynamics/trees.hpp"

namespace torquelab {

// Makes `row` stick until it takes the impulse `bound`, with its past from `row.slot`.
void make_friction(Row& row, double bound, const State& state);

class JointFriction : public Constraint {
 public:
  JointFriction(const Trees& trees, Slots& slots);

  void add_to(Problem& problem, const State& state, const WarmStart& next) override;

 private:
  struct Joint {
    int tree, dof;
    const double& friction;
    int slot;
  };

  const Trees& trees_;
  std::vector<Joint> joints_;  // that have any, or may be given some
};

}  // namespace torquelab
