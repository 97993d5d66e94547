// What the solver is given. It knows no kind of constraint: each states itself in rows and patches.
//
// Each has a Jacobian J, and a law between its velocity u = J v at the end of the step and its
// impulse p. The solver finds v with
//
//     M (v - predicted) + excess = sum of J' p(J v)
//
// A Law is a spring and damper within bounds, p = clamp((target - u) / compliance, lower, upper),
// and a contact's friction is Coulomb's. With the size of the friction cones held fixed, each
// impulse is the negative slope of a convex cost, so v is the one minimum of their sum.
//
// What sticks has no compliance, and is the limit of an augmented Lagrangian: its impulse is a
// multiplier less a penalty on the velocity, and the solver moves the multiplier to the impulse
// until the two agree. So a penalty sets how fast it converges, and not to what.
#pragma once

#include "math/range.hpp"
#include "math/spatial.hpp"

namespace torquelab {

struct Law {
  double target = 0;
  double compliance = 0;  // velocity per impulse
  double give = 0;        // more of that, as a share of the inverse of the mass that it moves
  double lower = 0, upper = INFINITY;
  double restitution = 0;  // of an impact that is over within a step
  double before = 0;       // its velocity at the start of the step
  bool yields = false;     // its compliance is more than its give
  double impulse = 0;      // the last step's at first, and then the answer

  // The rest is the solver's.
  double velocity = 0;
  double penalty = INFINITY, multiplier = 0, stiffness = 0, threshold = 0;

  bool is_one_sided() const { return lower == 0 && upper == INFINITY; }
  double unbounded(double at) const { return stiffness * (threshold - at); }
  void respond(double at) { impulse = std::min(std::max(unbounded(velocity = at), lower), upper); }
  // Moves the multiplier to the impulse.
  void update(double growth) {
    multiplier = impulse, penalty *= growth;
    const double slackness = 1 / penalty;
    stiffness = 1 / (compliance + slackness), threshold = target + multiplier * slackness;
  }
  // The velocity by which this still differs from the exact law.
  double error() const {
    const double short_by = target - velocity - compliance * impulse;
    return std::max(impulse < upper ? short_by : 0, impulse > lower ? -short_by : 0);
  }
};

// Coulomb friction along up to Size axes: the impulse lies in a ball of radius `bound`, and opposes
// the velocity if there is any.
template <int Size>
struct Cone {
  using Values = std::array<double, Size>;

  int axes = Size;  // in use; the velocity along the others is given as zero
  double bound = 0;
  double penalty = 0;
  Values multiplier{};
  Values impulse{};  // as a Law's
  double scale = 1;  // below 1 while it slides

  void respond(const Values& velocity) {
    double squared = 0;
    for (int i = 0; i < Size; ++i) {
      impulse[i] = multiplier[i] - penalty * velocity[i];
      squared += impulse[i] * impulse[i];
    }
    scale = 1;
    if (squared <= bound * bound && bound > 0) return;
    scale = bound > 0 ? bound / std::sqrt(squared) : 0;
    for (double& part : impulse) part *= scale;
  }
  // Moves the impulse along its slope here, to the velocity that the same cone has `later`.
  void extend_to(const Cone& later) {
    double along = 0;
    for (int i = 0; i < Size; ++i) along += impulse[i] * later.impulse[i];
    const double gain = scale / later.scale;
    const double kept = scale < 1 ? 1 - gain * along / (bound * bound) : 0;
    for (int i = 0; i < Size; ++i) impulse[i] = kept * impulse[i] + gain * later.impulse[i];
  }
  void update(double growth) { multiplier = impulse, penalty *= growth; }
  // The velocity that it has, other than straight against an impulse that is at its bound.
  double error() const {
    double along = 0, largest = 0;
    for (int i = 0; i < Size; ++i) along += multiplier[i] * impulse[i];
    const double share = scale < 1 ? std::min(1 / scale, along / (bound * bound)) : 1;
    for (int i = 0; i < Size; ++i)
      largest = std::max(largest, std::abs(share * impulse[i] - multiplier[i]));
    return largest / penalty;
  }
};

// A law along one coordinate. Its Jacobian lives with the constraint that made it.
struct Row {
  Range<const int> dofs;  // rising, among those of all trees
  const double* slopes;
  Law law;
  int slot = -1;         // in which the next step finds its impulse and energy, if any
  double energy = NAN;   // see SpringDamper
  bool is_loop = false;  // it is rigid, and a function of q alone

  double along(const Vector& velocities) const {
    double sum = 0;
    for (int i = 0; i < dofs.size(); ++i) sum += slopes[i] * velocities[dofs[i]];
    return sum;
  }
};

// One point of a patch. Its rows are wrenches on the patch's first body.
struct Contact {
  Vec3 point;
  Vec6 normal;
  std::array<Vec6, 5> friction_axes;       // two sliding, one torsional, two rolling
  std::array<double, 2> sliding_target{};  // the velocity at which it sticks, as on a belt
  double friction_coefficient;
  Law push;
  Cone<5> friction;
  double mass;  // that it moves or carries; the solver's

  bool is_active() const { return push.impulse > 0 || friction.bound > 0; }
  // Sets its impulses for a relative twist.
  void respond(const Vec6& twist) {
    push.respond(dot(normal, twist));
    Cone<5>::Values velocity{};
    for (int i = 0; i < acting_axes(); ++i) velocity[i] = dot(friction_axes[i], twist);
    for (int i : {0, 1}) velocity[i] -= sliding_target[i];
    friction.respond(velocity);
  }
  double sliding_speed(const Vec6& twist) const {
    const double along = dot(friction_axes[0], twist) - sliding_target[0],
                 across = dot(friction_axes[1], twist) - sliding_target[1];
    return std::sqrt(along * along + across * across);
  }
  void add_impulse(Vec6& wrench) const {
    add_scaled(wrench, push.impulse, normal);
    for (int i = 0; i < acting_axes(); ++i)
      add_scaled(wrench, friction.impulse[i], friction_axes[i]);
  }
  int acting_axes() const { return friction.bound > 0 ? friction.axes : 0; }
};

// The contacts between two bodies, each given as the last dof that moves it, or -1.
struct Patch {
  int first, second;
  int first_contact, end_contact;
  int pair = -1;  // of geoms; for whoever made it
  Vec6 wrench{};  // of all its impulses, on the first

  bool joins_two() const { return first >= 0 && second >= 0; }
};

struct Problem {
  void clear() { rows.clear(), patches.clear(), contacts.clear(); }
  Range<Contact> contacts_of(const Patch& patch) {
    return {contacts.data() + patch.first_contact, contacts.data() + patch.end_contact};
  }
  Range<const Contact> contacts_of(const Patch& patch) const {
    return {contacts.data() + patch.first_contact, contacts.data() + patch.end_contact};
  }

  std::vector<Row> rows;
  std::vector<Patch> patches;
  std::vector<Contact> contacts;
};

struct Convergence {
  int iterations = 0;
  double residual = 0;  // m/s or rad/s
};

}  // namespace torquelab
