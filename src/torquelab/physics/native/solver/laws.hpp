// The laws that constraints are made of. Each gives an impulse from a velocity at the end of the
// step, as the negative slope of a convex cost.
//
// The first two are exact in the limit of an augmented Lagrangian: the impulse is a multiplier less
// a penalty on the velocity's error, and the solver moves the multiplier to the impulse until the
// two agree. The next step starts from there. So the penalty sets how fast it converges, and not to
// what.
#pragma once

#include <optional>

#include "math/spatial.hpp"
#include "model/softness.hpp"

namespace torquelab {

// Pushes and never pulls, as a contact's normal or a joint's stop:
// impulse >= 0 and velocity + compliance * impulse >= least_velocity, with one of them tight.
struct OneSided {
  double least_velocity = 0;
  double compliance = 0;  // velocity per impulse
  double penalty = 0;     // impulse per velocity
  double multiplier = 0;
  double impulse = 0;
  double stiffness = 0, threshold = 0;

  void prepare() {
    stiffness = penalty / (1 + penalty * compliance);
    threshold = least_velocity + multiplier / penalty;
  }
  void respond(double velocity) { impulse = stiffness * std::max(0.0, threshold - velocity); }
  // The velocity by which this still differs from the exact law.
  double error() const { return std::abs(impulse - multiplier) / penalty; }
  void update(double growth) {
    multiplier = impulse;
    penalty *= growth;
    prepare();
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
  Values impulse{};
  double scale = 1;  // below 1 while it slides

  void respond(const Values& velocity) {
    double squared = 0;
    for (int i = 0; i < Size; ++i) {
      impulse[i] = multiplier[i] - penalty * velocity[i];
      squared += impulse[i] * impulse[i];
    }
    scale = 1;
    if (squared <= bound * bound && bound > 0) return;
    scale = bound > 0 ? bound / (Size == 1 ? std::abs(impulse[0]) : std::sqrt(squared)) : 0;
    for (double& part : impulse) part *= scale;
  }
  double error() const {
    double largest = 0;
    for (int i = 0; i < Size; ++i)
      largest = std::max(largest, std::abs(impulse[i] - multiplier[i]));
    return largest / penalty;
  }
  void update(double growth) {
    multiplier = impulse;
    penalty *= growth;
  }
};

// Holds a velocity at a target. It is linear, so it can be as stiff as a rigid joint and still
// take one Newton step, with no multiplier. With less stiffness it is an implicit spring or damper.
struct Equality {
  double target = 0;
  double stiffness = 0;  // impulse per velocity

  double impulse(double velocity) const { return stiffness * (target - velocity); }
};

// How an overlap closes: gap'' + 2 gap' / T + gap / (T z)^2 = 0, whatever the mass or the load.
class SpringDamper {
 public:
  SpringDamper(const Softness& softness, double step)
      : step_(step), impedance_(softness.impedance) {
    const double time_constant = std::max(softness.time_constant, 2 * step),
                 z = softness.damping_ratio;
    damping_ = 2 / time_constant, stiffness_ = std::pow(time_constant * z, -2);
    if (z < 1 && M_PI * time_constant * z / std::sqrt(1 - z * z) < shortest_bounce * step) {
      // The spring's rebound, if it lets go as soon as it would have to pull.
      restitution_ = std::exp(-2 * z / std::sqrt(1 - z * z) * std::acos(z));
      damping_ = 1 / step, stiffness_ = damping_ * damping_ / 4, impedance_.reset();
    }
    at_surface_ = impedance_ ? yielding(0) : stepped(damping_, stiffness_);
    if (z < 1) fastest_exit_ = INFINITY;
  }

  // Above zero if a bounce is too short to follow in steps. It then stops at the surface in one
  // step, and leaves in the next.
  double restitution() const { return restitution_; }

  // Nothing pushes on a point that ends the step outside, and none sinks deeper than `most_depth`.
  OneSided law(double gap, double velocity, double most_depth) const {
    OneSided law;
    const Recurrence next = at(std::min(gap, 0.0));
    law.compliance = next.compliance;
    const double sprung = next.of_velocity * velocity - next.of_gap * gap;
    const double deepest = std::min(0.0, -(gap + (restitution_ > 0 ? 0 : most_depth)) / step_);
    law.least_velocity = std::max(std::min({-gap / step_, sprung, fastest_exit_}), deepest);
    return law;
  }

  // For a gap of either sign. With no impedance its stiffness is left at zero, to be made rigid.
  Equality spring(double gap, double velocity, double depth) const {
    const Recurrence next = at(depth);
    return {next.of_velocity * velocity - next.of_gap * gap,
            next.compliance > 0 ? 1 / next.compliance : 0};
  }

 private:
  struct Recurrence {
    double of_velocity, of_gap, compliance = 0;
  };

  Recurrence at(double depth) const {
    return impedance_ && depth != 0 ? yielding(depth) : at_surface_;
  }

  Recurrence yielding(double depth) const {
    const double d = impedance_->at(depth), most = impedance_->at_width;
    Recurrence next = stepped(damping_ / most, stiffness_ * d / (most * most));
    next.compliance = next.of_velocity * (1 - d) / d * impedance_->inverse_mass;
    return next;
  }

  // Exact for a spring that swings, whose bounce an implicit step would damp. Else implicit.
  Recurrence stepped(double damping, double stiffness) const {
    const double swing = std::sqrt(std::max(0.0, stiffness - damping * damping / 4)) * step_;
    if (swing > 1e-6 && swing < 1) {
      const double decay = std::exp(-damping * step_ / 2);
      return {decay * decay, (1 + decay * decay - 2 * decay * std::cos(swing)) / step_};
    }
    const double retained = 1 / (1 + step_ * damping + step_ * step_ * stiffness);
    return {retained, retained * step_ * stiffness};
  }

  static constexpr double shortest_bounce = 20;  // steps

  double step_, damping_, stiffness_, restitution_ = 0;
  double fastest_exit_ = 0.5;  // m/s or rad/s, so that what starts in an overlap is not shot out
  std::optional<Impedance> impedance_;
  Recurrence at_surface_;
};

// What a one-sided constraint leaves for its next step.
struct OneSidedMemory {
  double impulse = 0;
  double rebound = 0;  // the velocity with which it is to leave
};

}  // namespace torquelab
