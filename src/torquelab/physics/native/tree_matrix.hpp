// A symmetric matrix with the sparsity of a mass matrix: entry (i, j) is zero unless one of the two
// degrees of freedom carries the other. Factoring from the leaves makes no fill-in.
#pragma once

#include <vector>

namespace torquelab {

using Vector = std::vector<double>;

class TreeMatrix {
 public:
  // parents[dof] is less than dof, and -1 at a root.
  explicit TreeMatrix(const std::vector<int>& parents) : depth_(parents.size()) {
    for (int dof = 0; dof < size(); ++dof) {
      start_.push_back(ancestors_.size());
      const int parent = parents[dof];
      depth_[dof] = parent < 0 ? 0 : depth_[parent] + 1;
      for (int level = 0; level < depth_[dof]; ++level)
        ancestors_.push_back(int(chain(parent)[level]));
      ancestors_.push_back(dof);
    }
    values.resize(ancestors_.size());
  }

  int size() const { return depth_.size(); }
  int depth(int dof) const { return depth_[dof]; }
  // Both run from the root down to `dof` itself, so they hold depth(dof) + 1 entries.
  const int* chain(int dof) const { return &ancestors_[start_[dof]]; }
  double* row(int dof) { return &values[start_[dof]]; }
  const double* row(int dof) const { return &values[start_[dof]]; }
  double& diagonal(int dof) { return row(dof)[depth_[dof]]; }

  void multiply(const Vector& x, Vector& product) const {
    for (int dof = 0; dof < size(); ++dof) {
      const double* entries = row(dof);
      const int* above = chain(dof);
      double sum = entries[depth_[dof]] * x[dof];
      for (int level = 0; level < depth_[dof]; ++level) {
        sum += entries[level] * x[above[level]];
        product[above[level]] += entries[level] * x[dof];
      }
      product[dof] = sum;
    }
  }

  // In place, into L' D L with the reciprocal of D on the diagonal.
  void factor() {
    for (int dof = size() - 1; dof >= 0; --dof) {
      double* __restrict entries = row(dof);
      const double reciprocal = entries[depth_[dof]] = 1 / entries[depth_[dof]];
      for (int level = depth_[dof] - 1; level >= 0; --level) {
        const double ratio = entries[level] * reciprocal;
        double* __restrict above = row(chain(dof)[level]);
        for (int i = 0; i <= level; ++i) above[i] -= ratio * entries[i];
        entries[level] = ratio;
      }
    }
  }

  // In place, after factor().
  void solve(Vector& x) const {
    for (int dof = size() - 1; dof >= 0; --dof) {
      const double own = x[dof];
      for (int level = 0; level < depth_[dof]; ++level)
        x[chain(dof)[level]] -= row(dof)[level] * own;
    }
    for (int dof = 0; dof < size(); ++dof) {
      double own = x[dof] * row(dof)[depth_[dof]];
      for (int level = 0; level < depth_[dof]; ++level)
        own -= row(dof)[level] * x[chain(dof)[level]];
      x[dof] = own;
    }
  }

  Vector values;

 private:
  std::vector<int> depth_, start_, ancestors_;
};

}  // namespace torquelab
