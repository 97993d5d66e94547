#include "solver/sweeps.hpp"

#include <utility>

namespace torquelab {

// A copy of two bodies' velocities, which stays in registers while a block works on it. They are
// those of the centres of mass in world axes, and the spins in the bodies' own.
class Sweeps::LoneBodies {
 public:
  LoneBodies(Sweeps& sweeps, const Block& block)
      : block_(block),
        axes_(sweeps.axes_.data() + block.first),
        linear_{vec3(block.bodies[0]), vec3(block.bodies[1])},
        spin_{vec3(block.bodies[0] + 3), vec3(block.bodies[1] + 3)} {}

  double speed(int direction) const {
    const Axis& axis = axes_[direction];
    return dot(axis.linear, linear_[0] - linear_[1]) + dot(axis.arms[0], spin_[0]) +
           dot(axis.arms[1], spin_[1]);
  }
  void apply(int direction, double impulse) {
    const Axis& axis = axes_[direction];
    linear_[0] = linear_[0] + impulse * block_.inverse_masses[0] * axis.linear;
    linear_[1] = linear_[1] - impulse * block_.inverse_masses[1] * axis.linear;
    spin_[0] = spin_[0] + impulse * axis.kicks[0];
    spin_[1] = spin_[1] + impulse * axis.kicks[1];
  }
  void store() const {
    put(linear_[0], block_.bodies[0]), put(spin_[0], block_.bodies[0] + 3);
    put(linear_[1], block_.bodies[1]), put(spin_[1], block_.bodies[1] + 3);
  }

 private:
  const Block& block_;
  const Axis* axes_;
  Vec3 linear_[2], spin_[2];
};

class Sweeps::AnyTrees {
 public:
  AnyTrees(Sweeps& sweeps, const Block& block)
      : velocities_(sweeps.trees_.next.data()),
        entries_(sweeps.entries_.data() + block.first),
        size_(block.size) {}

  double speed(int direction) const {
    double sum = 0;
    for (const Entry& entry : entries_of(direction)) sum += entry.slope * velocities_[entry.dof];
    return sum;
  }
  void apply(int direction, double impulse) {
    for (const Entry& entry : entries_of(direction)) velocities_[entry.dof] += impulse * entry.kick;
  }
  void store() const {}

 private:
  Range<const Entry> entries_of(int direction) const {
    return {entries_ + direction * size_, entries_ + (direction + 1) * size_};
  }

