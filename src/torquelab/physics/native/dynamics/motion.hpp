// The motion of one tree with no constraints: its free velocity, its mass matrix, and the
// integrators.
#pragma once

#include <utility>

#include "dynamics/assembly.hpp"

namespace torquelab {

// A lone free body is worked out here, with the velocity of its centre of mass in place of its
// origin's, and so keeps its energy. Every other tree goes through Pinocchio.
class TreeDynamics {
 public:
  TreeDynamics(const Model& model, const Tree& tree)
      : tree(tree),
        v(tree.size()),
        free(v),
        efforts(v),
        applied(v),
        lift(v),
        excess(v),
        mass(tree.sparsity.entry_count()),
        model_(model),
        articulation_(tree.articulation),
        damped_armature_(tree.damped_armature),
        force_(v),
        acceleration_(v) {
    if (tree.independent_count < tree.size())
      mimics_.emplace(std::vector{&tree}, std::vector<std::vector<Term>>());
    if (!tree.is_lone) return;
    const auto& [weight, _, inertia] = tree.bodies[1].inertia;
    const Vec3 rows[] = {inertia.x, inertia.y, inertia.z};
    for (int i = 0; i < 3; ++i) {
      mass[tree.sparsity.diagonal(i)] = weight;
      std::copy_n(&rows[i].x, i + 1, &mass[tree.sparsity.entry(3 + i, 3)]);
    }
  }
  TreeDynamics(const TreeDynamics&) = delete;

  const Pose& pose(int body) const { return tree.is_lone ? free_pose_ : articulation_->pose(body); }

  // Finds the poses and the columns alone.
  void place(const double* q) {
    if (!tree.is_lone) {
      articulation_->place(q);
      columns = articulation_->columns();
      return;
    }
    free_pose_ = {Quaternion::at(q + 3).matrix(), vec3(q)};
    const Mat3& r = free_pose_.rotation;
    const Vec3 centre = free_pose_ * tree.bodies[1].inertia.centre;
    free_columns_ = {Vec6{1},
                     Vec6{0, 1},
                     Vec6{0, 0, 1},
                     vec6(cross(centre, r.x), r.x),
                     vec6(cross(centre, r.y), r.y),
                     vec6(cross(centre, r.z), r.z)};
  }

  // As much of `start` as `finish` needs.
  void begin(const double* q, const double* velocity, const std::vector<Push>& pushes) {
    q_ = q, pushes_ = &pushes;
    has_mass_ = tree.is_lone, is_held = false;
    std::copy_n(velocity, v.size(), v.begin());
    if (tree.is_lone) start_free_body();
  }

  // Sets `v` and `free`, which is the velocity after an Euler step under `efforts` and the pushes.
  void start(const double* q, const double* velocity, const std::vector<Push>& pushes) {
    begin(q, velocity, pushes);
    if (tree.is_lone) return;
    const double* acceleration = accelerate(q, v, true);
    for (int i = 0; i < tree.size(); ++i) free[i] = v[i] + model_.step * acceleration[i];
  }

  // For a tree that constraints are expected to hold. Its free velocity would only be undone, and
  // takes twice as long to find. So `free` is the velocity if its last acceleration goes on, and
  // `excess` is the impulse that this would take.
  void start_held(const double* q, const double* velocity, const double* previous_v,
                  const std::vector<Push>& pushes) {
    begin(q, velocity, pushes);
    is_held = true;
    const double* needed = follow(q, velocity, previous_v);
    guess(previous_v, free);
    find_force(q, v);
    for (int i = 0; i < tree.size(); ++i)
      excess[i] = model_.step * (needed[i] - force_[i]) + damped_armature_[i] * (free[i] - v[i]);
  }

  // Places the tree as a step has left it. Returns the forces that the step's acceleration took.
  const double* follow(const double* q, const double* velocity, const double* previous_v) {
    for (int i = 0; i < tree.size(); ++i)
      acceleration_[i] = (velocity[i] - previous_v[i]) / model_.step;
    const double* forces = articulation_->find_forces(q, velocity, acceleration_.data());
    if (tree.is_lone)
      place(q);
    else
      columns = articulation_->columns();
    return forces;
  }

