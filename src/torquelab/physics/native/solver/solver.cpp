#include "solver/solver.hpp"

#include "solver/scaling.hpp"

namespace torquelab {
namespace {

// Sweeps pay from this many trees. Below this speed, they would sway a tall stack.
constexpr std::size_t least_heap = 3;
constexpr double stirring = 1e-3;  // m/s

}  // namespace

Solver::Solver(Trees& trees)
    : trees_(trees), mobilities_(trees.model.nv), newton_(trees, mobilities_), sweeps_(trees) {}

void Solver::solve(Problem& problem, const Sleep& sleep, bool is_cold) {
  is_cold_ = is_cold, convergence = {}, has_bounced_ = false;
  islands = finder_.find(trees_, sleep, problem);
  for (Island& island : islands) {
    if ((island.is_solved = acts(island))) {
      for (TreeState* each : island.trees) each->guess(each->next);
      start_from_next(island);
      converge(island, is_cold ? 0 : 10);
      continue;
    }
    for (TreeState* each : island.trees) std::copy_n(each->predicted, each->size(), each->next);
    island.for_each_law([](Law& law) { law.impulse = 0; });
  }
}

void Solver::project(Island& island) {
  for (TreeState* each : island.trees) std::copy_n(each->predicted, each->size(), each->next);
  start_from_next(island);
  newton_.solve(island, 1, 0, 1);
}

// Whether `predicted` is not yet the answer.
bool Solver::acts(const Island& island) const {
  for (const TreeState* each : island.trees)
    if (!each->is_free()) return true;
  for (const Row* row : island.rows)
    if (!row->law.is_one_sided() || row->along(trees_.predicted) < row->law.target) return true;
  for (const Patch* patch : island.patches) {
    const Vec6 twist = trees_.predicted_twists.between(patch->first, patch->second);
    for (const Contact& contact : island.contacts_of(patch))
      if (dot(contact.normal, twist) < contact.push.target) return true;
  }
  return false;
}

void Solver::start_from_next(Island& island) {
  if (!island.patches.empty())
    for (TreeState* each : island.trees) each->find_twists(trees_.next, trees_.twists);
  scale_by_mass(island, trees_, mobilities_);
}

// The multipliers carry an error in the laws into the next step, where it is taken back. So
// contacts that move may be off by more. A cold start has no such past, and is solved with a
// margin.
void Solver::converge(Island& island, double looseness) {
  const double speed = fastest_contact(island),
               tolerance = trees_.model.tolerance * (is_cold_ ? 0.1 : 1);
  const double slack = 1 + looseness * std::sqrt(speed / tolerance);
  Convergence found{1, INFINITY};
  if (island.trees.size() >= least_heap && speed > stirring)
    found.residual = sweeps_.solve(island, slack * tolerance) / slack;
  if (!(found.residual <= tolerance))
    found = newton_.solve(island, trees_.model.most_iterations, tolerance, slack);
  convergence = {std::max(convergence.iterations, found.iterations),
                 std::max(convergence.residual, found.residual)};
}

// The speed at which points that push, or are about to, slide or close.
double Solver::fastest_contact(const Island& island) const {
  double fastest = 0;
  for (const Patch* patch : island.patches) {
    const Vec6 twist = trees_.twists.between(patch->first, patch->second);
    for (const Contact& contact : island.contacts_of(patch)) {
      const Vec3 velocity = velocity_at(contact.point, twist);
      if (contact.push.impulse > 0 || dot(contact.normal, twist) < contact.push.target)
        fastest = std::max(fastest, dot(velocity, velocity));
    }
  }
  return std::sqrt(fastest);
}

}  // namespace torquelab
