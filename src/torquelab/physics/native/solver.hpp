// Finds the velocity v at the end of a step with M (v - free) = sum of J' impulse(J v).
//
// With the friction bounds held fixed, that is the minimum of a convex cost, found by Newton's
// method with a line search. Each constraint ties one body to the world, so the Hessian is as
// sparse as M. Bounds and anchors then follow the new impulses until they stop changing, which
// gives Coulomb's law itself and not its convex relaxation.
#pragma once

#include <numeric>
#include <optional>

#include "laws.hpp"
#include "tree_matrix.hpp"

namespace torquelab {

struct Contact {
  int dof;  // the last one that moves the body
  Vec6 normal;
  std::array<Vec6, 5> friction_axes;  // two sliding, one torsional, two rolling
  double friction_coefficient;
  Push push;
  Friction<5> friction;
  double impulse = 0;
  Vec6 wrench{};  // of the normal and friction impulses together

  void respond(const Vec6& twist) {
    impulse = push.impulse(dot(normal, twist));
    Friction<5>::Values velocity{};
    if (friction.bound > 0)
      for (int i = 0; i < friction.axes; ++i) velocity[i] = dot(friction_axes[i], twist);
    friction.respond(velocity);
    Vec6 sum{};
    add_scaled(sum, impulse, normal);
    for (int i = 0; i < friction.axes; ++i) add_scaled(sum, friction.impulse[i], friction_axes[i]);
    wrench = sum;
  }

  // Adds how the wrench falls with the body's twist.
  void add_stiffness(Mat6& total) const {
    Mat6 sum = total;  // a copy stays in registers
    if (impulse > 0) add_outer(sum, push.firmness, normal);
    const double firmness = friction.firmness * friction.scale;
    const int axes = friction.bound > 0 ? friction.axes : 0;
    for (int i = 0; i < axes; ++i) add_outer(sum, firmness, friction_axes[i]);
    if (axes > 0 && friction.scale < 1) {  // nothing resists along the direction of sliding
      Vec6 sliding{};
      for (int i = 0; i < axes; ++i)
        add_scaled(sliding, friction.impulse[i] / friction.bound, friction_axes[i]);
      add_outer(sum, -firmness, sliding);
    }
    total = sum;
  }
};

struct Stop {
  int dof;
  double direction;  // +1 at the lower stop, -1 at the upper
  Push push;
  double impulse = 0;
};

struct JointFriction {
  int dof;
  Friction<1> friction;
};

// Each entry of v is scales[dof] times the independent velocity numbered leaders[dof].
struct Coupling {
  std::vector<int> leaders;
  Vector scales;
};

struct Convergence {
  int iterations;
  double residual;  // m/s or rad/s
};

class Solver {
 public:
  Solver(std::vector<int> parents, const Vec6* columns, Coupling coupling)
      : mass(parents),
        twists(parents.size()),
        parents_(std::move(parents)),
        columns_(columns),
        size_(parents_.size()),
        coupling_(std::move(coupling)),
        hessian_(mass),
        mobilities_(size_),
        gradient_(size_),
        direction_(size_),
        momentum_(size_),
        momentum_slope_(size_),
        twist_slopes_(size_),
        wrenches_(size_),
        stiffnesses_(size_),
        is_loaded_(size_) {
    const int independent =
        *std::max_element(coupling_.leaders.begin(), coupling_.leaders.end()) + 1;
    folded_.resize(independent);
    if (independent < size_) {  // mimic joints tie branches together, so the sparsity is lost
      std::vector<int> chain(independent);
      std::iota(chain.begin(), chain.end(), -1);
      coupled_.emplace(chain);
    }
  }

  TreeMatrix mass;
  std::vector<Vec6> twists;  // of the bodies under v, if there are contacts
  std::vector<Contact> contacts;
  std::vector<Stop> stops;
  std::vector<JointFriction> joint_frictions;

  void find_twists(const Vector& v, std::vector<Vec6>& found) const {
    for (int dof = 0; dof < size_; ++dof) {
      Vec6 twist = parents_[dof] < 0 ? Vec6{} : found[parents_[dof]];
      add_scaled(twist, v[dof], columns_[dof]);
      found[dof] = twist;
    }
  }

