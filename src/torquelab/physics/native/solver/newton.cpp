#include "solver/newton.hpp"

#include <numeric>

namespace torquelab {
namespace {

double size_of(const Cone<5>::Values& impulse) {
  return std::sqrt(std::inner_product(impulse.begin(), impulse.end(), impulse.begin(), 0.0));
}

int side_of(const Law& law) {
  constexpr double nearly = 1 - 1e-9;
  return law.impulse <= nearly * law.lower ? -1 : law.impulse >= nearly * law.upper ? 1 : 0;
}

}  // namespace

Newton::Newton(Trees& trees, const Vector& mobilities)
    : trees_(trees),
      mobilities_(mobilities),
      hessian_(trees),
      momentum_(trees.model.nv),
      gradient_(momentum_),
      direction_(momentum_),
      momentum_slope_(momentum_),
      twist_slopes_(trees.model.nv),
      wrenches_(trees.model.nv) {}

Convergence Newton::solve(Island& island, int most_iterations, double tolerance, double slack) {
  start(island);
  respond(0);
  // What is at rest stays so. The margin keeps the error from adding up to creep.
  if (const double imbalance = find_gradient(); imbalance < 1e-3 * tolerance)
    if (const Error error = law_error(); std::max(error.law, error.bound) < 1e-3 * tolerance)
      return {1, imbalance};
  const double allowed = slack * tolerance;
  double first_bounds = 0;
  island.for_each_contact([&](const Contact& contact) { first_bounds += contact.friction.bound; });
  Error previous{INFINITY, INFINITY};
  double moved = INFINITY;  // since the laws were last updated
  double relaxation = 1, growth = 1;
  for (int iteration = 1;; ++iteration) {
    note_frictions();
    find_direction();
    const double step = search_line();
    moved += advance(step);
    const double imbalance = find_gradient();
    Error error = law_error();
    // The slack is for errors that the next step takes back. A contact that its own friction lifts
    // could end every step with none. An impact is over too soon for that.
    const double most_stale = moved == INFINITY                 ? 0.05
                              : error.bounds < 2 * first_bounds ? 0.2
                                                                : INFINITY;
    // Where contacts outnumber the freedoms, load can shift among them for long and move nothing.
    error.bound = std::min(error.bound, moved);
    const double lawless = std::max(error.law, error.bound);
    const double residual = std::max(imbalance, lawless / slack);
    // A contact that is new would else slide for a step with no friction, however little that is.
    const bool needs_bounds = error.staleness > most_stale && error.bound > tolerance;
    if (!(residual > tolerance || needs_bounds) || iteration >= most_iterations)
      return {iteration, residual};
    const bool is_lawful = lawless <= allowed && !needs_bounds;
    if (is_lawful && step == 1 && take_linear_frictions(allowed)) {
      if (const double left = find_gradient(); left <= tolerance)
        return {iteration, std::max(left, lawless / slack)};
      respond(0), find_gradient();
    }
    if (is_lawful || imbalance > lawless) continue;
    // With much friction, the bounds can swing to and fro.
    if (error.bound > (needs_bounds ? 0.8 * previous.bound : std::max(allowed, previous.bound)))
      relaxation = std::max(0.25, 0.5 * relaxation);
    // Multipliers move only slowly under a load that is far above their penalty.
    const bool is_stalled =
        growth < 1e4 && error.law > std::max({allowed, error.bound, 0.5 * previous.law});
    growth *= is_stalled ? 10 : 1;
    update_laws(relaxation, is_stalled ? 10 : 1);
    previous = error, moved = 0;
    respond(0);
    find_gradient();
  }
}

void Newton::start(Island& island) {
  island_ = &island;
  hessian_.start(island);
  joints_.clear(), wide_rows_.clear();
  for (Row* row : island.rows)
    if (row->dofs.size() == 1)
      joints_.push_back({&row->law, row->dofs[0], row->slopes[0], side_of(row->law)});
    else
      wide_rows_.push_back(row);
  for (const TreeState* each : island.trees) {
    const int first = each->tree.first_v, size = each->size();
    double *change = direction_.data() + first, *momentum = momentum_.data() + first;
    bool has_changed = false;
    for (int i = 0; i < size; ++i)
      has_changed |= (change[i] = each->next[i] - each->predicted[i]) != 0;
    if (has_changed) each->tree.sparsity.multiply(each->mass.data(), change, momentum);
    for (int i = 0; i < size; ++i) momentum[i] = (has_changed ? momentum[i] : 0) + each->excess[i];
  }
}

// Sets every impulse for next + step * direction, and returns their power along the direction.
double Newton::respond(double step) {
  double power = 0;
  for (Patch* patch : island_->patches) {
    Vec6 twist = trees_.twists.between(patch->first, patch->second), slope{}, wrench{};
    if (step != 0)
      add_scaled(twist, step, slope = twist_slopes_.between(patch->first, patch->second));
    for (Contact& contact : island_->contacts_of(patch)) {
      contact.respond(twist);
      contact.add_impulse(wrench);
    }
    patch->wrench = wrench;
    power += dot(wrench, slope);
  }
  for (const auto& [law, dof, slope, _] : joints_) {
    law->respond(slope * (trees_.next[dof] + step * direction_[dof]));
    power += law->impulse * slope * direction_[dof];
  }
  for (Row* row : wide_rows_) {
    const double slope = step == 0 ? 0 : row->along(direction_);
    row->law.respond(row->along(trees_.next) + step * slope);
    power += row->law.impulse * slope;
  }
  return power;
}

void Newton::note_frictions() {
  frictions_.clear();
  island_->for_each_contact(
      [&](const Contact& contact) { frictions_.push_back(contact.friction); });
}

// A whole step balances the momentum exactly with the frictions that it was worked out for, which
// lie on their cones' tangents. If those are as good as the cones' own, they spare the last
// iterations. Returns whether it took them.
bool Newton::take_linear_frictions(double allowed) {
  constexpr double most_share = 0.02;  // of the bound, by which one may differ
  auto before = frictions_.begin();
  for (const Patch* patch : island_->patches)
    for (const Contact& contact : island_->contacts_of(patch)) {
      const Cone<5>& now = contact.friction;
      Cone<5>& linear = *before++;
      if (!(now.bound > 0)) continue;
      Cone<5>::Values off;
      linear.extend_to(now);
      for (int i = 0; i < 5; ++i) off[i] = linear.impulse[i] - now.impulse[i];
      if (!(size_of(off) <= std::min(most_share * now.bound, allowed * contact.mass))) return false;
    }
  before = frictions_.begin();
  island_->for_each_contact(
      [&](Contact& contact) { contact.friction.impulse = before++->impulse; });
  for (Patch* patch : island_->patches) {
    Vec6 wrench{};
    for (const Contact& contact : island_->contacts_of(patch)) contact.add_impulse(wrench);
    patch->wrench = wrench;
  }
  return !frictions_.empty();
}

// Returns the largest unbalanced impulse, as a velocity.
double Newton::find_gradient() {
  const bool has_patches = !island_->patches.empty();
  for (const TreeState* each : island_->trees) {
    const int first = each->tree.first_v;
    std::copy_n(momentum_.begin() + first, each->size(), gradient_.begin() + first);
    for (int i = 0; i < each->size() && has_patches; ++i) wrenches_[first + i] = {};
  }
  for (const Patch* patch : island_->patches)
    for (auto [dof, sign] : {std::pair(patch->first, 1.0), {patch->second, -1.0}})
      if (dof >= 0) add_scaled(wrenches_[dof], sign, patch->wrench);
  for (const auto& [law, dof, slope, _] : joints_) gradient_[dof] -= slope * law->impulse;
  for (const Row* row : wide_rows_)
    for (int i = 0; i < row->dofs.size() && row->law.impulse != 0; ++i)
      gradient_[row->dofs[i]] -= row->slopes[i] * row->law.impulse;
  double largest = 0;
  for (const TreeState* each : island_->trees) {
    const Tree& tree = each->tree;
    const int first = tree.first_v;
    double* gradient = gradient_.data() + first;
    for (int dof = tree.size() - 1; dof >= 0 && has_patches; --dof) {
      gradient[dof] -= dot(each->columns[dof], wrenches_[first + dof]);
      if (tree.parents[dof] >= 0)
        add_scaled(wrenches_[first + tree.parents[dof]], 1, wrenches_[first + dof]);
    }
    const bool has_followers = tree.has_followers();
    if (has_followers) {
      on_leaders_.assign(tree.independent_count, 0.0);
      for (int dof = 0; dof < tree.size(); ++dof)
        on_leaders_[tree.dofs[dof].leader] += tree.dofs[dof].scale * gradient[dof];
    }
    for (int dof = 0; dof < tree.size(); ++dof) {
      const double unbalanced = has_followers ? on_leaders_[tree.dofs[dof].leader] : gradient[dof];
      largest = std::max(largest, std::abs(unbalanced) * mobilities_[first + dof]);
    }
  }
  return largest;
}

// Newton's step for a joint that slides takes no account of sticking, and so leaps over it. A line
// search would then settle one joint in each iteration. So the step is solved for again until each
// joint ends as it was taken to (a primal-dual active set), which costs far less.
void Newton::find_direction() {
  constexpr int most_attempts = 12, most_bold_attempts = 4;
  hessian_.find();
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    solve_for_sides();
    if (!revise_sides(attempt < most_bold_attempts)) return;
  }
  for (JointRow& joint : joints_) joint.side = side_of(*joint.law);
  solve_for_sides();
}

