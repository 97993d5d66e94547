// One linear system over the independent velocities of several trees.
//
// This is the one place where mimic joints are tied to their leaders: a follower's row and column
// are added, scaled, to its leader's.
#pragma once

#include "model/tree.hpp"

namespace torquelab {

// Degrees of freedom are numbered among those of all of a model's trees.
class Assembly {
 public:
  using Couplings = std::vector<std::vector<int>>;

  // The trees are in rising order. Each of `couplings` lists dofs that all act on each other.
  Assembly(std::vector<const Tree*> trees, Couplings couplings);

  // Each tree's entries in turn, and then each coupling's lower triangle, row by row.
  void clear();
  void add_next(const Vector& values);

  // The matrix can be factored many times, each with its own additions to the diagonal.
  void start_factors() { factors_ = values_; }
  void stiffen(int dof, double stiffness);
  void factor() { sparsity_.factor(factors_.data()); }
  // In place. x[0] is of the dof numbered `origin`.
  void solve(double* x, int origin = 0);

  const std::vector<const Tree*> trees;
  const Couplings couplings;

 private:
  struct Place {
    int dof, tree;  // the tree is numbered among those that are assembled
    int unknown;
    double scale;
  };
  struct Slot {
    int entry;
    double weight;
  };

  const Place& place_of(int dof) const;
  template <class Visit>
  void for_each_entry(Visit visit) const;
  std::vector<int> elimination_order() const;

  std::vector<Place> places_;
  Sparsity sparsity_;
  std::vector<Slot> slots_;
  Vector values_, factors_, x_;
  std::size_t next_ = 0;
};

}  // namespace torquelab
