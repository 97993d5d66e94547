// The arithmetic of a step on either side of Pinocchio's forward dynamics. In NumPy, each line of
// it would cost as much as all of it does here.
#pragma once

#include "constraints.hpp"

namespace torquelab {

// A state's parts, each in memory that Python holds: see physics/state.py.
struct State {
  double *q, *v, *previous_v, *demand, *effort, *report;
};

struct Motor {
  int dof;
  double lower, upper;  // of its effort
  double retained;      // of its last effort after one step, if it lags
};

class Stepper {
 public:
  // Each dof's position is at slots[dof] in q. A ball's three start at a quaternion's x.
  Stepper(Constraints& constraints, State now, State next, double* force, std::vector<Motor> motors,
          Vector damping, std::vector<int> slots, std::vector<int> first_ball_dofs)
      : constraints_(constraints),
        now_(now),
        next_(next),
        force_(force),
        motors_(std::move(motors)),
        damping_(std::move(damping)),
        slots_(std::move(slots)),
        first_ball_dofs_(std::move(first_ball_dofs)) {}

  int size() const { return constraints_.size(); }
  int motor_count() const { return motors_.size(); }

  // Sets the force of the motors and the joints' damping.
  void actuate(const double* demand) {
    for (int dof = 0; dof < size(); ++dof) force_[dof] = -damping_[dof] * now_.v[dof];
    for (int i = 0; i < motor_count(); ++i) {
      const Motor& motor = motors_[i];
      const double limited = std::clamp(demand[i], motor.lower, motor.upper);
      next_.demand[i] = demand[i];
      next_.effort[i] = limited + motor.retained * (now_.effort[i] - limited);
      force_[motor.dof] += next_.effort[i];
    }
  }

  // Completes the next state by semi-implicit Euler, and says whether a constraint acted.
  bool integrate(const double* free_acceleration) {
    for (int dof = 0; dof < size(); ++dof) {
      next_.previous_v[dof] = now_.v[dof];
      next_.v[dof] = now_.v[dof] + constraints_.step * free_acceleration[dof];
    }
    is_constrained_ = constraints_.detect(now_.q, now_.v, next_.v);
    std::fill_n(next_.report, constraints_.report_size(), 0.0);
    if (is_constrained_) constraints_.solve(next_.v, next_.report);
    move();
    return is_constrained_;
  }

  double next_speed() const {
    return std::sqrt(std::inner_product(next_.v, next_.v + size(), next_.v, 0.0));
  }

  // Makes the next state the current one, and returns where its row starts and ends.
  std::pair<const double*, const double*> accept() {
    if (is_constrained_) constraints_.remember();
    return {now_.q, std::copy(next_.q, next_.report + constraints_.report_size(), now_.q)};
  }

 private:
  void move() {
    const double step = constraints_.step;
    for (int dof = 0; dof < size(); ++dof)
      next_.q[slots_[dof]] = now_.q[slots_[dof]] + step * next_.v[dof];
    for (int dof : first_ball_dofs_)
      turn(now_.q + slots_[dof], step * vec3(next_.v + dof), next_.q + slots_[dof]);
  }

  // Turns a quaternion (x, y, z, w) by a rotation vector in its own axes.
  static void turn(const double* from, Vec3 rotation, double* to) {
    const double angle = norm(rotation), w = std::cos(angle / 2);
    const Vec3 u = (angle > 0 ? std::sin(angle / 2) / angle : 0) * rotation;
    const Vec3 vector = from[3] * u + w * vec3(from) + cross(vec3(from), u);
    const double scalar = from[3] * w - dot(vec3(from), u);
    const double length = std::sqrt(dot(vector, vector) + scalar * scalar);
    for (double part : {vector.x, vector.y, vector.z, scalar}) *to++ = part / length;
  }

  Constraints& constraints_;
  const State now_, next_;
  double* const force_;
  const std::vector<Motor> motors_;
  const Vector damping_;
  const std::vector<int> slots_, first_ball_dofs_;
  bool is_constrained_ = false;
};

}  // namespace torquelab