void Newton::solve_for_sides() {
  for (const TreeState* each : island_->trees)
    for (int dof = each->tree.first_v, end = dof + each->size(); dof < end; ++dof)
      direction_[dof] = -gradient_[dof];
  for (const auto& [law, dof, slope, side] : joints_) {
    const double taken = side == 0  ? law->unbounded(law->velocity)
                         : side < 0 ? law->lower
                                    : law->upper;
    direction_[dof] += slope * (taken - law->impulse);
  }
  hessian_.solve(joints_, direction_);
}

// Returns whether any was wrong. All at once can go round in a circle, and one at a time cannot. A
// slide never turns round without first sticking.
bool Newton::revise_sides(bool all_at_once) {
  bool has_revised = false;
  for (auto& [law, dof, slope, side] : joints_) {
    const double impulse = law->unbounded(law->velocity + slope * direction_[dof]);
    const int found = impulse < law->lower ? -1 : impulse > law->upper ? 1 : 0;
    if (found == side) continue;
    side = side == 0 ? found : 0;
    has_revised = true;
    if (!all_at_once) break;
  }
  return has_revised;
}

// Returns a step at which the cost's slope is nearly zero, and leaves the impulses set for it.
double Newton::search_line() {
  double offset = 0, curvature = 0, low_slope = 0;
  for (const TreeState* each : island_->trees) {
    const int first = each->tree.first_v;
    each->tree.sparsity.multiply(each->mass.data(), direction_.data() + first,
                                 momentum_slope_.data() + first);
    if (!island_->patches.empty()) each->find_twists(direction_, twist_slopes_);
    for (int dof = first; dof < first + each->size(); ++dof) {
      offset += direction_[dof] * momentum_[dof];
      curvature += direction_[dof] * momentum_slope_[dof];
      low_slope += direction_[dof] * gradient_[dof];
    }
  }
  const double enough = 0.1 * std::abs(low_slope);
  double low = 0, high = 1, high_slope = 0, step = 1;
  for (int trial = 0;; ++trial) {
    const double slope = offset + step * curvature - respond(step);
    if (!(std::abs(slope) > enough) || (trial == 0 && slope < 0) || !(low_slope < 0) || trial == 60)
      return step;
    (slope < 0 ? low : high) = step;
    (slope < 0 ? low_slope : high_slope) = slope;
    // The secant alone crawls along a kink, so every other trial bisects.
    step = low + (high - low) * (trial % 2 ? 0.5 : low_slope / (low_slope - high_slope));
  }
}

