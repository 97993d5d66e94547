#include "constraints/friction.hpp"

namespace torquelab {

void make_friction(Row& row, double bound, const State& state) {
  row.law.lower = -bound, row.law.upper = bound;
  row.law.impulse = std::clamp(recall(state, row.slot).impulse, -bound, bound);
}

JointFriction::JointFriction(const Trees& trees, Slots& slots) : trees_(trees) {
  for (const auto& tree : trees.model.trees) {
    const int first_slot = slots.take(tree->size());  // whatever its parameters are
    for (int dof = 0; dof < tree->size(); ++dof)
      if (const double& friction = tree->dofs[dof].dry_friction; friction > 0 || tree->is_robot)
        joints_.push_back({tree->number, tree->first_v + dof, friction, first_slot + dof});
  }
}

void JointFriction::add_to(Problem& problem, const State& state, const WarmStart& next) {
  static constexpr double slope = 1;
  for (const Joint& joint : joints_) {
    const double friction = joint.friction + trees_.added_friction[joint.dof];
    if (!(friction > 0) || next.sleep.holds(joint.tree)) continue;
    Row& row = problem.rows.emplace_back(Row{{&joint.dof, &joint.dof + 1}, &slope});
    row.slot = joint.slot;
    make_friction(row, trees_.model.step * friction, state);
  }
}

}  // namespace torquelab
