// The law of one step for a contact, a stop or a soft equality, from its Softness.
//
// By default it is a stiff spring and damper, taken implicitly. A point just arrives at the
// surface, and sinks by next to nothing under its load.
//
// A softer one follows gap'' + 2 gap' / T + gap / (T z)² = 0, and yields by its impedance, as in
// MuJoCo. That law alone is not passive: a light touch sinks in, and can then lift a heavy load
// out. So each keeps a tank of the energy that it has taken, and parts no faster than that pays
// for.
#pragma once

#include "model/softness.hpp"
#include "solver/problem.hpp"

namespace torquelab {

class SpringDamper {
 public:
  SpringDamper(const Softness& softness, double step);

  // An MJCF's stop is left as fast as its spring says, as nothing can be flung from it.
  static SpringDamper of_stop(const Softness& softness, double step);

  bool is_stiff() const { return is_stiff_; }

  // Nothing pushes on a point that ends the step outside, and none aims deeper than `most_depth`.
  Law push(double gap, double velocity, double most_depth = INFINITY) const;
  // For a gap of either sign, which is part of an error of the size `depth`.
  Law hold(double gap, double velocity, double depth) const;

  // Returns the J in a tank. One with no past, given as NaN, has what its spring stores.
  double tank(double energy, double gap) const;
  // `load` is the last impulse of all the laws that share the tank. The law has its own by now.
  void limit_by_tank(Law& law, double energy, double load) const;
  // The J that a law has taken in a step.
  static double taken_by(const Law& law) { return -law.impulse * (law.before + law.velocity) / 2; }

 private:
  // The next velocity is of_velocity * velocity - of_gap * gap - compliance * impulse.
  struct Recurrence {
    double of_velocity, of_gap, compliance = 0;
  };

  Recurrence at(double depth) const {
    return impedance_ && depth != 0 ? yielding(depth) : at_surface_;
  }
  Recurrence yielding(double depth) const;
  Recurrence stepped(double damping, double stiffness) const;

  double step_, damping_, stiffness_, restitution_ = 0, fastest_exit_;
  bool is_stiff_;
  std::optional<Impedance> impedance_;
  Recurrence at_surface_;
};

}  // namespace torquelab