  // After `follow`.
  std::pair<Vec6, Vec6> own_motion(int body) const { return articulation_->own_motion(body); }

  // The robot's last acceleration is known, and most often goes on.
  void guess(const double* previous_v, Vector& velocity) const {
    velocity = v;
    if (tree.number > 0 || tree.is_lone) return;
    for (int dof = 0; dof < tree.size(); ++dof) velocity[dof] += v[dof] - previous_v[dof];
    // Or a follower's rounding would go on too, and add up.
    for (auto [dof, leader] : tree.followers)
      velocity[dof] = tree.dofs[dof].scale * velocity[leader];
  }

  // For the coming starts: the efforts fall by these, times the change of velocity over the step.
  void damp_changes(const Vector& dampings) {
    if (tree.is_lone) return;
    for (int i = 0; i < tree.size(); ++i)
      damped_armature_[i] = tree.damped_armature[i] + model_.step * dampings[i];
    articulation_->set_damped_armature(damped_armature_);
  }

  void find_lift(const double* q) {
    place(q);
    std::fill(lift.begin(), lift.end(), 0.0);
    for (const Push& push : tree.pushes) add_wrench(lift, push.body, wrench_of(push));
  }

  Vec6 wrench_of(const Push& push) const {
    return wrench_at(pose(push.body) * push.point, push.force, push.torque);
  }

  // Where it was last placed.
  void find_undamped_mass() { find_mass(false); }

  // With the implicit damping, at the start of the step.
  void find_mass() {
    if (!std::exchange(has_mass_, true)) find_mass(true);
  }

  void find_twists(const Vector& velocity, std::vector<Vec6>& twists) const {
    for (int dof = 0; dof < tree.size(); ++dof) {
      Vec6 twist = tree.parents[dof] < 0 ? Vec6{} : twists[tree.parents[dof]];
      add_scaled(twist, velocity[dof], columns[dof]);
      twists[dof] = twist;
    }
  }

  // Ends a semi-implicit step at `velocity`.
  void finish(const Vector& velocity, double* next_q, double* next_v) const {
    move(q_, model_.step, velocity, next_q);
    std::copy(velocity.begin(), velocity.end(), next_v);
    const Vec3 lever = tree.is_lone ? tree.bodies[1].inertia.centre : Vec3{};
    if (dot(lever, lever) == 0) return;
    const Mat3 turned = Quaternion::at(next_q + 3).matrix();
    put(vec3(next_q) + free_pose_.rotation * lever - turned * lever, next_q);
    put(vec3(next_v) - turned * cross(vec3(next_v + 3), lever), next_v);
  }

  // Ends a step in which no constraint acts. An impulse would have no higher order to keep.
  void finish_unconstrained(double* next_q, double* next_v) {
    if (model_.integrator == Integrator::rk4)
      return runge_kutta(next_q, next_v,
                         [](auto, auto&, auto acceleration) { return acceleration; });
    finish(free, next_q, next_v);
    if (model_.integrator == Integrator::explicit_euler) move(q_, model_.step, v, next_q);
  }

