#include "constraints/closed_chain.hpp"

namespace torquelab {

ClosedChain::ClosedChain(Trees& trees, const Equalities& equalities, Solver& solver)
    : trees_(trees),
      equalities_(equalities),
      solver_(solver),
      q_(trees.model.nq),
      v_(trees.model.nv) {}

bool ClosedChain::suits(const Island& island) {
  bool has_loops = false, has_others = false;
  for (const Row* row : island.rows)
    (row->is_loop ? has_loops : has_others) |= !row->law.is_one_sided() || row->law.impulse > 0;
  island.for_each_contact([&](const Contact& contact) { has_others |= contact.push.impulse > 0; });
  return island.trees.size() == 1 && has_loops && !has_others;
}

void ClosedChain::step(TreeState& tree, double* next_q, double* next_v) {
  constexpr double nudge = 1e-6;  // s
  loops_.clear(), coordinates_.clear(), problem_.clear(), island_.rows.clear();
  for (const auto& [loop, independence] : equalities_.rigid) {
    if (loop->columns.empty() || &trees_.owner_of(loop->columns[0]) != &tree) continue;
    loops_.push_back(loop);
    for (std::size_t i = 0; i < loop->coordinates.size(); ++i)
      if (independence[i] > 0) {
        coordinates_.push_back(&loop->coordinates[i]);
        problem_.rows.push_back(Equalities::rigid_row(*loop, loop->coordinates[i]));
      }
  }
  island_.trees = {&tree};
  for (Row& row : problem_.rows) island_.rows.push_back(&row);

  const int size = tree.size();
  double* const own_q = q_.data() + tree.tree.first_q;
  tree.runge_kutta(next_q, next_v, [&](const double* q, const double* v, const double* free) {
    std::copy_n(free, size, tree.predicted);
    std::copy_n(v, size, v_.begin() + tree.tree.first_v);
    // The rate of change of the Jacobian, times v, by central differences.
    for (Row& row : problem_.rows) row.law.target = 0;
    for (double time : {nudge, -nudge}) {
      tree.move(q, time, v, own_q);
      measure(tree, own_q);
      for (Row& row : problem_.rows) row.law.target -= row.along(v_) / (2 * time);
    }
    measure(tree, q);
    return project(tree);
  });
  measure(tree, next_q);
  std::fill_n(tree.predicted, size, 0.0);
  for (std::size_t i = 0; i < coordinates_.size(); ++i)
    problem_.rows[i].law.target = -coordinates_[i]->value;
  tree.move(own_q, 1, project(tree), next_q);
  measure(tree, next_q);
  std::copy_n(next_v, size, tree.predicted);
  for (Row& row : problem_.rows) row.law.target = 0;
  std::copy_n(project(tree), size, next_v);
}

void ClosedChain::measure(TreeState& tree, const double* q) {
  if (double* own = q_.data() + tree.tree.first_q; q != own) std::copy_n(q, tree.tree.nq, own);
  tree.place(q);
  for (LinkageState* loop : loops_) loop->measure(q_.data());
}

// Returns the nearest vector to `predicted` that meets the targets. A second pass takes out what
// the loops' give leaves.
const double* ClosedChain::project(TreeState& tree) {
  tree.find_undamped_mass();
  for (int pass = 0; pass < 2; ++pass) {
    solver_.project(island_);
    for (Row& row : problem_.rows) row.law.target += row.law.compliance * row.law.impulse;
  }
  return tree.next;
}

}  // namespace torquelab
