// Finds an island's velocity v at the end of a step, with M (v - free) = sum of J' impulse(J v).
//
// With the multipliers and the friction bounds held fixed, that is the minimum of a convex cost,
// found by Newton's method with a line search. Both then follow the new impulses until they stop
// changing, which gives rigid contact and Coulomb's law itself, not its convex relaxation.
#pragma once

#include <numeric>

#include "solver/hessian.hpp"

namespace torquelab {

struct Convergence {
  int iterations;
  double residual;  // m/s or rad/s
};

class Solver {
 public:
  // Starts from each member's `next` and its twists, and leaves the answer there. The impulses must
  // balance the momentum within `tolerance`, and obey their laws within `leeway` times that.
  Convergence solve(Island& island, int most, double tolerance, double leeway) {
    island_ = &island;
    hessian_.start(island);
    for (TreeState* m : island.members) find_momentum(*m);
    respond(0);
    // What is at rest stays so. The margin keeps the error from adding up to creep.
    if (const double imbalance = find_gradient(); imbalance < 1e-3 * tolerance)
      if (const Error error = law_error();
          std::max(error.multiplier, error.bound) < 1e-3 * tolerance)
        return {1, imbalance};
    const double allowed = leeway * tolerance;
    Error previous{INFINITY, INFINITY};
    double moved = INFINITY;  // since the laws were last updated
    double relaxation = 1, growth = 1;
    for (int iteration = 1;; ++iteration) {
      find_direction();
      moved += advance(search_line());
      const double imbalance = find_gradient();
      Error error = law_error();
      // Where contacts outnumber the freedoms, load can shift among them for long and move nothing.
      error.bound = std::min(error.bound, moved);
      const double lawless = std::max(error.multiplier, error.bound);
      const double residual = std::max(imbalance, lawless / leeway);
      if (!(residual > tolerance) || iteration == most) return {iteration, residual};
      if (lawless <= allowed || imbalance > 0.3 * lawless) continue;
      // With much friction, the bounds can swing to and fro.
      if (error.bound > std::max(allowed, previous.bound))
        relaxation = std::max(0.25, 0.5 * relaxation);
      // Multipliers move only slowly under a load that is far above their penalty.
      const bool is_stalled =
          error.multiplier > std::max({allowed, error.bound, 0.5 * previous.multiplier}) &&
          growth < 1e4;
      growth *= is_stalled ? 10 : 1;
      update_laws(relaxation, is_stalled ? 10 : 1);
      previous = error, moved = 0;
      respond(0);
      find_gradient();
    }
  }

 private:
  static constexpr int most_attempts = 12, most_bold_attempts = 4;

  struct Error {
    double multiplier = 0, bound = 0;
  };

  bool has_contacts() const { return !island_->manifolds.empty(); }

  // That the constraints have to give. One that is held starts at its `free`.
  static void find_momentum(TreeState& m) {
    if (m.is_held) {
      m.momentum = m.excess;
      return;
    }
    for (int dof = 0; dof < m.tree.size(); ++dof) m.direction[dof] = m.next[dof] - m.free[dof];
    m.tree.sparsity.multiply(m.mass, m.direction, m.momentum);
  }

  // Sets every impulse for next + step * direction, and returns their power along the direction.
  double respond(double step) {
    double power = 0;
    for (Manifold& manifold : island_->manifolds) {
      Vec6 twist = manifold.relative(&TreeState::twists), slope{}, wrench{};
      if (step != 0) add_scaled(twist, step, slope = manifold.relative(&TreeState::twist_slopes));
      for (int i = manifold.first_contact; i < manifold.end_contact; ++i)
        island_->contacts[i].respond(twist, wrench);
      manifold.wrench = wrench;
      power += dot(wrench, slope);
    }
    for (TreeState* m : island_->members) {
      const auto velocity = [&](int dof) { return m->next[dof] + step * m->direction[dof]; };
      for (Stop& stop : m->stops) {
        stop.law.respond(stop.direction * velocity(stop.dof));
        power += stop.direction * stop.law.impulse * m->direction[stop.dof];
      }
      for (auto& [dof, friction, _] : m->frictions) {
        friction.respond({velocity(dof)});
        power += friction.impulse[0] * m->direction[dof];
      }
    }
    for (LinkageState* tie : island_->ties)
      for (Coordinate& coordinate : tie->coordinates) {
        if (!coordinate.has_law()) {
          coordinate.impulse = 0;
          continue;
        }
        const double slope = step == 0 ? 0 : tie->rate(coordinate, &TreeState::direction);
        coordinate.respond(tie->rate(coordinate, &TreeState::next) + step * slope);
        power += coordinate.impulse * slope;
      }
    return power;
  }

