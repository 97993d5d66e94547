// Objects that links hold rigidly, from one event until another.
#pragma once

#include "constraints/constraint.hpp"
#include "dynamics/trees.hpp"

namespace torquelab {

class Grips : public Constraint {
 public:
  explicit Grips(const Trees& trees) : trees_(trees) {}

  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  void add_reactions(const Problem& problem, std::vector<Push>& pushes) override;

 private:
  struct Weld {
    Anchor link;
    int first_row;  // of three forces and three torques on the link, in world axes; or -1
    std::vector<int> dofs;
    std::array<Vector, 6> slopes;
  };

  void add(const Grip& grip, Weld& weld, Problem& problem) const;

  const Trees& trees_;
  std::vector<Weld> welds_;
};

}  // namespace torquelab