  // `v` comes in as the first guess, and `twists` with it.
  Convergence solve(const Vector& free, Vector& v, double total_mass, int most, double tolerance) {
    for (int dof = 0; dof < size_; ++dof) {
      direction_[dof] = v[dof] - free[dof];
      mobilities_[dof] = mass.diagonal(dof) > 0 ? 1 / mass.diagonal(dof) : 0;
    }
    mass.multiply(direction_, momentum_);
    respond(v, 0);
    find_gradient();
    FrictionError previous{INFINITY, INFINITY};
    double relaxation = 1, firming = 1;
    for (int iteration = 1;; ++iteration) {
      find_direction();
      advance(v, search_line(v));
      const double imbalance = find_gradient();
      const FrictionError error = friction_error(total_mass);
      const double residual = std::max({imbalance, error.anchor, error.bound});
      if (!(residual > tolerance) || iteration == most) return {iteration, residual};
      if (imbalance > std::max(tolerance, 0.3 * residual)) continue;
      // With much friction, the bounds can swing to and fro.
      if (error.bound > std::max(tolerance, previous.bound))
        relaxation = std::max(0.25, 0.5 * relaxation);
      // Contacts that can't all stick move their anchors only slowly, unless they are made firmer.
      const bool is_stalled =
          error.anchor > std::max({tolerance, error.bound, 0.5 * previous.anchor}) && firming < 1e4;
      firming *= is_stalled ? 10 : 1;
      update_friction(relaxation, is_stalled ? 10 : 1);
      previous = error;
      respond(v, 0);
      find_gradient();
    }
  }

 private:
  struct FrictionError {
    double anchor = 0, bound = 0;
  };

  // Sets every impulse for v + step * direction, and returns their power along the direction.
  double respond(const Vector& v, double step) {
    double power = 0;
    for (Contact& contact : contacts) {
      Vec6 twist = twists[contact.dof];
      if (step != 0) add_scaled(twist, step, twist_slopes_[contact.dof]);
      contact.respond(twist);
      if (step != 0) power += dot(contact.wrench, twist_slopes_[contact.dof]);
    }
    const auto velocity = [&](int dof) { return v[dof] + step * direction_[dof]; };
    for (Stop& stop : stops) {
      stop.impulse = stop.push.impulse(stop.direction * velocity(stop.dof));
      power += stop.direction * stop.impulse * direction_[stop.dof];
    }
    for (auto& [dof, friction] : joint_frictions) {
      friction.respond({velocity(dof)});
      power += friction.impulse[0] * direction_[dof];
    }
    return power;
  }

  static bool is_active(const Contact& c) { return c.impulse > 0 || c.friction.bound > 0; }

  // Returns the largest unbalanced impulse, as a velocity.
  double find_gradient() {
    gradient_ = momentum_;
    for (const Stop& stop : stops) gradient_[stop.dof] -= stop.direction * stop.impulse;
    for (const auto& [dof, friction] : joint_frictions) gradient_[dof] -= friction.impulse[0];
    if (!contacts.empty()) {
      std::fill(wrenches_.begin(), wrenches_.end(), Vec6{});
      for (const Contact& contact : contacts) add_scaled(wrenches_[contact.dof], 1, contact.wrench);
      for (int dof = size_ - 1; dof >= 0; --dof) {
        gradient_[dof] -= dot(columns_[dof], wrenches_[dof]);
        if (parents_[dof] >= 0) add_scaled(wrenches_[parents_[dof]], 1, wrenches_[dof]);
      }
    }
    std::fill(folded_.begin(), folded_.end(), 0.0);
    for (int dof = 0; dof < size_; ++dof)
      folded_[coupling_.leaders[dof]] += coupling_.scales[dof] * gradient_[dof];
    double largest = 0;
    for (int dof = 0; dof < size_; ++dof)
      largest = std::max(largest, std::abs(folded_[coupling_.leaders[dof]]) * mobilities_[dof]);
    return largest;
  }

  void find_direction() {
    hessian_.values = mass.values;
    for (const Stop& stop : stops)
      if (stop.impulse > 0) hessian_.diagonal(stop.dof) += stop.push.firmness;
    for (const auto& [dof, friction] : joint_frictions)
      if (friction.scale == 1) hessian_.diagonal(dof) += friction.firmness;
    add_contact_stiffness();
    TreeMatrix& system = coupled_ ? fold_hessian() : hessian_;
    system.factor();
    system.solve(folded_);
    for (int dof = 0; dof < size_; ++dof)
      direction_[dof] = -coupling_.scales[dof] * folded_[coupling_.leaders[dof]];
  }

