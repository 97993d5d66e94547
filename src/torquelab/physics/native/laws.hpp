// The two laws that every constraint is made of. Each gives an impulse from a velocity at the end
// of the step, and is the negative slope of a convex cost.
#pragma once

#include <algorithm>

#include "spatial.hpp"

namespace torquelab {

// How much a constraint gives, as a fraction of how much the mass behind it would. It makes the
// forces of redundant contacts unique.
constexpr double give = 0.05;

// The gap closes like gap'' + 2 gap' / T + gap / (T z)^2 = 0, whatever the mass. The equation is
// stepped implicitly, so any time constant T and damping ratio z are stable.
class Softness {
 public:
  Softness(double time_constant, double damping_ratio, double step)
      : step_(step),
        stiffness_(std::pow(time_constant * damping_ratio, -2)),
        retained_(1 / (1 + 2 * step / time_constant + step * step * stiffness_)) {}

  // Nothing pushes on a point that ends the step outside.
  double least_velocity(double gap, double velocity) const {
    return std::min(-gap / step_, retained_ * (velocity - step_ * stiffness_ * gap));
  }
  double firmness(double mass) const { return mass / (give * retained_); }

 private:
  double step_, stiffness_, retained_;
};

// Pushes and never pulls: a contact's normal, or a joint stop.
struct Push {
  double least_velocity;
  double firmness = 0;  // impulse per unit of velocity below the least

  double impulse(double velocity) const {
    return firmness * std::max(0.0, least_velocity - velocity);
  }
};

// Coulomb friction along up to Size axes: the impulse lies in a ball of radius `bound`.
//
// While it sticks, the impulse is `anchor` less a firm multiple of the velocity. The solver moves
// the anchor to the impulse until that velocity vanishes, and the next step starts from it. So
// sticking leaves no creep.
template <int Size>
struct Friction {
  using Values = std::array<double, Size>;

  int axes = Size;  // in use; the velocity along the others is given as zero
  double bound = 0;
  double firmness = 0;
  Values anchor{};
  Values impulse{};
  double scale = 1;  // below 1 while it slides

  void respond(const Values& velocity) {
    double squared = 0;
    for (int i = 0; i < Size; ++i) {
      impulse[i] = anchor[i] - firmness * velocity[i];
      squared += impulse[i] * impulse[i];
    }
    scale = 1;
    if (squared <= bound * bound && bound > 0) return;
    scale = bound > 0 ? bound / (Size == 1 ? std::abs(impulse[0]) : std::sqrt(squared)) : 0;
    for (double& part : impulse) part *= scale;
  }

  void anchor_here(double firming) {
    anchor = impulse;
    firmness *= firming;
  }

  // The velocity by which this still differs from exact friction.
  double anchor_error() const {
    double error = 0;
    for (int i = 0; i < Size; ++i) error = std::max(error, std::abs(impulse[i] - anchor[i]));
    return error / firmness;
  }
};

}  // namespace torquelab
