// Projected Gauss-Seidel on a heap, under the same laws as Newton's method.
//
// In a heap that moves, dozens of contacts open, close, stick and slip in every step. Newton's
// method factors a matrix for each few of those, and a sweep settles them all at once. What sweeps
// are slow at, such as a heavy body on a light one, is left to Newton's, which starts where they
// stopped.
#pragma once

#include "solver/islands.hpp"

namespace torquelab {

class Sweeps {
 public:
  explicit Sweeps(Trees& trees)
      : trees_(trees), is_factored_(trees.all.size()), inverse_inertias_(trees.all.size()) {}

  // Leaves `next`, its twists and the impulses. Returns the last sweep's largest change, in m/s.
  double solve(Island& island, double tolerance);

 private:
  // One direction of a contact between lone bodies. `arms` are its Jacobian on each spin, and
  // `kicks` what a unit impulse does there.
  struct Axis {
    Vec3 linear, arms[2], kicks[2];
  };
  // Any other row of a Jacobian has one of these for each dof of its trees.
  struct Entry {
    int dof;
    double slope, kick;
  };
  // A row or a contact, with a copy of all that a sweep reads, so that it lies together.
  struct Block {
    Law* law;
    Contact* contact;  // if it is no row
    int first, size;   // of its axes; or of its entries, which it has for each direction in turn
    int friction_axes;
    double* bodies[2];
    double inverse_masses[2];
    double target, compliance, lower, upper, friction_coefficient;
    double mass, mobility, friction_mass, friction_mobility;
    double impulses[6];
    std::array<double, 2> sliding_target;
  };
  class LoneBodies;
  class AnyTrees;

  void start(Island& island);
  void factor(TreeState& tree);
  void add_lone(const Patch& patch, Contact& contact);
  void add_jointed(const Patch& patch, Contact& contact);
  void add_row(Row& row);
  double add_entries(Range<const int> dofs, const double* slopes);
  template <class Jacobian>
  void start_block(Block& block, const double* mobilities);
  template <class Jacobian, int MostAxes>
  double relax(Block& block);
  double sweep();
  void finish(Island& island);

  Trees& trees_;
  std::vector<char> is_factored_;  // by tree
  std::vector<Mat3> inverse_inertias_;
  std::vector<Axis> axes_;
  std::vector<Entry> entries_;
  std::vector<Block> lone_, jointed_;
  std::vector<int> dofs_;
  Vector slopes_, kicks_;
  Vec6 unmoved_{};  // the velocity of what never moves
};

}  // namespace torquelab
