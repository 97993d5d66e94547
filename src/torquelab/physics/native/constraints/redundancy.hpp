// Finds the coordinates of rigid equalities that others already hold.
//
// A planar loop says three things of two freedoms. If its file's numbers are rounded, the third
// can't be met, and would jam it. So only coordinates that are independent of the earlier ones are
// held, as Gram-Schmidt with pivoting finds them.
#pragma once

#include "dynamics/linkage_state.hpp"

namespace torquelab {

// A rigid equality, with what is known of each coordinate.
struct RigidLoop {
  LinkageState* state;
  // The share of its row that no earlier one has, or 0 if it is redundant.
  std::array<double, 6> independence{};
};

// Of loops that share freedoms, directly or not.
class Redundancy {
 public:
  // A right angle typed as 1.57 gives 8e-4.
  static constexpr double least_independence = 3e-3;

  static std::vector<Redundancy> among(const Model& model, std::vector<RigidLoop>& loops);

  // Sets each coordinate's independence, from its slopes.
  void mark();

 private:
  struct Place {
    int column;  // in a row
    double scale;
  };

  Redundancy(const Model& model, std::vector<RigidLoop*> loops);
  void mark(RigidLoop& loop, int first, const Place* places);
  double* row(int number) { return basis_.data() + number * size_; }
  double inner(const double* a, const double* b) const;
  void remove(double* row, const double* unit) const;

  std::vector<RigidLoop*> loops_;
  std::vector<Place> places_;  // of each column of each loop
  Vector basis_;               // orthonormal rows, and then the candidates
  int size_, rank_ = 0;
};

}  // namespace torquelab