  // In the tangent space at q (Munthe-Kaas), so that rotations keep the order too.
  // `constrain` takes a stage's q, v and free acceleration, and returns the true acceleration.
  template <class Constrain>
  void runge_kutta(double* next_q, double* next_v, Constrain constrain) {
    const bool is_damped = is_damping_stiff();
    const double step = model_.step;
    Vector velocity = v, rate = v, offset(v.size()), rate_sum(v.size()), acceleration_sum(v.size());
    std::copy_n(q_, tree.nq, next_q);
    // Each stage's weight, and the fraction of the step at which the next one is.
    for (auto [weight, fraction] : {std::pair(1.0, 0.5), {2.0, 0.5}, {2.0, 1.0}, {1.0, 0.0}}) {
      const double* acceleration =
          constrain(next_q, velocity, accelerate(next_q, velocity, is_damped));
      rate = velocity;
      for (int i : tree.first_ball_dofs) {
        const Vec3 turn = vec3(&offset[i]), once = cross(turn, vec3(&velocity[i]));
        put(vec3(&velocity[i]) + 0.5 * once + (1.0 / 12) * cross(turn, once), &rate[i]);
      }
      for (int i = 0; i < tree.size(); ++i) {
        rate_sum[i] += weight * rate[i];
        acceleration_sum[i] += weight * acceleration[i];
        offset[i] = fraction * step * rate[i];
        velocity[i] = v[i] + fraction * step * acceleration[i];
      }
      move(q_, 1, offset, next_q);
    }
    move(q_, step / 6, rate_sum, next_q);
    for (int i = 0; i < tree.size(); ++i) next_v[i] = v[i] + step / 6 * acceleration_sum[i];
  }

  void move(const double* from, double time, const Vector& rate, double* to) const {
    for (int i = 0; i < tree.size(); ++i) to[tree.slots[i]] = from[tree.slots[i]] + time * rate[i];
    for (int i : tree.first_ball_dofs)
      (Quaternion::at(from + tree.slots[i]) * Quaternion::of(time * vec3(&rate[i])))
          .put_normalized(to + tree.slots[i]);
  }

  const Tree& tree;
  Vector v, free;
  Vector efforts;  // of motors and tendons, which are held over the step
  Vector applied;  // the efforts, the pushes and the drag
  Vector lift;     // of gravity compensation
  Vector excess;   // only while it is held
  bool is_held = false;
  Vector mass;  // the entries of tree.sparsity
  const Vec6* columns = free_columns_.data();

 private:
  // The implicit midpoint rule on Euler's equations keeps both the energy and the size of the spin.
  void start_free_body() {
    place(q_);
    const auto& [weight, lever, inertia] = tree.bodies[1].inertia;
    const double step = model_.step;
    const Vec3 spin = vec3(&v[3]);
    put(vec3(&v[0]) + free_pose_.rotation * cross(spin, lever), &v[0]);
    apply(v);
    const Vec3 impulse = step * vec3(&applied[3]);
    put(vec3(&v[0]) + step * (model_.gravity + (1 / weight) * vec3(&applied[0])), &free[0]);
    Vec3 middle = spin;
    for (int iteration = 0; iteration < 20; ++iteration) {  // Newton's method
      const Vec3 momentum = inertia * middle;
      const Vec3 excess =
          2 * (inertia * (middle - spin)) + step * cross(middle, momentum) - impulse;
      if (dot(excess, excess) <= 1e-30 * dot(momentum, momentum)) break;
      const auto slope = [&](Vec3 axis, Vec3 column) {
        return 2 * column + step * (cross(axis, momentum) + cross(middle, column));
      };
      middle = middle - Mat3{slope({1, 0, 0}, inertia.x), slope({0, 1, 0}, inertia.y),
                             slope({0, 0, 1}, inertia.z)}
                            .solve(excess);
    }
    put(2 * middle - spin, &free[3]);
  }

  void add_wrench(Vector& forces, int body, const Vec6& wrench) const {
    for (int dof = tree.last_dofs[body]; dof >= 0; dof = tree.parents[dof])
      forces[dof] += dot(columns[dof], wrench);
  }

  // Needs the poses and the columns, if there are pushes or drag.
  void apply(const Vector& velocity) {
    applied = efforts;
    for (const std::vector<Push>* pushes : {&tree.pushes, pushes_})
      for (const Push& push : *pushes)
        if (push.tree == tree.number) add_wrench(applied, push.body, wrench_of(push));
    if (tree.drag_boxes.empty()) return;
    dragged_.resize(tree.size());
    find_twists(velocity, dragged_);
    for (const DragBox& box : tree.drag_boxes)
      add_wrench(applied, box.body,
                 box.wrench(model_.fluid, pose(box.body), dragged_[tree.last_dofs[box.body]]));
  }