  // Returns the largest unbalanced impulse, as a velocity.
  double find_gradient() {
    if (has_contacts())
      for (TreeState* m : island_->members)
        std::fill(m->wrenches.begin(), m->wrenches.end(), Vec6{});
    for (const Manifold& manifold : island_->manifolds)
      for (auto [side, sign] : {std::pair(manifold.first, 1.0), {manifold.second, -1.0}})
        if (side.member) add_scaled(side.member->wrenches[side.dof], sign, manifold.wrench);
    for (TreeState* m : island_->members) m->gradient = m->momentum;
    for (const LinkageState* tie : island_->ties)
      for (const Coordinate& coordinate : tie->coordinates)
        if (coordinate.impulse != 0)
          tie->spread(coordinate, -coordinate.impulse, &TreeState::gradient);
    double largest = 0;
    for (TreeState* m : island_->members) {
      const Tree& tree = m->tree;
      for (const Stop& stop : m->stops) m->gradient[stop.dof] -= stop.direction * stop.law.impulse;
      for (const auto& [dof, friction, _] : m->frictions) m->gradient[dof] -= friction.impulse[0];
      for (int dof = tree.size() - 1; dof >= 0 && has_contacts(); --dof) {
        m->gradient[dof] -= dot(m->columns[dof], m->wrenches[dof]);
        if (tree.parents[dof] >= 0) add_scaled(m->wrenches[tree.parents[dof]], 1, m->wrenches[dof]);
      }
      on_leaders_.assign(tree.independent_count, 0.0);
      for (int dof = 0; dof < tree.size(); ++dof)
        on_leaders_[tree.dofs[dof].leader] += tree.dofs[dof].scale * m->gradient[dof];
      for (int dof = 0; dof < tree.size(); ++dof)
        largest =
            std::max(largest, std::abs(on_leaders_[tree.dofs[dof].leader]) * m->mobilities[dof]);
    }
    return largest;
  }

  // Newton's step for a joint that slides takes no account of sticking, and so leaps over it. A
  // line search would then settle one joint in each iteration. So the step is solved for again
  // until each joint ends as it was taken to (a primal-dual active set), which costs far less.
  void find_direction() {
    hessian_.find();
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      solve_for_signs();
      if (!revise_signs(attempt < most_bold_attempts)) return;
    }
    for (TreeState* m : island_->members)
      for (JointFriction& joint : m->frictions) joint.take_sign_of(joint.law.impulse[0]);
    solve_for_signs();
  }

  void solve_for_signs() {
    for (TreeState* m : island_->members) {
      for (int dof = 0; dof < m->tree.size(); ++dof) m->direction[dof] = -m->gradient[dof];
      for (const JointFriction& joint : m->frictions)
        m->direction[joint.dof] += joint.impulse_at(m->next[joint.dof]) - joint.law.impulse[0];
    }
    hessian_.solve();
  }

  // Returns whether any was wrong. All at once can go round in a circle, and one at a time cannot.
  bool revise_signs(bool all_at_once) {
    bool has_revised = false;
    for (TreeState* m : island_->members)
      for (JointFriction& joint : m->frictions) {
        has_revised |= joint.revise_sign(m->next[joint.dof] + m->direction[joint.dof]);
        if (has_revised && !all_at_once) return true;
      }
    return has_revised;
  }

