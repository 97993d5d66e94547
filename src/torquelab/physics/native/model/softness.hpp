// How a constraint gives way under a load, and how it recovers.
#pragma once

#include <optional>

namespace torquelab {

// MJCF's solimp, which makes a constraint yield in proportion to its force.
struct Impedance {
  double at_surface, at_width, width, midpoint, power;
  double inverse_mass;  // that the yield is relative to

  double at(double depth) const;
};

// An overlap closes as gap'' + 2 gap' / T + gap / (T z)² = 0.
struct Softness {
  // MJCF's solref gives T and z or, if they are negative, the stiffness and the damping.
  static Softness of_mjcf(double first, double second, std::optional<Impedance> impedance);

  double time_constant = 0;  // T, in s; it acts as two steps if it is less
  double damping_ratio = 1;  // z
  std::optional<Impedance> impedance;
};

}  // namespace torquelab
