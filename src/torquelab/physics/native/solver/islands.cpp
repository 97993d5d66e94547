#include "solver/islands.hpp"

#include <numeric>

namespace torquelab {

Range<Island> Islands::find(const Trees& trees, const Sleep& sleep, Problem& problem) {
  const std::vector<int>& tree_of = trees.model.tree_of;
  roots_.resize(trees.all.size());
  std::iota(roots_.begin(), roots_.end(), 0);
  const auto join = [&](int dof, int other) {
    if (tree_of[dof] != tree_of[other]) roots_[root_of(tree_of[dof])] = root_of(tree_of[other]);
  };
  for (const Row& row : problem.rows)
    for (int dof : row.dofs) join(dof, row.dofs[0]);
  for (const Patch& patch : problem.patches)
    if (patch.joins_two()) join(patch.first, patch.second);

  numbers_.assign(roots_.size(), -1);
  std::size_t count = 0;
  for (TreeState* each : trees.all) {
    if (sleep.holds(each->tree.number)) continue;
    int& number = numbers_[root_of(each->tree.number)];
    if (number < 0) {
      if ((number = count++) == int(islands_.size())) islands_.emplace_back();
      Island& island = islands_[number];
      island.problem = &problem, island.is_solved = false;
      island.trees.clear(), island.rows.clear(), island.patches.clear();
    }
    islands_[number].trees.push_back(each);
  }
  const auto island_of = [&](int dof) -> Island& {
    assert(!sleep.holds(tree_of[dof]));
    return islands_[numbers_[root_of(tree_of[dof])]];
  };
  for (Row& row : problem.rows) island_of(row.dofs[0]).rows.push_back(&row);
  for (Patch& patch : problem.patches)
    island_of(std::max(patch.first, patch.second)).patches.push_back(&patch);
  return {islands_.data(), islands_.data() + count};
}

int Islands::root_of(int tree) {
  while (roots_[tree] != tree) tree = roots_[tree] = roots_[roots_[tree]];
  return tree;
}

}  // namespace torquelab
