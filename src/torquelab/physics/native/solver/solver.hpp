// Solves a Problem, island by island.
#pragma once

#include "solver/newton.hpp"
#include "solver/sweeps.hpp"

namespace torquelab {

class Solver {
 public:
  explicit Solver(Trees& trees);

  // Sets `next` for every tree that is awake, and each impulse. The trees of an island that is
  // solved get their twists too. `is_cold` says that no impulses of a last step are known.
  void solve(Problem& problem, const Sleep& sleep, bool is_cold);
  // Then, lets what struck rebound. The trees still move by `drift`, so they end at the surface.
  void bounce();
  bool has_bounced() const { return has_bounced_; }
  const double* drift(const TreeState& tree) const {
    return has_bounced_ ? drift_.data() + tree.tree.first_v : tree.next;
  }

  // One Newton step from `predicted`, which is exact if every law is a linear spring.
  void project(Island& island);

  Range<Island> islands;
  Convergence convergence;  // the worst of any island

 private:
  bool acts(const Island& island) const;
  void start_from_next(Island& island);
  void converge(Island& island, double looseness);
  double fastest_contact(const Island& island) const;
  bool is_struck(const Island& island) const;
  bool strikes(const Law& law, double velocity) const;
  void pass_on_impacts(Island& island);

  Trees& trees_;
  Vector mobilities_, drift_;
  Islands finder_;
  Newton newton_;
  Sweeps sweeps_;
  bool is_cold_ = false, has_bounced_ = false;
};

}  // namespace torquelab