  // A body's contacts add up to one 6 by 6 matrix, which passes up the tree like an inertia.
  void add_contact_stiffness() {
    std::fill(is_loaded_.begin(), is_loaded_.end(), false);
    const auto stiffness_of = [&](int dof) -> Mat6& {
      if (!is_loaded_[dof]) stiffnesses_[dof] = {};
      is_loaded_[dof] = true;
      return stiffnesses_[dof];
    };
    for (const Contact& contact : contacts) {
      if (is_active(contact)) contact.add_stiffness(stiffness_of(contact.dof));
    }
    for (int dof = size_ - 1; dof >= 0; --dof) {
      if (!is_loaded_[dof]) continue;
      Vec6 wrench{};
      for (int i = 0; i < 6; ++i) add_scaled(wrench, columns_[dof][i], stiffnesses_[dof][i]);
      for (int level = 0; level <= hessian_.depth(dof); ++level)
        hessian_.row(dof)[level] += dot(columns_[hessian_.chain(dof)[level]], wrench);
      if (parents_[dof] < 0) continue;
      Mat6& above = stiffness_of(parents_[dof]);
      for (int i = 0; i < 6; ++i) add_scaled(above[i], 1, stiffnesses_[dof][i]);
    }
  }

  TreeMatrix& fold_hessian() {
    std::fill(coupled_->values.begin(), coupled_->values.end(), 0.0);
    for (int dof = 0; dof < size_; ++dof)
      for (int level = 0; level <= hessian_.depth(dof); ++level) {
        const int other = hessian_.chain(dof)[level];
        const auto [low, high] = std::minmax(coupling_.leaders[dof], coupling_.leaders[other]);
        const double mirrored = low == high && other != dof ? 2 : 1;
        coupled_->row(high)[low] +=
            mirrored * coupling_.scales[dof] * coupling_.scales[other] * hessian_.row(dof)[level];
      }
    return *coupled_;
  }

  // Returns a step at which the cost's slope is nearly zero, and leaves the impulses set for it.
  double search_line(const Vector& v) {
    mass.multiply(direction_, momentum_slope_);
    if (!contacts.empty()) find_twists(direction_, twist_slopes_);
    const auto along = [&](const Vector& x) {
      return std::inner_product(x.begin(), x.end(), direction_.begin(), 0.0);
    };
    const double offset = along(momentum_), curvature = along(momentum_slope_);
    const double enough = 0.01 * std::abs(along(gradient_));
    double low = 0, low_slope = along(gradient_), high = 1, high_slope = 0, step = 1;
    for (int trial = 0;; ++trial) {
      const double slope = offset + step * curvature - respond(v, step);
      if (!(std::abs(slope) > enough) || (trial == 0 && slope < 0) || !(low_slope < 0) ||
          trial == 40)
        return step;
      (slope < 0 ? low : high) = step;
      (slope < 0 ? low_slope : high_slope) = slope;
      // The secant alone crawls along a kink, so every other trial bisects.
      step = low + (high - low) * (trial % 2 ? 0.5 : low_slope / (low_slope - high_slope));
    }
  }

  void advance(Vector& v, double step) {
    for (int dof = 0; dof < size_; ++dof) {
      v[dof] += step * direction_[dof];
      momentum_[dof] += step * momentum_slope_[dof];
      if (!contacts.empty()) add_scaled(twists[dof], step, twist_slopes_[dof]);
    }
  }

  // How far friction is from Coulomb's law, as a velocity.
  FrictionError friction_error(double total_mass) const {
    FrictionError error;
    for (const auto& joint : joint_frictions)
      error.anchor = std::max(error.anchor, joint.friction.anchor_error());
    for (const Contact& contact : contacts) {
      const Friction<5>& friction = contact.friction;
      if (friction.axes == 0 || !is_active(contact)) continue;
      const double bound = contact.friction_coefficient * contact.impulse;
      const auto& impulse = friction.impulse;
      const double size =
          std::sqrt(std::inner_product(impulse.begin(), impulse.end(), impulse.begin(), 0.0));
      const double excess = friction.scale < 1 ? std::abs(size - bound) : size - bound;
      error.anchor = std::max(error.anchor, friction.anchor_error());
      error.bound = std::max(error.bound, excess / total_mass);
    }
    return error;
  }

  void update_friction(double relaxation, double firming) {
    for (auto& joint : joint_frictions) joint.friction.anchor_here(firming);
    for (Contact& contact : contacts) {
      Friction<5>& friction = contact.friction;
      if (friction.axes == 0) continue;
      friction.anchor_here(firming);
      friction.bound +=
          relaxation * (contact.friction_coefficient * contact.impulse - friction.bound);
    }
  }

  const std::vector<int> parents_;
  const Vec6* const columns_;  // the joint Jacobian, in Pinocchio's own memory
  const int size_;
  const Coupling coupling_;
  TreeMatrix hessian_;
  std::optional<TreeMatrix> coupled_;
  Vector mobilities_, gradient_, folded_, direction_, momentum_, momentum_slope_;
  std::vector<Vec6> twist_slopes_, wrenches_;
  std::vector<Mat6> stiffnesses_;
  std::vector<char> is_loaded_;
};

}  // namespace torquelab
