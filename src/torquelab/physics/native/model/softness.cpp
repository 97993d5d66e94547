#include "model/softness.hpp"

#include <algorithm>
#include <cmath>

namespace torquelab {

double Impedance::at(double depth) const {
  const double x = width > 0 ? std::min(std::abs(depth) / width, 1.0) : 0.5;
  const auto raised = [&](double base) { return power == 2 ? base * base : std::pow(base, power); };
  const double rise = x <= midpoint ? midpoint * raised(x / midpoint)
                                    : 1 - (1 - midpoint) * raised((1 - x) / (1 - midpoint));
  return at_surface + rise * (at_width - at_surface);
}

Softness Softness::of_mjcf(double first, double second, std::optional<Impedance> impedance) {
  if (impedance)
    for (double* end : {&impedance->at_surface, &impedance->at_width})
      *end = std::clamp(*end, 1e-4, 1 - 1e-4);  // as MuJoCo does
  if (first > 0 || second > 0) return {first, second, impedance};
  // No stiffness or no damping is the limit of a little.
  const double stiffness = std::max(-first, 1e-9), damping = std::max(-second, 1e-9);
  return {2 / damping, damping / (2 * std::sqrt(stiffness)), impedance};
}

}  // namespace torquelab
