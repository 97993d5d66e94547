// One linear system over the independent velocities of several trees.
//
// This is the one place where mimic joints are tied to their leaders: a follower's row and column
// are added, scaled, to its leader's.
#pragma once

#include "model/model.hpp"

namespace torquelab {

// A degree of freedom that moves one body of a pair and not the other.
struct Term {
  int tree, dof;  // the tree is numbered among those that are assembled
  double sign;

  bool operator==(const Term& other) const {
    return tree == other.tree && dof == other.dof && sign == other.sign;
  }
};

class Assembly {
 public:
  // Each of `couplings` lists terms that all act on each other.
  Assembly(std::vector<const Tree*> members, std::vector<std::vector<Term>> joined)
      : trees(std::move(members)), couplings(std::move(joined)), offsets_(trees.size()) {
    int size = 0;
    for (int tree : elimination_order()) {
      offsets_[tree] = size;
      size += trees[tree]->independent_count;
    }
    std::vector<std::vector<int>> rows(size);
    for_each_entry([&](int row, int column, double) {
      if (row != column) rows[row].push_back(column);
    });
    sparsity_ = Sparsity(std::move(rows));
    for_each_entry([&](int row, int column, double weight) {
      slots_.push_back({sparsity_.entry(row, column), weight});
    });
    values_.resize(sparsity_.entry_count());
    x_.resize(size);
  }

  void clear() {
    std::fill(values_.begin(), values_.end(), 0.0);
    next_ = 0;
  }
  // Takes each tree's entries in turn, and then each coupling's lower triangle, row by row.
  void add_next(double value) {
    values_[slots_[next_].entry] += slots_[next_].weight * value;
    ++next_;
  }
  void add_next(const Vector& values) {
    const Slot* slot = &slots_[std::exchange(next_, next_ + values.size())];
    for (double value : values) values_[slot->entry] += slot->weight * value, ++slot;
  }
  void skip(int count) { next_ += count; }

  // The matrix can be solved with many times. Each starts with this.
  void start_solve() {
    factors_ = values_;
    std::fill(x_.begin(), x_.end(), 0.0);
  }
  void stiffen(int tree, int index, double stiffness) {
    const Dof& dof = trees[tree]->dofs[index];
    factors_[sparsity_.diagonal(offsets_[tree] + dof.leader)] += dof.scale * dof.scale * stiffness;
  }
  void add_forces(int tree, const Vector& forces) {
    const std::vector<Dof>& dofs = trees[tree]->dofs;
    for (std::size_t i = 0; i < dofs.size(); ++i)
      x_[offsets_[tree] + dofs[i].leader] += dofs[i].scale * forces[i];
  }
  void solve() {
    sparsity_.factor(factors_);
    sparsity_.solve(factors_, x_);
  }
  void get_solution(int tree, Vector& velocities) const {
    const std::vector<Dof>& dofs = trees[tree]->dofs;
    for (std::size_t i = 0; i < dofs.size(); ++i)
      velocities[i] = dofs[i].scale * x_[offsets_[tree] + dofs[i].leader];
  }

  const std::vector<const Tree*> trees;
  const std::vector<std::vector<Term>> couplings;

 private:
  struct Slot {
    int entry;
    double weight;
  };

  template <class Visit>
  void for_each_entry(Visit visit) const {
    const auto meet = [&](const Term& a, const Term& b) {
      const Dof &first = trees[a.tree]->dofs[a.dof], &second = trees[b.tree]->dofs[b.dof];
      const int i = offsets_[a.tree] + first.leader, j = offsets_[b.tree] + second.leader;
      const bool is_mirrored = i == j && a.dof != b.dof;
      visit(std::max(i, j), std::min(i, j),
            (is_mirrored ? 2 : 1) * a.sign * b.sign * first.scale * second.scale);
    };
    for (int tree = 0; tree < int(trees.size()); ++tree) {
      const Sparsity& own = trees[tree]->sparsity;
      for (int dof = 0; dof < own.size(); ++dof)
        for (int i = 0; i <= own.width(dof); ++i)
          meet({tree, dof, 1}, {tree, own.columns(dof)[i], 1});
    }
    for (const std::vector<Term>& terms : couplings)
      for (std::size_t i = 0; i < terms.size(); ++i)
        for (std::size_t j = 0; j <= i; ++j) meet(terms[i], terms[j]);
  }

  // By least degree, which keeps the fill-in low. The tree that is eliminated last comes first.
  std::vector<int> elimination_order() const {
    const int count = trees.size();
    std::vector<std::vector<int>> neighbours(count);
    const auto join = [&](int a, int b) {
      std::vector<int>& list = neighbours[a];
      if (a != b && std::find(list.begin(), list.end(), b) == list.end()) list.push_back(b);
    };
    for (const std::vector<Term>& terms : couplings) {
      join(terms.front().tree, terms.back().tree);
      join(terms.back().tree, terms.front().tree);
    }
    // Eliminating a jointed tree early would tie all its joints to its neighbours.
    const auto cost = [&](int tree) {
      return std::pair(trees[tree]->size() > 6, neighbours[tree].size());
    };
    std::vector<int> order(count);
    for (int i = 0; i < count; ++i) order[i] = i;
    for (auto end = order.end(); end != order.begin(); --end) {
      std::iter_swap(
          std::min_element(order.begin(), end, [&](int a, int b) { return cost(a) < cost(b); }),
          end - 1);
      const int gone = *(end - 1);
      for (int a : neighbours[gone]) {
        neighbours[a].erase(std::find(neighbours[a].begin(), neighbours[a].end(), gone));
        for (int b : neighbours[gone]) join(a, b);
      }
    }
    return order;
  }

  std::vector<int> offsets_;
  Sparsity sparsity_;
  std::vector<Slot> slots_;
  Vector values_, factors_, x_;
  std::size_t next_ = 0;
};

}  // namespace torquelab