  double* velocities_;
  const Entry* entries_;
  int size_;
};

// `mobilities` has the velocity that a unit impulse gives along each direction.
template <class Jacobian>
void Sweeps::start_block(Block& block, const double* mobilities) {
  const Law& law = *block.law;
  block.target = law.target, block.compliance = law.compliance;
  block.lower = law.lower, block.upper = law.upper, block.impulses[0] = law.impulse;
  block.mass = 1 / (block.mobility = std::max(mobilities[0] + law.compliance, 1e-300));
  if (const Contact* contact = block.contact) {
    block.friction_axes = contact->friction.axes;
    block.friction_coefficient = contact->friction_coefficient;
    block.sliding_target = contact->sliding_target;
    std::copy_n(contact->friction.impulse.begin(), 5, block.impulses + 1);
  }
  // One mass serves all of friction's axes, or the impulse would not oppose the sliding.
  double most = 1e-300, sum = 0;
  for (int i = 1; i <= block.friction_axes; ++i)
    most = std::max(most, mobilities[i]), sum += mobilities[i];
  block.friction_mass = 1 / (block.friction_mobility = std::max(most, 0.6 * sum));
  if (law.impulse == 0) return;
  Jacobian jacobian(*this, block);
  for (int i = 0; i <= block.friction_axes; ++i) jacobian.apply(i, block.impulses[i]);
  jacobian.store();
}

// Returns the change, as a velocity.
template <class Jacobian, int MostAxes>
double Sweeps::relax(Block& block) {
  Jacobian jacobian(*this, block);
  double* impulses = block.impulses;
  const double short_by = block.target - block.compliance * impulses[0] - jacobian.speed(0);
  const double push =
      std::fmin(std::fmax(impulses[0] + block.mass * short_by, block.lower), block.upper);
  if (push == 0 && impulses[0] == 0) return 0;
  const double change = push - std::exchange(impulses[0], push);
  jacobian.apply(0, change);
  Cone<MostAxes> cone{MostAxes == 2 ? 2 : block.friction_axes, block.friction_coefficient * push,
                      block.friction_mass};
  typename Cone<MostAxes>::Values speeds{};
  for (int i = 0; i < cone.axes; ++i)
    cone.multiplier[i] = impulses[1 + i], speeds[i] = jacobian.speed(1 + i);
  for (int i : {0, 1}) speeds[i] -= block.sliding_target[i];
  cone.respond(speeds);
  double largest = 0;
  for (int i = 0; i < cone.axes; ++i) {
    const double added = cone.impulse[i] - std::exchange(impulses[1 + i], cone.impulse[i]);
    jacobian.apply(1 + i, added);
    largest = std::fmax(largest, std::abs(added));
  }
  jacobian.store();
  return std::fmax(std::abs(change) * block.mobility, largest * block.friction_mobility);
}

double Sweeps::solve(Island& island, double tolerance) {
  // Newton's method, which takes over, costs more for each tree as the heap grows.
  const int most_sweeps = 100 + island.trees.size();
  start(island);
  double residual = INFINITY;
  for (int count = 0; count < most_sweeps && residual > tolerance; ++count) residual = sweep();
  finish(island);
  return residual;
}

// From the free velocity, and the impulses as they are.
void Sweeps::start(Island& island) {
  axes_.clear(), entries_.clear(), lone_.clear(), jointed_.clear();
  unmoved_ = {};
  for (TreeState* each : island.trees) {
    is_factored_[each->tree.number] = false;
    std::copy_n(each->excess, each->size(), each->next);
    if (each->tree.is_lone) {
      const Mat3& moment = each->tree.bodies[1].inertia.about_centre;
      inverse_inertias_[each->tree.number] = {moment.solve({1, 0, 0}), moment.solve({0, 1, 0}),
                                              moment.solve({0, 0, 1})};
    } else {
      factor(*each), each->divide_by_mass(each->next);
    }
    for (int i = 0; i < each->size(); ++i) each->next[i] = each->predicted[i] - each->next[i];
  }
  const auto is_lone = [&](int dof) { return dof < 0 || trees_.owner_of(dof).tree.is_lone; };
  for (const Patch* patch : island.patches)
    for (Contact& contact : island.contacts_of(patch))
      is_lone(patch->first) && is_lone(patch->second) ? add_lone(*patch, contact)
                                                      : add_jointed(*patch, contact);
  for (Row* row : island.rows) add_row(*row);
}

void Sweeps::factor(TreeState& tree) {
  if (!std::exchange(is_factored_[tree.tree.number], true)) tree.factor_mass();
}

void Sweeps::add_lone(const Patch& patch, Contact& contact) {
  Block& block = lone_.emplace_back(Block{&contact.push, &contact, int(axes_.size())});
  const TreeState* sides[2];
  for (int side : {0, 1}) {
    const int dof = side ? patch.second : patch.first;
    const TreeState* own = sides[side] = dof < 0 ? nullptr : &trees_.owner_of(dof);
    block.bodies[side] = own ? own->next : unmoved_.data();
    block.inverse_masses[side] = own ? 1 / own->tree.bodies[1].inertia.mass : 0;
  }
  double mobilities[6] = {};
  for (int i = 0; i <= contact.friction.axes; ++i) {
    const Vec6& wrench = i == 0 ? contact.normal : contact.friction_axes[i - 1];
    Axis& axis = axes_.emplace_back(Axis{linear(wrench)});
    for (int side : {0, 1}) {
      if (!sides[side]) continue;
      const Vec6* spins = sides[side]->columns + 3;
      axis.arms[side] = (side ? -1 : 1) *
                        Vec3{dot(spins[0], wrench), dot(spins[1], wrench), dot(spins[2], wrench)};
      axis.kicks[side] = inverse_inertias_[sides[side]->tree.number] * axis.arms[side];
      mobilities[i] += block.inverse_masses[side] * dot(axis.linear, axis.linear) +
                       dot(axis.arms[side], axis.kicks[side]);
    }
  }
  start_block<LoneBodies>(block, mobilities);
}

void Sweeps::add_jointed(const Patch& patch, Contact& contact) {
  Block& block = jointed_.emplace_back(Block{&contact.push, &contact, int(entries_.size())});
  double mobilities[6];
  for (int i = 0; i <= contact.friction.axes; ++i) {
    const Vec6& wrench = i == 0 ? contact.normal : contact.friction_axes[i - 1];
    dofs_.clear(), slopes_.clear();
    for_each_dof_between(trees_.model, patch.first, patch.second, [&](int dof, double sign) {
      dofs_.push_back(dof), slopes_.push_back(sign * dot(trees_.column(dof), wrench));
    });
    mobilities[i] = add_entries(dofs_, slopes_.data());
    if (i == 0) block.size = entries_.size() - block.first;
  }
  start_block<AnyTrees>(block, mobilities);
}

void Sweeps::add_row(Row& row) {
  Block& block = jointed_.emplace_back(Block{&row.law, nullptr, int(entries_.size())});
  const double mobilities[6] = {add_entries(row.dofs, row.slopes)};
  block.size = entries_.size() - block.first;
  start_block<AnyTrees>(block, mobilities);
}

// The dofs of one tree follow each other. Returns the mobility.
double Sweeps::add_entries(Range<const int> dofs, const double* slopes) {
  double mobility = 0;
  for (int i = 0; i < dofs.size();) {
    TreeState& own = trees_.owner_of(dofs[i]);
    const int first = own.tree.first_v, start = entries_.size();
    kicks_.assign(own.size(), 0.0);
    for (; i < dofs.size() && &trees_.owner_of(dofs[i]) == &own; ++i)
      kicks_[dofs[i] - first] = slopes[i];
    for (int dof = 0; dof < own.size(); ++dof) entries_.push_back({first + dof, kicks_[dof]});
    factor(own), own.divide_by_mass(kicks_.data());
    for (int dof = 0; dof < own.size(); ++dof) {
      Entry& entry = entries_[start + dof];
      mobility += entry.slope * (entry.kick = kicks_[dof]);
    }
  }
  return mobility;
}

double Sweeps::sweep() {
  double residual = 0;
  for (Block& block : lone_)
    residual = std::max(residual, block.friction_axes == 2 ? relax<LoneBodies, 2>(block)
                                                           : relax<LoneBodies, 5>(block));
  // A robot's own rows come last, so that they are the ones that hold best.
  for (Block& block : jointed_) residual = std::max(residual, relax<AnyTrees, 5>(block));
  return residual;
}

void Sweeps::finish(Island& island) {
  for (const auto* blocks : {&lone_, &jointed_})
    for (const Block& block : *blocks) {
      block.law->impulse = block.impulses[0];
      if (block.contact)
        std::copy_n(block.impulses + 1, 5, block.contact->friction.impulse.begin());
    }
  for (const TreeState* each : island.trees) each->find_twists(trees_.next, trees_.twists);
  for (Row* row : island.rows) row->law.velocity = row->along(trees_.next), row->law.update(1);
  for (Patch* patch : island.patches) {
    const Vec6 twist = trees_.twists.between(patch->first, patch->second);
    patch->wrench = {};
    for (Contact& contact : island.contacts_of(patch)) {
      Cone<5>& friction = contact.friction;
      contact.push.velocity = dot(contact.normal, twist);
      contact.push.update(1), friction.update(1);
      friction.bound = friction.axes > 0 ? contact.friction_coefficient * contact.push.impulse : 0;
      contact.add_impulse(patch->wrench);
    }
  }
}

}  // namespace torquelab
