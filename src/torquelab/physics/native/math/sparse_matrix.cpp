#include "math/sparse_matrix.hpp"

#include <algorithm>
#include <cassert>

namespace torquelab {

Sparsity::Sparsity(std::vector<std::vector<int>> rows) {
  for (int i = int(rows.size()) - 1; i >= 0; --i) {
    std::vector<int>& row = rows[i];
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
    assert(row.empty() || row.back() < i);
    if (!row.empty()) rows[row.back()].insert(rows[row.back()].end(), row.begin(), row.end() - 1);
  }
  for (int i = 0; i < int(rows.size()); ++i) {
    columns_.insert(columns_.end(), rows[i].begin(), rows[i].end());
    columns_.push_back(i);
    starts_.push_back(columns_.size());
  }
}

Sparsity Sparsity::of_tree(const std::vector<int>& parents) {
  std::vector<std::vector<int>> rows;
  for (int parent : parents) {
    rows.push_back(parent < 0 ? std::vector<int>() : rows[parent]);
    if (parent >= 0) rows.back().push_back(parent);
  }
  return Sparsity(std::move(rows));
}

int Sparsity::entry(int row, int column) const {
  const int* found = std::lower_bound(columns(row), columns(row) + width(row), column);
  assert(*found == column);
  return found - columns_.data();
}

void Sparsity::multiply(const double* values, const double* x, double* product) const {
  for (int row = 0; row < size(); ++row) {
    const double* entries = values + start(row);
    const int* others = columns(row);
    const int count = width(row);
    const double own = x[row];
    double sum = entries[count] * own;
    for (int i = 0; i < count; ++i) {
      sum += entries[i] * x[others[i]];
      product[others[i]] += entries[i] * own;
    }
    product[row] = sum;
  }
}

// Takes `change(i)` from the entry in each of a row's columns up to `last`, in that column's row.
template <class Change>
void Sparsity::subtract(double* values, const int* others, int last, Change change) const {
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

inline void Sparsity::eliminate(double* values, int row) const {
  double* entries = values + start(row);
  const double reciprocal = entries[width(row)] = 1 / entries[width(row)];
  for (int last = width(row) - 1; last >= 0; --last) {
    const double ratio = entries[last] * reciprocal;
    subtract(values, columns(row), last, [=](int i) { return ratio * entries[i]; });
    entries[last] = ratio;
  }
}

inline void Sparsity::eliminate_two(double* values, int row) const {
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

void Sparsity::factor(double* values) const {
  for (int row = size() - 1; row >= 0; --row) {
    // Along a chain, a row has its parent's columns. Two such rows go up in one pass.
    const int count = width(row);
    if (count > 2 && columns(row)[count - 1] == row - 1 && width(row - 1) == count - 1)
      eliminate_two(values, row--);
    else
      eliminate(values, row);
  }
}

void Sparsity::solve(const double* values, double* x) const {
  for (int row = size() - 1; row >= 0; --row) {
    const double own = x[row], *entries = values + start(row);
    const int* others = columns(row);
    for (int i = 0, count = width(row); i < count; ++i) x[others[i]] -= entries[i] * own;
  }
  for (int row = 0; row < size(); ++row) {
    const double* entries = values + start(row);
    const int* others = columns(row);
    const int count = width(row);
    double own = x[row] * entries[count];
    for (int i = 0; i < count; ++i) own -= entries[i] * x[others[i]];
    x[row] = own;
  }
}

}  // namespace torquelab
