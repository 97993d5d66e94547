// Symmetric positive definite matrices, factored from the last row up. A mass matrix then has no
// fill-in: entry (i, j) is zero unless one of the two degrees of freedom carries the other.
#pragma once

#include "math/spatial.hpp"

namespace torquelab {

// Which entries of the lower triangle are kept, with room for all that factoring fills in.
class Sparsity {
 public:
  Sparsity() = default;

  // rows[i] has columns below i, in any order and with repeats.
  explicit Sparsity(std::vector<std::vector<int>> rows) {
    for (int i = int(rows.size()) - 1; i >= 0; --i) {
      std::vector<int>& row = rows[i];
      std::sort(row.begin(), row.end());
      row.erase(std::unique(row.begin(), row.end()), row.end());
      if (!row.empty()) rows[row.back()].insert(rows[row.back()].end(), row.begin(), row.end() - 1);
    }
    for (int i = 0; i < int(rows.size()); ++i) {
      columns_.insert(columns_.end(), rows[i].begin(), rows[i].end());
      columns_.push_back(i);
      starts_.push_back(columns_.size());
    }
  }

  // parents[dof] is less than dof, and -1 at a root. Each row then lists a dof's ancestors.
  static Sparsity of_tree(const std::vector<int>& parents) {
    std::vector<std::vector<int>> rows;
    for (int parent : parents) {
      rows.push_back(parent < 0 ? std::vector<int>() : rows[parent]);
      if (parent >= 0) rows.back().push_back(parent);
    }
    return Sparsity(std::move(rows));
  }

  int size() const { return starts_.size() - 1; }
  int entry_count() const { return columns_.size(); }
  int start(int row) const { return starts_[row]; }
  int diagonal(int row) const { return starts_[row + 1] - 1; }
  int width(int row) const { return diagonal(row) - start(row); }        // left of the diagonal
  const int* columns(int row) const { return &columns_[starts_[row]]; }  // rising, to the diagonal
  int entry(int row, int column) const {
    return std::lower_bound(columns(row), columns(row) + width(row), column) - columns_.data();
  }

  void multiply(const Vector& values, const Vector& x, Vector& product) const {
    for (int row = 0; row < size(); ++row) {
      const double* entries = &values[start(row)];
      const int* others = columns(row);
      const int count = width(row);
      double sum = entries[count] * x[row];
      for (int i = 0; i < count; ++i) {
        sum += entries[i] * x[others[i]];
        product[others[i]] += entries[i] * x[row];
      }
      product[row] = sum;
    }
  }

  // In place, into L' D L with the reciprocal of D on the diagonal.
  void factor(Vector& values) const {
    for (int row = size() - 1; row >= 0; --row) {
      // Along a chain, a row has its parent's columns. Two such rows go up in one pass.
      const int count = width(row);
      if (count > 2 && columns(row)[count - 1] == row - 1 && width(row - 1) == count - 1)
        eliminate_two(values.data(), row--);
      else
        eliminate(values.data(), row);
    }
  }

  // In place, with values that are factored.
  void solve(const Vector& values, Vector& x) const {
    for (int row = size() - 1; row >= 0; --row) {
      const double own = x[row], *entries = &values[start(row)];
      const int* others = columns(row);
      for (int i = 0, count = width(row); i < count; ++i) x[others[i]] -= entries[i] * own;
    }
    for (int row = 0; row < size(); ++row) {
      const double* entries = &values[start(row)];
      const int* others = columns(row);
      const int count = width(row);
      double own = x[row] * entries[count];
      for (int i = 0; i < count; ++i) own -= entries[i] * x[others[i]];
      x[row] = own;
    }
  }

 private:
  // Takes `change(i)` from the entry in each of a row's columns up to `last`, in that column's row.
  template <class Change>
  void subtract(double* values, const int* others, int last, Change change) const {
    double* __restrict above = values + start(others[last]);
    if (width(others[last]) == last) {  // the same columns, as always in a tree
      for (int i = 0; i <= last; ++i) above[i] -= change(i);
      return;
    }
    const int* theirs = columns(others[last]);
    for (int i = 0, at = 0; i <= last; ++i, ++at) {
      while (theirs[at] != others[i]) ++at;
      above[at] -= change(i);
    }
  }

  void eliminate(double* values, int row) const {
    double* entries = values + start(row);
    const double reciprocal = entries[width(row)] = 1 / entries[width(row)];
    for (int last = width(row) - 1; last >= 0; --last) {
      const double ratio = entries[last] * reciprocal;
      subtract(values, columns(row), last, [=](int i) { return ratio * entries[i]; });
      entries[last] = ratio;
    }
  }

  void eliminate_two(double* values, int row) const {
    const int shared = width(row - 1);
    double *lower = values + start(row), *upper = values + start(row - 1);
    const double of_lower = lower[shared + 1] = 1 / lower[shared + 1];
    const double between = lower[shared] * of_lower;
    for (int i = 0; i <= shared; ++i) upper[i] -= between * lower[i];
    lower[shared] = between;
    const double of_upper = upper[shared] = 1 / upper[shared];
    for (int last = shared - 1; last >= 0; --last) {
      const double a = lower[last] * of_lower, b = upper[last] * of_upper;
      subtract(values, columns(row), last, [=](int i) { return a * lower[i] + b * upper[i]; });
      lower[last] = a, upper[last] = b;
    }
  }

  std::vector<int> starts_{0}, columns_;
};

}  // namespace torquelab
