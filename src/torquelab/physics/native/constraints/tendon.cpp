#include "constraints/tendon.hpp"

#include "constraints/friction.hpp"
#include "constraints/limit.hpp"

namespace torquelab {

Tendons::Tendons(const Trees& trees, Linkages& linkages, Slots& slots) : trees_(trees) {
  for (LinkageState& each : linkages.all)
    if (!each.linkage.is_equality() && !each.columns.empty())
      tendons_.push_back(
          {each, SpringDamper::of_stop(each.linkage.stop, trees.model.step), slots.take(3)});
}

void Tendons::add_to(Problem& problem, const State& state, const WarmStart& next) {
  for (Tendon& tendon : tendons_) {
    tendon.first_row = problem.rows.size();
    if (!next.sleep.holds(trees_.model.tree_of[tendon.state.columns[0]]))
      add(tendon, problem, state);
    tendon.end_row = problem.rows.size();
  }
}

void Tendons::add(Tendon& tendon, Problem& problem, const State& state) const {
  const Linkage& linkage = tendon.state.linkage;
  const Coordinate& length = tendon.state.coordinates[0];
  const double step = trees_.model.step;
  const auto add_row = [&](const Vector& slopes, int slot) -> Row& {
    return problem.rows.emplace_back(Row{tendon.state.columns, slopes.data(), {}, slot});
  };
  if (linkage.lower > -INFINITY)
    make_stop(add_row(length.slopes, tendon.first_slot), tendon.stop, length.value - linkage.lower,
              tendon.state.rate(length, trees_.v), state);
  if (linkage.upper < INFINITY) {
    tendon.reversed.clear();
    for (double slope : length.slopes) tendon.reversed.push_back(-slope);
    make_stop(add_row(tendon.reversed, tendon.first_slot + 1), tendon.stop,
              linkage.upper - length.value, -tendon.state.rate(length, trees_.v), state);
  }
  if (const double friction = linkage.dry_friction + length.added_friction; friction > 0)
    make_friction(add_row(length.slopes, tendon.first_slot + 2), step * friction, state);
  if (const double damping = linkage.damping + length.added_damping; damping > 0) {
    Law& damper = add_row(length.slopes, -1).law;
    damper = {length.added_damping / damping * length.damped_from, 1 / (step * damping)};
    damper.lower = -INFINITY;
  } else if (trees_.model.tree_of[tendon.state.columns.front()] !=
             trees_.model.tree_of[tendon.state.columns.back()]) {
    add_row(length.slopes, -1).law.target = -1e100;  // never acts, but its trees sleep as one
  }
}

void Tendons::finish(const Problem& problem, State&) {
  for (const Tendon& tendon : tendons_) {
    double& impulse = tendon.state.coordinates[0].impulse = 0;
    for (int i = tendon.first_row; i < tendon.end_row; ++i) {
      const Row& row = problem.rows[i];
      impulse += row.slopes == tendon.reversed.data() ? -row.law.impulse : row.law.impulse;
    }
  }
}

}  // namespace torquelab
