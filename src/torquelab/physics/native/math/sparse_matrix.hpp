// Symmetric positive definite matrices, factored from the last row up. A mass matrix then has no
// fill-in: entry (i, j) is zero unless one of the two degrees of freedom carries the other.
#pragma once

#include <vector>

namespace torquelab {

// Which entries of the lower triangle are kept, with room for all that factoring fills in.
class Sparsity {
 public:
  Sparsity() = default;
  // rows[i] has columns below i, in any order and with repeats.
  explicit Sparsity(std::vector<std::vector<int>> rows);
  // parents[dof] is less than dof, and -1 at a root. Each row then lists a dof's ancestors.
  static Sparsity of_tree(const std::vector<int>& parents);

  int size() const { return starts_.size() - 1; }
  int entry_count() const { return columns_.size(); }
  int start(int row) const { return starts_[row]; }
  int diagonal(int row) const { return starts_[row + 1] - 1; }
  int width(int row) const { return diagonal(row) - start(row); }        // left of the diagonal
  const int* columns(int row) const { return &columns_[starts_[row]]; }  // rising, to the diagonal
  int entry(int row, int column) const;

  void multiply(const double* values, const double* x, double* product) const;
  // In place, into L' D L with the reciprocal of D on the diagonal.
  void factor(double* values) const;
  // In place, with values that are factored.
  void solve(const double* values, double* x) const;

 private:
  template <class Change>
  void subtract(double* values, const int* others, int last, Change change) const;
  void eliminate(double* values, int row) const;
  void eliminate_two(double* values, int row) const;

  std::vector<int> starts_{0}, columns_;
};

}  // namespace torquelab
