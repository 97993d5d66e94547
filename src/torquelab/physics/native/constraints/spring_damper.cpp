#include "constraints/spring_damper.hpp"

namespace torquelab {
namespace {

// Of the inverse of the mass that it moves. It makes the load among redundant points unique.
constexpr double stiff_give = 1e-5;
constexpr double closing_steps = 5;     // in which a stiff overlap falls to 1/e
// m or rad. The last of a gap closes as an overlap does, so that what rests is not at a kink of its
// law, and has derivatives.
constexpr double settling_gap = 2e-6;
constexpr double shortest_bounce = 20;  // steps that can be followed
constexpr double gentle_exit = 0.5;     // m/s or rad/s, so that an overlap shoots nothing out

}  // namespace

SpringDamper::SpringDamper(const Softness& softness, double step)
    : step_(step), impedance_(softness.impedance) {
  // As in MuJoCo, nothing recovers in less than two steps.
  const double time = std::max(softness.time_constant, 2 * step), z = softness.damping_ratio;
  damping_ = 2 / time, stiffness_ = std::pow(time * z, -2);
  const bool is_brief = z < 1 && M_PI * time * z / std::sqrt(1 - z * z) < shortest_bounce * step;
  // The spring's rebound, if it lets go as soon as it would have to pull.
  if (is_brief) restitution_ = std::exp(-2 * z / std::sqrt(1 - z * z) * std::acos(z));
  is_stiff_ = is_brief || (!impedance_ && time == 2 * step);
  fastest_exit_ = z < 1 && !is_stiff_ ? INFINITY : gentle_exit;
  at_surface_ = impedance_ ? yielding(0) : stepped(damping_, stiffness_);
}

SpringDamper SpringDamper::of_stop(const Softness& softness, double step) {
  SpringDamper stop(softness, step);
  if (stop.impedance_ && !stop.is_stiff_) stop.fastest_exit_ = INFINITY;
  return stop;
}

Law SpringDamper::push(double gap, double velocity, double most_depth) const {
  Law law;
  law.before = velocity, law.give = stiff_give, law.restitution = restitution_;
  if (is_stiff_) {
    const double outside = std::max(gap - settling_gap, 0.0);
    law.target = std::min(-(outside + (gap - outside) / closing_steps) / step_, fastest_exit_);
    return law;
  }
  const Recurrence next = at(std::min(gap, 0.0));
  const double sprung = next.of_velocity * velocity - next.of_gap * gap;
  const double deepest = std::min(0.0, -(gap + most_depth) / step_);
  law.target = std::max(std::min({-gap / step_, sprung, fastest_exit_}), deepest);
  law.compliance = next.compliance, law.yields = next.compliance > 0;
  return law;
}

Law SpringDamper::hold(double gap, double velocity, double depth) const {
  const Recurrence next = at(depth);
  Law law{next.of_velocity * velocity - next.of_gap * gap, next.compliance};
  law.lower = -INFINITY;
  return law;
}

double SpringDamper::tank(double energy, double gap) const {
  if (is_stiff_ || gap >= 0) return 0;
  if (!std::isnan(energy)) return energy;
  const Recurrence next = at(gap);  // with no impedance, as if on 1 kg
  return next.of_gap * gap * gap / (2 * step_ * (next.compliance + stiff_give));
}

void SpringDamper::limit_by_tank(Law& law, double energy, double load) const {
  if (is_stiff_ || !(load > 0)) return;
  // Over four steps, or the tank would be overdrawn as the speed falls.
  const double fastest = std::max(energy, 0.0) / (4 * load);
  law.target = std::min(law.target, fastest + law.compliance * law.impulse);
}

SpringDamper::Recurrence SpringDamper::yielding(double depth) const {
  const double d = impedance_->at(depth), most = impedance_->at_width;
  Recurrence next = stepped(damping_ / most, stiffness_ * d / (most * most));
  next.compliance = next.of_velocity * (1 - d) / d * impedance_->inverse_mass;
  return next;
}

// Exact for a spring that swings, whose bounce an implicit step would damp. Else implicit.
SpringDamper::Recurrence SpringDamper::stepped(double damping, double stiffness) const {
  const double swing = std::sqrt(std::max(0.0, stiffness - damping * damping / 4)) * step_;
  if (swing > 1e-6 && swing < 1) {
    const double decay = std::exp(-damping * step_ / 2);
    return {decay * decay, (1 + decay * decay - 2 * decay * std::cos(swing)) / step_};
  }
  const double retained = 1 / (1 + step_ * damping + step_ * step_ * stiffness);
  return {retained, retained * step_ * stiffness};
}

}  // namespace torquelab
