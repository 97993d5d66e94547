#include "dynamics/tree_state.hpp"

#include <utility>

#include "dynamics/fluid.hpp"

namespace torquelab {

TreeState::TreeState(const Model& model, const Tree& tree, DofValues& values)
    : tree(tree),
      v(values.v.data() + tree.first_v),
      predicted(values.predicted.data() + tree.first_v),
      excess(values.excess.data() + tree.first_v),
      next(values.next.data() + tree.first_v),
      applied(values.applied.data() + tree.first_v),
      mass(tree.sparsity.entry_count()),
      model_(model),
      efforts_(values.efforts.data() + tree.first_v),
      added_damping_(values.added_damping.data() + tree.first_v),
      damped_armature_(tree.damped_armature),
      force_(tree.size()),
      acceleration_(tree.size()) {
  if (tree.articulation) articulation_.emplace(*tree.articulation);
  if (tree.has_followers()) mimics_.emplace(std::vector{&tree}, Assembly::Couplings());
  renew();
}

void TreeState::renew() {
  if (articulation_) articulation_->renew(tree);
  renew_damping();
  if (!tree.is_lone) return;
  const auto& [weight, _, inertia] = tree.bodies[1].inertia;
  const Vec3 rows[] = {inertia.x, inertia.y, inertia.z};
  for (int i = 0; i < 3; ++i) {
    mass[tree.sparsity.diagonal(i)] = weight;
    std::copy_n(&rows[i].x, i + 1, &mass[tree.sparsity.entry(3 + i, 3)]);
  }
}

void TreeState::place(const double* q) {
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

void TreeState::begin(const double* row, const std::vector<Push>& pushes) {
  const Layout& layout = model_.layout;
  q_ = row + tree.first_q, pushes_ = &pushes;
  previous_v_ =
      tree.is_robot && !tree.is_lone ? row + layout.previous_v.start + tree.first_v : nullptr;
  has_mass_ = tree.is_lone;
  if (!std::exchange(is_free_, true)) std::fill_n(excess, size(), 0.0);
  std::copy_n(row + layout.v.start + tree.first_v, size(), v);
  if (tree.is_lone) predict_free_body();
}

void TreeState::predict(const double* row, const std::vector<Push>& pushes, bool is_loaded) {
  begin(row, pushes);
  if (tree.is_lone) return;
  // Under a load, the free velocity would only be undone. Inverse dynamics at a guess takes half as
  // long, and the sensors have most often asked for it already.
  if (is_loaded && previous_v_ && model_.integrator == Integrator::semi_implicit_euler) {
    is_free_ = false;
    const double* needed = follow(row);
    guess(predicted);
    find_force(q_, v);
    for (int i = 0; i < size(); ++i)
      excess[i] =
          model_.step * (needed[i] - force_[i]) + damped_armature_[i] * (predicted[i] - v[i]);
    return;
  }
  const double* acceleration = accelerate(q_, v, true);
  for (int i = 0; i < size(); ++i) predicted[i] = v[i] + model_.step * acceleration[i];
}

void TreeState::guess(double* velocity) const {
  std::copy_n(v, size(), velocity);
  if (!previous_v_) return;
  for (int dof = 0; dof < size(); ++dof) velocity[dof] += v[dof] - previous_v_[dof];
  // Or a follower's rounding would go on too, and add up.
  for (auto [dof, leader] : tree.followers) velocity[dof] = tree.dofs[dof].scale * velocity[leader];
}

const double* TreeState::follow(const double* row) {
  const double *q = row + tree.first_q, *now = row + model_.layout.v.start + tree.first_v;
  const double* before = row + model_.layout.previous_v.start + tree.first_v;
  for (int i = 0; i < size(); ++i) acceleration_[i] = (now[i] - before[i]) / model_.step;
  const double* forces = articulation_->find_forces(q, now, acceleration_.data());
  if (tree.is_lone)
    place(q);
  else
    columns = articulation_->columns();
  return forces;
}

std::array<const double*, 3> TreeState::differentiate_forces() {
  for (int i = 0; i < size(); ++i) acceleration_[i] = (next[i] - v[i]) / model_.step;
  const auto slopes = articulation_->differentiate_forces(q_, v, acceleration_.data());
  columns = articulation_->columns();
  return slopes;
}

void TreeState::add_impulses(double* impulses) {
  if (tree.is_lone) tree.sparsity.multiply(mass.data(), predicted, force_.data());
  else find_force(q_, v);
  for (int i = 0; i < size(); ++i)
    impulses[i] += tree.is_lone ? force_[i] : model_.step * force_[i] - damped_armature_[i] * (next[i] - v[i]);
}

void TreeState::renew_damping() {
  has_added_damping =
      std::any_of(added_damping_, added_damping_ + size(), [](double d) { return d > 0; });
  if (tree.is_lone) return;
  for (int i = 0; i < size(); ++i)
    damped_armature_[i] = tree.damped_armature[i] + model_.step * added_damping_[i];
  articulation_->set_damped_armature(damped_armature_);
}

void TreeState::add_lift(const double* q, double* efforts) {
  place(q);
  for (const Push& push : tree.pushes) add_wrench(efforts, push.body, wrench_of(push));
}

void TreeState::find_mass() {
  if (!std::exchange(has_mass_, true)) find_mass(true);
}

void TreeState::factor_mass() {
  if (!mimics_) return tree.sparsity.factor((factors_ = mass).data());
  mimics_->clear();
  mimics_->add_next(mass);
  mimics_->start_factors();
  mimics_->factor();
}

void TreeState::divide_by_mass(double* impulse) {
  mimics_ ? mimics_->solve(impulse, tree.first_v) : tree.sparsity.solve(factors_.data(), impulse);
}

void TreeState::find_twists(const double* velocity, Vec6* twists) const {
  for (int dof = 0; dof < size(); ++dof) {
    Vec6 twist = tree.parents[dof] < 0 ? Vec6{} : twists[tree.parents[dof]];
    add_scaled(twist, velocity[dof], columns[dof]);
    twists[dof] = twist;
  }
}

// The implicit midpoint rule on Euler's equations keeps both the energy and the size of the spin:
//     I (w' - w) + h m x I m = h torque,  with m = (w + w') / 2
void TreeState::predict_free_body() {
  place(q_);
  const auto& [weight, lever, inertia] = tree.bodies[1].inertia;
  const double step = model_.step;
  const Vec3 spin = vec3(v + 3);
  put(vec3(v) + free_pose_.rotation * cross(spin, lever), v);
  apply(v);
  const Vec3 impulse = step * vec3(applied + 3);
  put(vec3(v) + step * (model_.gravity + (1 / weight) * vec3(applied)), predicted);
  Vec3 middle = spin;
  for (int iteration = 0; iteration < 20; ++iteration) {  // Newton's method
    const Vec3 momentum = inertia * middle;
    const Vec3 error = 2 * (inertia * (middle - spin)) + step * cross(middle, momentum) - impulse;
    if (dot(error, error) <= 1e-30 * dot(momentum, momentum)) break;
    const auto slope = [&](Vec3 axis, Vec3 column) {
      return 2 * column + step * (cross(axis, momentum) + cross(middle, column));
    };
    middle = middle - Mat3{slope({1, 0, 0}, inertia.x), slope({0, 1, 0}, inertia.y),
                           slope({0, 0, 1}, inertia.z)}
                          .solve(error);
  }
  put(2 * middle - spin, predicted + 3);
}

void TreeState::add_wrench(double* forces, int body, const Vec6& wrench) const {
  for (int dof = tree.last_dofs[body]; dof >= 0; dof = tree.parents[dof])
    forces[dof] += dot(columns[dof], wrench);
}

// Needs the poses and the columns, if there are pushes or drag.
void TreeState::apply(const double* velocity) {
  std::copy_n(efforts_, size(), applied);
  for (const std::vector<Push>* pushes : {&tree.pushes, pushes_})
    for (const Push& push : *pushes)
      if (push.tree == tree.number) add_wrench(applied, push.body, wrench_of(push));
  if (tree.drag_boxes.empty()) return;
  dragged_.resize(size());
  find_twists(velocity, dragged_.data());
  for (const DragBox& box : tree.drag_boxes)
    add_wrench(applied, box.body,
               drag_on(box, model_.fluid, pose(box.body), dragged_[tree.last_dofs[box.body]]));
}

// With the step times the damping added to the armature, the damping is that at the step's end.
const double* TreeState::accelerate(const double* q, const double* velocity, bool is_damped) {
  if (!tree.pushes.empty() || !pushes_->empty() || !tree.drag_boxes.empty()) place(q);
  find_force(q, velocity);
  const double* acceleration = articulation_->accelerate(q, velocity, force_.data(), is_damped);
  columns = articulation_->columns();
  if (!mimics_) return acceleration;
  // Gauss's principle: the nearest acceleration, in the mass matrix's norm, that the gears allow.
  find_mass(is_damped);
  has_mass_ = true;
  tree.sparsity.multiply(mass.data(), acceleration, acceleration_.data());
  factor_mass();
  divide_by_mass(acceleration_.data());
  return acceleration_.data();
}

void TreeState::find_force(const double* q, const double* velocity) {
  apply(velocity);
  for (int i = 0; i < size(); ++i) force_[i] = applied[i] - tree.dofs[i].damping * velocity[i];
  if (!tree.has_springs) return;
  Vector& positions = acceleration_;
  for (int i = 0; i < size(); ++i) positions[i] = q[tree.slots[i]];
  for (int i : tree.first_ball_dofs)
    put(Quaternion::at(q + tree.slots[i]).rotation_vector(), &positions[i]);
  for (int i = 0; i < size(); ++i)
    force_[i] += tree.dofs[i].stiffness * (tree.dofs[i].rest - positions[i]);
}

// The composite-rigid-body algorithm, from the poses and columns that are known. Pinocchio's own
// would find those again, which takes longer than all of this.
void TreeState::find_mass(bool is_damped) {
  carried_.assign(size(), {});
  for (std::size_t body = 0; body < tree.bodies.size(); ++body)
    carried_[tree.last_dofs[body]] = tree.bodies[body].inertia.at(pose(body));
  for (int dof = size() - 1; dof >= 0; --dof) {
    const Vec6 momentum = momentum_of(carried_[dof], columns[dof]);
    const int depth = tree.sparsity.width(dof), *chain = tree.sparsity.columns(dof);
    double* row = &mass[tree.sparsity.start(dof)];
    for (int level = 0; level <= depth; ++level) row[level] = dot(columns[chain[level]], momentum);
    row[depth] += is_damped ? damped_armature_[dof] : tree.dofs[dof].armature;
    if (depth > 0) carried_[chain[depth - 1]].absorb(carried_[dof]);
  }
}

}  // namespace torquelab
