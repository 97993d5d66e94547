#include "constraints/limit.hpp"

namespace torquelab {
namespace {

// The rad/s that an impact seldom adds to a joint in a step. Stops beyond it are left out at first.
constexpr double sharpest_kick = 20;
constexpr double directions[] = {1, -1};  // at the lower stop, and at the upper

}  // namespace

void make_stop(Row& row, const SpringDamper& spring, double gap, double velocity,
               const State& state) {
  const RowMemory last = recall(state, row.slot);
  row.law = spring.push(gap, velocity);
  row.law.impulse = last.impulse;
  row.energy = spring.tank(last.energy, gap);
  spring.limit_by_tank(row.law, row.energy, last.impulse);
}

JointLimits::JointLimits(const Trees& trees, Slots& slots) : trees_(trees) {
  for (const auto& tree : trees.model.trees)
    for (const auto& [dof, lower, upper, softness] : tree->limits)
      limits_.push_back({*tree, tree->first_v + dof, tree->first_q + tree->slots[dof], lower, upper,
                         SpringDamper::of_stop(softness, trees.model.step), slots.take(2)});
}

void JointLimits::add_to(Problem& problem, const State& state, const WarmStart& next) {
  awake_.clear(), overshoot_ = 0;
  for (const Limit& limit : limits_) {
    if (next.sleep.holds(limit.tree.number)) continue;
    awake_.push_back(&limit);
    const double position = state.row[limit.position_at];
    for (int end : {0, 1}) {
      const double gap = end ? limit.upper - position : position - limit.lower;
      const double closing = sharpest_kick - directions[end] * trees_.predicted[limit.dof];
      if (adds_all_ ? gap == INFINITY : gap > trees_.model.step * closing) continue;
      Row& row = problem.rows.emplace_back(Row{{&limit.dof, &limit.dof + 1}, &directions[end]});
      row.slot = limit.first_slot + end;
      make_stop(row, limit.spring, gap, directions[end] * trees_.v[limit.dof], state);
      if (limit.tree.is_robot) overshoot_ = std::max(overshoot_, -gap);
    }
  }
}

bool JointLimits::widen() {
  const auto is_kicked = [&](const Limit* limit) {
    return std::abs(trees_.next[limit->dof] - trees_.predicted[limit->dof]) > sharpest_kick;
  };
  return !adds_all_ && (adds_all_ = std::any_of(awake_.begin(), awake_.end(), is_kicked));
}

void JointLimits::finish(const Problem&, State& next) {
  next.row[trees_.model.layout.report.start + overshoot] = overshoot_;
}

}  // namespace torquelab
