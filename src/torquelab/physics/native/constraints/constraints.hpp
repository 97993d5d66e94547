// The constraints of one step, each a Jacobian and a law, and what the solver keeps for each tree.
#pragma once

#include "dynamics/motion.hpp"

namespace torquelab {

struct Stop {
  int dof;
  double direction;  // +1 at the lower stop, -1 at the upper
  OneSided law;
  int memory;  // where it is among WarmStart::stops
  double restitution;
};

struct JointFriction {
  int dof;
  Cone<1> law;
  double sign = 0;  // of its impulse if Newton's step takes it to slide, and else zero

  double sticking(double velocity) const { return law.multiplier[0] - law.penalty * velocity; }
  double impulse_at(double velocity) const {
    return sign == 0 ? sticking(velocity) : sign * law.bound;
  }
  void take_sign_of(double impulse) {
    sign = std::abs(impulse) < (1 - 1e-9) * law.bound ? 0 : std::copysign(1.0, impulse);
  }
  // Returns whether it changed. A slide never turns round without first sticking.
  bool revise_sign(double velocity) {
    const double impulse = sticking(velocity);
    if (sign == 0 ? !(std::abs(impulse) > law.bound) : !(sign * impulse < law.bound)) return false;
    sign = sign == 0 ? std::copysign(1.0, impulse) : 0;
    return true;
  }
};

// Its rows are wrenches, which act on the first body of its pair and oppositely on the second.
struct Contact {
  Vec3 point;
  Vec6 normal;
  std::array<Vec6, 5> friction_axes;  // two sliding, one torsional, two rolling
  double friction_coefficient;
  double mass;  // that it moves or carries
  OneSided push;
  Cone<5> friction;

  bool is_active() const { return push.impulse > 0 || friction.bound > 0; }

  // Adds its impulse under a relative twist to `wrench`.
  void respond(const Vec6& twist, Vec6& wrench) {
    push.respond(dot(normal, twist));
    Cone<5>::Values velocity{};
    const int axes = friction.bound > 0 ? friction.axes : 0;
    for (int i = 0; i < axes; ++i) velocity[i] = dot(friction_axes[i], twist);
    friction.respond(velocity);
    add_scaled(wrench, push.impulse, normal);
    for (int i = 0; i < axes; ++i) add_scaled(wrench, friction.impulse[i], friction_axes[i]);
  }

  // Adds how the wrench falls with the twist.
  void add_stiffness(Mat6& total) const {
    Mat6 sum = total;  // a copy stays in registers
    if (push.impulse > 0) add_outer(sum, push.stiffness, normal);
    const double stiffness = friction.penalty * friction.scale;
    const int axes = friction.bound > 0 ? friction.axes : 0;
    for (int i = 0; i < axes; ++i) add_outer(sum, stiffness, friction_axes[i]);
    if (axes > 0 && friction.scale < 1) {  // nothing resists along the direction of sliding
      Vec6 sliding{};
      for (int i = 0; i < axes; ++i)
        add_scaled(sliding, friction.impulse[i] / friction.bound, friction_axes[i]);
      add_outer(sum, -stiffness, sliding);
    }
    total = sum;
  }
};

// A tree with its own constraints, and the solver's vectors for it.
struct TreeState : TreeDynamics {
  TreeState(const Model& model, const Tree& tree)
      : TreeDynamics(model, tree),
        added_friction(v),
        next(v),
        momentum(v),
        gradient(v),
        direction(v),
        momentum_slope(v),
        mobilities(v),
        twists(v.size()),
        twist_slopes(v.size()),
        free_twists(v.size()),
        wrenches(v.size()) {}

  Vector added_friction;   // of gears and brakes, by dof
  bool is_pulled = false;  // by a tendon's spring or motor, or by a thruster
  std::vector<Stop> stops;
  std::vector<JointFriction> frictions;
  Vector next;  // the velocity at the end of the step
  Vector momentum, gradient, direction, momentum_slope, mobilities, hessian;
  std::vector<Vec6> twists, twist_slopes, free_twists, wrenches;  // by dof
  std::optional<Assembly> assembly;  // of the last island that it was the first of
  int number = 0;                    // in its island
};

// A body, by the last degree of freedom that moves it. One that never moves has no member.
struct Side {
  TreeState* member;
  int dof;
};

// Visits the dofs that move one body against the other, with their sign: a Jacobian's columns.
template <class Visit>
void for_each_dof_between(Side first, Side second, Visit visit) {
  int a = first.member ? first.dof : -1, b = second.member ? second.dof : -1;
  while (first.member == second.member ? a != b : a >= 0) {
    if (first.member != second.member || a > b)
      visit(*first.member, a, 1.0), a = first.member->tree.parents[a];
    else
      visit(*second.member, b, -1.0), b = second.member->tree.parents[b];
  }
  for (; first.member != second.member && b >= 0; b = second.member->tree.parents[b])
    visit(*second.member, b, -1.0);
}

// The contacts between two geoms.
struct Manifold {
  Side first, second;
  int pair;  // among the detector's
  int first_contact = 0, end_contact = 0;
  Vec6 wrench{};  // of all its impulses, on the first

  bool joins_two() const { return first.member && second.member; }

  Vec6 relative(std::vector<Vec6> TreeState::*twists) const {
    Vec6 twist = first.member ? (first.member->*twists)[first.dof] : Vec6{};
    if (second.member) add_scaled(twist, -1, (second.member->*twists)[second.dof]);
    return twist;
  }

  template <class Visit>
  void for_each_dof(Visit visit) const {
    for_each_dof_between(first, second, visit);
  }
};

}  // namespace torquelab
