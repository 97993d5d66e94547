// How a TreeState ends its step.
#include "dynamics/tree_state.hpp"

namespace torquelab {

void TreeState::move(const double* from, double time, const double* rate, double* to) const {
  for (int i = 0; i < size(); ++i) to[tree.slots[i]] = from[tree.slots[i]] + time * rate[i];
  for (int i : tree.first_ball_dofs)
    (Quaternion::at(from + tree.slots[i]) * Quaternion::of(time * vec3(rate + i)))
        .put_normalized(to + tree.slots[i]);
}

void TreeState::finish(const double* drift, const double* velocity, double* next_q,
                       double* next_v) const {
  move(q_, model_.step, drift, next_q);
  std::copy_n(velocity, size(), next_v);
  // A lone body's velocity was that of its centre of mass.
  const Vec3 lever = tree.is_lone ? tree.bodies[1].inertia.centre : Vec3{};
  if (dot(lever, lever) == 0) return;
  const Mat3 turned = Quaternion::at(next_q + 3).matrix();
  put(vec3(next_q) + free_pose_.rotation * lever - turned * lever, next_q);
  put(vec3(next_v) - turned * cross(vec3(next_v + 3), lever), next_v);
}

void TreeState::finish_unconstrained(double* next_q, double* next_v) {
  if (model_.integrator == Integrator::rk4)
    return runge_kutta(next_q, next_v, [](auto, auto, auto acceleration) { return acceleration; });
  finish(model_.integrator == Integrator::explicit_euler ? v : predicted, predicted, next_q,
         next_v);
}

// In the tangent space at q (Munthe-Kaas), so that rotations keep the order too.
void TreeState::runge_kutta(double* next_q, double* next_v, const Constrain& constrain) {
  const bool is_damped = is_damping_stiff();
  const double step = model_.step;
  Vector velocity(v, v + size()), rate, offset(size()), rate_sum(size()), acceleration_sum(size());
  std::copy_n(q_, tree.nq, next_q);
  // Each stage's weight, and the fraction of the step at which the next one is.
  for (auto [weight, fraction] : {std::pair(1.0, 0.5), {2.0, 0.5}, {2.0, 1.0}, {1.0, 0.0}}) {
    const double* acceleration =
        constrain(next_q, velocity.data(), accelerate(next_q, velocity.data(), is_damped));
    rate = velocity;
    for (int i : tree.first_ball_dofs) {
      const Vec3 turn = vec3(&offset[i]), once = cross(turn, vec3(&velocity[i]));
      put(vec3(&velocity[i]) + 0.5 * once + (1.0 / 12) * cross(turn, once), &rate[i]);
    }
    for (int i = 0; i < size(); ++i) {
      rate_sum[i] += weight * rate[i];
      acceleration_sum[i] += weight * acceleration[i];
      offset[i] = fraction * step * rate[i];
      velocity[i] = v[i] + fraction * step * acceleration[i];
    }
    move(q_, 1, offset.data(), next_q);
  }
  move(q_, step / 6, rate_sum.data(), next_q);
  for (int i = 0; i < size(); ++i) next_v[i] = v[i] + step / 6 * acceleration_sum[i];
}

// Implicit damping is of first order, so RK4 uses it only if the damping outruns the step.
bool TreeState::is_damping_stiff() {
  const auto is_damped = [](const Dof& dof) { return dof.damping > 0; };
  if (std::none_of(tree.dofs.begin(), tree.dofs.end(), is_damped)) return false;
  find_mass(false);
  tree.sparsity.factor((factors_ = mass).data());
  double trace = 0;  // of step * inverse mass * damping, which bounds every eigenvalue
  for (int i = 0; i < size(); ++i) {
    std::fill(force_.begin(), force_.end(), 0.0);
    force_[i] = model_.step * tree.dofs[i].damping;
    tree.sparsity.solve(factors_.data(), force_.data());
    trace += force_[i];
  }
  return !(trace < 1);
}

}  // namespace torquelab