  // With the step times the damping added to the armature, the damping is that at the step's end.
  const double* accelerate(const double* q, const Vector& velocity, bool is_damped) {
    if (!tree.pushes.empty() || !pushes_->empty() || !tree.drag_boxes.empty()) place(q);
    find_force(q, velocity);
    const double* acceleration =
        articulation_->accelerate(q, velocity.data(), force_.data(), is_damped);
    columns = articulation_->columns();
    if (!mimics_) return acceleration;
    // Gauss's principle: the nearest acceleration, in the mass matrix's norm, that the gears allow.
    find_mass(is_damped);
    has_mass_ = true;
    std::copy_n(acceleration, tree.size(), acceleration_.begin());
    tree.sparsity.multiply(mass, acceleration_, force_);
    mimics_->clear();
    mimics_->add_next(mass);
    mimics_->start_solve();
    mimics_->add_forces(0, force_);
    mimics_->solve();
    mimics_->get_solution(0, acceleration_);
    return acceleration_.data();
  }

  void find_force(const double* q, const Vector& velocity) {
    apply(velocity);
    for (int i = 0; i < tree.size(); ++i)
      force_[i] = applied[i] - tree.dofs[i].damping * velocity[i];
    if (tree.has_springs) add_springs(q);
  }

  void add_springs(const double* q) {
    for (int i = 0; i < tree.size(); ++i) acceleration_[i] = q[tree.slots[i]];
    for (int i : tree.first_ball_dofs)
      put(Quaternion::at(q + tree.slots[i]).rotation_vector(), &acceleration_[i]);
    for (int i = 0; i < tree.size(); ++i)
      force_[i] += tree.dofs[i].stiffness * (tree.dofs[i].rest - acceleration_[i]);
  }

  // From the poses and columns that are known. Pinocchio's own CRBA would find those again, which
  // takes longer than all of this.
  void find_mass(bool is_damped) {
    carried_.assign(tree.size(), {});
    for (std::size_t body = 0; body < tree.bodies.size(); ++body)
      carried_[tree.last_dofs[body]] = tree.bodies[body].inertia.at(pose(body));
    for (int dof = tree.size() - 1; dof >= 0; --dof) {
      const Vec6 momentum = momentum_of(carried_[dof], columns[dof]);
      const int depth = tree.sparsity.width(dof), *chain = tree.sparsity.columns(dof);
      double* row = &mass[tree.sparsity.start(dof)];
      for (int level = 0; level <= depth; ++level)
        row[level] = dot(columns[chain[level]], momentum);
      row[depth] += is_damped ? damped_armature_[dof] : tree.dofs[dof].armature;
      if (depth > 0) carried_[chain[depth - 1]].absorb(carried_[dof]);
    }
  }

  // Implicit damping is of first order, so RK4 uses it only if the damping outruns the step.
  bool is_damping_stiff() {
    const auto is_damped = [](const Dof& dof) { return dof.damping > 0; };
    if (std::none_of(tree.dofs.begin(), tree.dofs.end(), is_damped)) return false;
    find_mass(false);
    tree.sparsity.factor(mass);
    double trace = 0;  // of step * inverse mass * damping, which bounds every eigenvalue
    for (int i = 0; i < tree.size(); ++i) {
      std::fill(force_.begin(), force_.end(), 0.0);
      force_[i] = model_.step * tree.dofs[i].damping;
      tree.sparsity.solve(mass, force_);
      trace += force_[i];
    }
    return !(trace < 1);
  }

  const Model& model_;
  std::optional<Articulation> articulation_;
  std::optional<Assembly> mimics_;
  Pose free_pose_;
  std::array<Vec6, 6> free_columns_;
  Vector damped_armature_, force_, acceleration_;
  std::vector<Vec6> dragged_;     // twists, by dof
  std::vector<Inertia> carried_;  // by each degree of freedom, in world axes
  const double* q_ = nullptr;
  const std::vector<Push>* pushes_ = nullptr;
  bool has_mass_ = false;
};

}  // namespace torquelab