  // Returns a step at which the cost's slope is nearly zero, and leaves the impulses set for it.
  double search_line() {
    double offset = 0, curvature = 0, low_slope = 0;
    for (TreeState* m : island_->members) {
      m->tree.sparsity.multiply(m->mass, m->direction, m->momentum_slope);
      if (has_contacts()) m->find_twists(m->direction, m->twist_slopes);
      for (int dof = 0; dof < m->tree.size(); ++dof) {
        offset += m->direction[dof] * m->momentum[dof];
        curvature += m->direction[dof] * m->momentum_slope[dof];
        low_slope += m->direction[dof] * m->gradient[dof];
      }
    }
    const double enough = 0.01 * std::abs(low_slope);
    double low = 0, high = 1, high_slope = 0, step = 1;
    for (int trial = 0;; ++trial) {
      const double slope = offset + step * curvature - respond(step);
      if (!(std::abs(slope) > enough) || (trial == 0 && slope < 0) || !(low_slope < 0) ||
          trial == 60)
        return step;
      (slope < 0 ? low : high) = step;
      (slope < 0 ? low_slope : high_slope) = slope;
      // The secant alone crawls along a kink, so every other trial bisects.
      step = low + (high - low) * (trial % 2 ? 0.5 : low_slope / (low_slope - high_slope));
    }
  }

  // Returns the largest change of a velocity.
  double advance(double step) {
    double largest = 0;
    for (TreeState* m : island_->members)
      for (int dof = 0; dof < m->tree.size(); ++dof) {
        m->next[dof] += step * m->direction[dof];
        largest = std::max(largest, std::abs(step * m->direction[dof]));
        m->momentum[dof] += step * m->momentum_slope[dof];
        if (has_contacts()) add_scaled(m->twists[dof], step, m->twist_slopes[dof]);
      }
    return largest;
  }

  // How far the impulses are from the exact laws, as a velocity.
  Error law_error() const {
    Error error;
    const auto note = [&](const auto& law) {
      error.multiplier = std::max(error.multiplier, law.error());
    };
    for (const TreeState* m : island_->members) {
      for (const Stop& stop : m->stops) note(stop.law);
      for (const JointFriction& joint : m->frictions) note(joint.law);
    }
    for (const LinkageState* tie : island_->ties) {
      const Coordinate& length = tie->coordinates[0];
      for (const Stop& stop : length.stops) note(stop.law);
      if (length.friction.bound > 0) note(length.friction);
    }
    for (const Contact& contact : island_->contacts) {
      note(contact.push);
      const Cone<5>& friction = contact.friction;
      if (friction.axes == 0 || !contact.is_active()) continue;
      note(friction);
      const double bound = contact.friction_coefficient * contact.push.impulse;
      const auto& impulse = friction.impulse;
      const double size =
          std::sqrt(std::inner_product(impulse.begin(), impulse.end(), impulse.begin(), 0.0));
      const double excess = friction.scale < 1 ? std::abs(size - bound) : size - bound;
      error.bound = std::max(error.bound, excess / contact.mass);
    }
    return error;
  }

  void update_laws(double relaxation, double growth) {
    for (TreeState* m : island_->members) {
      for (Stop& stop : m->stops) stop.law.update(growth);
      for (JointFriction& joint : m->frictions) joint.law.update(growth);
    }
    for (LinkageState* tie : island_->ties) {
      for (Stop& stop : tie->coordinates[0].stops) stop.law.update(growth);
      tie->coordinates[0].friction.update(growth);
    }
    for (Contact& contact : island_->contacts) {
      contact.push.update(growth);
      Cone<5>& friction = contact.friction;
      if (friction.axes == 0) continue;
      friction.update(growth);
      friction.bound +=
          relaxation * (contact.friction_coefficient * contact.push.impulse - friction.bound);
    }
  }

  Island* island_ = nullptr;
  Hessian hessian_;
  Vector on_leaders_;
};

}  // namespace torquelab
