// The matrix of a Newton step, M + sum of J' D J, where D is how an impulse falls with its
// velocity.
#pragma once

#include "solver/islands.hpp"

namespace torquelab {

// A row of one dof. It adds only to the diagonal, so whether it is at a bound is cheap to revise.
struct JointRow {
  Law* law;
  int dof;
  double slope;
  int side;  // -1 or +1 if Newton's step takes it to be at its lower or upper bound, and else 0
};

class Hessian {
 public:
  explicit Hessian(const Trees& trees);

  void start(const Island& island);
  // At the impulses as they are. It leaves out the rows of one dof.
  void find();
  // Turns an impulse on all dofs into the change of velocity that it gives, in place.
  void solve(const std::vector<JointRow>& joints, Vector& impulse);

 private:
  bool presses(const Patch& patch) const;
  bool is_one_plain_tree() const;
  bool add_stiffness(const Patch& patch, Mat6& stiffness) const;
  void add_fixed_patches();
  void add_carried_stiffness(const TreeState& tree, Vector& values);
  void add_coupling(const Patch& patch);
  void add_coupling(const Row& row, bool is_first);
  void assemble();
  void find_assembly();

  const Trees& trees_;
  const Island* island_ = nullptr;
  std::vector<Vector> own_;                           // by tree, as sparse as its mass matrix
  std::vector<std::unique_ptr<Assembly>> assembled_;  // by the first tree of its last island
  Assembly* assembly_ = nullptr;
  bool is_assembled_ = false;
  std::vector<char> is_coupled_;  // by the island's patches: whether it is in the assembly
  Vector factors_, coupling_;
  std::vector<Mat6> stiffnesses_;
  std::vector<int> stiffness_at_;  // by dof, or -1
  std::vector<Vec6> columns_;
  std::vector<const Tree*> members_;
  Assembly::Couplings couplings_;
};

}  // namespace torquelab
