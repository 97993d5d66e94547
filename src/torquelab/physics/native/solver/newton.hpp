// Solves an island by Newton's method with a line search. See problem.hpp for what it minimises.
//
// The multipliers and the friction bounds follow the new impulses until they stop changing, which
// gives Coulomb's law itself, and not its convex relaxation.
#pragma once

#include "solver/hessian.hpp"

namespace torquelab {

class Newton {
 public:
  // `mobilities` are those of scale_by_mass.
  Newton(Trees& trees, const Vector& mobilities);

  // Starts from `next` and its twists, and leaves the answer there. The impulses must balance the
  // momentum within `tolerance`, and obey their laws within `slack` times that.
  Convergence solve(Island& island, int most_iterations, double tolerance, double slack);

 private:
  struct Error {
    double law = 0, bound = 0;
    double bounds = 0;     // the sum of what the pushes allow
    double staleness = 0;  // the share by which the bounds differ from that
  };

  void start(Island& island);
  double respond(double step);
  double find_gradient();
  void find_direction();
  void solve_for_sides();
  bool revise_sides(bool all_at_once);
  double search_line();
  void note_frictions();
  bool take_linear_frictions(double allowed);
  double advance(double step);
  Error law_error() const;
  void update_laws(double relaxation, double growth);

  Trees& trees_;
  const Vector& mobilities_;
  Island* island_ = nullptr;
  Hessian hessian_;
  std::vector<JointRow> joints_;
  std::vector<Row*> wide_rows_;
  std::vector<Cone<5>> frictions_;  // by contact, where Newton's step began
  // By dof. The momentum is what the constraints have to give.
  Vector momentum_, gradient_, direction_, momentum_slope_, on_leaders_;
  Spatials twist_slopes_, wrenches_;
};

}  // namespace torquelab