// Returns the largest change of a velocity.
double Newton::advance(double step) {
  double largest = 0;
  for (const TreeState* each : island_->trees)
    for (int dof = each->tree.first_v, end = dof + each->size(); dof < end; ++dof) {
      trees_.next[dof] += step * direction_[dof];
      largest = std::max(largest, std::abs(step * direction_[dof]));
      momentum_[dof] += step * momentum_slope_[dof];
      if (!island_->patches.empty()) add_scaled(trees_.twists[dof], step, twist_slopes_[dof]);
    }
  return largest;
}

// How far the impulses are from the exact laws, as a velocity.
Newton::Error Newton::law_error() const {
  Error error;
  double excesses = 0;
  for (const Row* row : island_->rows)
    if (row->law.penalty < INFINITY) error.law = std::max(error.law, row->law.error());
  island_->for_each_contact([&](const Contact& contact) {
    if (contact.push.penalty < INFINITY) error.law = std::max(error.law, contact.push.error());
    const Cone<5>& friction = contact.friction;
    if (friction.axes == 0 || !contact.is_active()) return;
    if (friction.bound > 0) error.law = std::max(error.law, friction.error());
    const double bound = contact.friction_coefficient * contact.push.impulse;
    const double size = size_of(friction.impulse);
    const double excess = friction.scale < 1 ? std::abs(size - bound) : size - bound;
    error.bound = std::max(error.bound, excess / contact.mass);
    error.bounds += bound, excesses += std::max(excess, 0.0);
  });
  error.staleness = excesses / (error.bounds + 1e-300);
  return error;
}

void Newton::update_laws(double relaxation, double growth) {
  for (Row* row : island_->rows) row->law.update(growth);
  island_->for_each_contact([&](Contact& contact) {
    contact.push.update(growth);
    Cone<5>& friction = contact.friction;
    if (friction.axes == 0) return;
    friction.update(growth);
    friction.bound +=
        relaxation * (contact.friction_coefficient * contact.push.impulse - friction.bound);
  });
}

}  // namespace torquelab
