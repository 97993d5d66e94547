// Turns an island's touches, stops, dry friction and ties into constraints.
#pragma once

#include "constraints/memory.hpp"
#include "sensors/report.hpp"

namespace torquelab {

// For one step.
class Formulation {
 public:
  Formulation(const Model& model, const State& state, const Detector& detector,
              const std::vector<PairMemory>& pairs, Memory& memory, Report& report, Island& island)
      : model_(model),
        state_(state),
        detector_(detector),
        pairs_(pairs),
        memory_(memory),
        report_(report),
        island_(island) {}

  // Returns whether any constraint acts. If so, the island is ready to be solved.
  bool set_up(double kick) {
    island_.contacts.clear();
    bool acts = false;
    for (TreeState* m : island_.members) {
      add_stops(*m, kick);
      add_frictions(*m);
      memory_.resume(*m);
      acts |= m->is_held || !m->frictions.empty();
      for (const Stop& stop : m->stops)
        acts |= stop.direction * m->free[stop.dof] < stop.law.least_velocity;
      if (!island_.manifolds.empty()) m->find_twists(m->v, m->twists);
    }
    for (Manifold& manifold : island_.manifolds) {
      add_contacts(manifold);
      memory_.resume(island_, manifold);
      const Vec6 free = manifold.relative(&TreeState::free_twists);
      for (int i = manifold.first_contact; i < manifold.end_contact && !acts; ++i)
        acts = dot(island_.contacts[i].normal, free) < island_.contacts[i].push.least_velocity;
    }
    for (LinkageState* tie : island_.ties) acts |= add_laws(*tie);
    if (!acts) return false;
    for (TreeState* m : island_.members) scale_by_mass(*m), guess_velocity(*m);
    for (Manifold& manifold : island_.manifolds) scale_by_mass(manifold);
    for (LinkageState* tie : island_.ties) scale_by_mass(*tie);
    return true;
  }

 private:
  // In multiples of the mass that a constraint moves or carries.
  static constexpr double normal_penalty = 30, friction_penalty = 10, joint_friction_penalty = 100;
  static constexpr double rigid_stiffness = 1e6;  // any more, and rounding would unbalance it
  // Of a rigid constraint, relative to its own mobility. It bounds the force in a press fit.
  static constexpr double least_compliance = 1e-5;
  static constexpr double earth_gravity = 9.81;  // m/s², to speak of a load as a mass

  void scale(OneSided& law, double mass, double carried) const {
    law.compliance += least_compliance / mass;
    law.penalty = normal_penalty * carried;
    law.prepare();
  }

  double carried_mass(double impulse) const { return impulse / (earth_gravity * model_.step); }

  // Leaves out those that a change of `kick` in the velocity would not reach.
  void add_stops(TreeState& m, double kick) {
    m.stops.clear();
    int memory = 2 * m.tree.first_range - 1;
    for (const JointLimit& range : m.tree.ranges) {
      const double position = state_.row[m.tree.first_q + m.tree.slots[range.dof]];
      for (auto [direction, gap] :
           {std::pair(1.0, position - range.lower), {-1.0, range.upper - position}}) {
        const double free = direction * m.free[range.dof];
        ++memory;
        if (gap > model_.step * (kick - free)) continue;
        OneSided law = range.recovery.law(gap, direction * m.v[range.dof], INFINITY);
        m.stops.push_back({range.dof, direction, law, memory, range.recovery.restitution()});
        if (m.tree.number == 0) report_.note(overshoot, -gap);
      }
    }
  }

  void add_frictions(TreeState& m) {
    m.frictions.clear();
    for (int dof = 0; dof < m.tree.size(); ++dof)
      if (const double friction = m.tree.dofs[dof].dry_friction + m.added_friction[dof];
          friction > 0)
        m.frictions.push_back({dof, {1, model_.step * friction}});
  }

  // Returns whether any of them acts. An equality has its target by now, and so has a motor.
  bool add_laws(LinkageState& tie) {
    const Linkage& linkage = tie.linkage;
    if (linkage.is_equality()) return true;
    Coordinate& length = tie.coordinates[0];
    if (linkage.damping > 0) length.equality = {0, model_.step * linkage.damping};
    if (linkage.dry_friction > 0) length.friction.bound = model_.step * linkage.dry_friction;
    bool acts = length.equality.stiffness > 0 || length.friction.bound > 0;
    length.stops.clear();
    int memory = 2 * (model_.range_count + tie.number) - 1;
    for (auto [direction, gap] :
         {std::pair(1.0, length.value - linkage.lower), {-1.0, linkage.upper - length.value}}) {
      ++memory;
      if (gap == INFINITY) continue;
      const OneSided law =
          linkage.stop.law(gap, direction * tie.rate(length, &TreeState::v), INFINITY);
      length.stops.push_back({-1, direction, law, memory, linkage.stop.restitution()});
    }
    memory_.resume(tie);
    for (const Stop& stop : length.stops)
      acts |= stop.direction * tie.rate(length, &TreeState::free) < stop.law.least_velocity;
    return acts;
  }

  void guess_velocity(TreeState& m) const {
    m.guess(&state_.row[model_.layout.previous_v.start], m.next);
    if (m.tree.number > 0 || island_.manifolds.empty()) return;
    if (m.is_held)
      m.twists = m.free_twists;
    else
      m.find_twists(m.next, m.twists);
  }

  void scale_by_mass(LinkageState& tie) const {
    for (Coordinate& coordinate : tie.coordinates) {
      double mobility = 0;
      for (std::size_t i = 0; i < tie.columns.size(); ++i)
        mobility += std::pow(coordinate.slopes[i], 2) *
                    tie.columns[i].member->mobilities[tie.columns[i].dof];
      const double mass = 1 / std::max(mobility, 1e-9);
      if (double& stiffness = coordinate.equality.stiffness;
          tie.linkage.is_equality() && stiffness == 0 && !coordinate.is_redundant)
        stiffness = rigid_stiffness * mass;
      for (Stop& stop : coordinate.stops)
        scale(stop.law, mass, std::max(mass, carried_mass(stop.law.multiplier)));
      coordinate.friction.penalty = joint_friction_penalty * mass;
    }
  }

  void scale_by_mass(TreeState& m) {
    m.find_mass();
    const auto inertia = [&](int dof) {
      return std::max(m.mass[m.tree.sparsity.diagonal(dof)], 1e-18);
    };
    for (int dof = 0; dof < m.tree.size(); ++dof)
      m.mobilities[dof] = inertia(dof) > 1e-18 ? 1 / inertia(dof) : 0;
    for (Stop& stop : m.stops) scale(stop.law, inertia(stop.dof), inertia(stop.dof));
    for (JointFriction& joint : m.frictions)
      joint.law.penalty = joint_friction_penalty * inertia(joint.dof);
  }

  void add_contacts(Manifold& manifold) {
    const NearPair& pair = detector_.pairs[manifold.pair];
    const PairSurface& surface = *pair.surface;
    const PairMemory& geoms = pairs_[manifold.pair];
    const Shape &first = *model_.geoms[geoms.first].shape,
                &second = *model_.geoms[geoms.second].shape;
    const bool is_concave = second.mesh && !surface.uses_hulls;
    // Deeper than this, a thin shape could come out on the far side.
    const double most_depth =
        first.mesh && is_concave
            ? mesh_skin / 2
            : 0.4 * (first.half_thickness + (is_concave ? 0 : second.half_thickness));
    const Vec6 twist = manifold.relative(&TreeState::twists);
    // The point is on a shape that moves, or midway between two, so that both feel one wrench.
    const double towards_second = !manifold.second.member ? 0 : manifold.first.member ? 0.5 : 1;
    manifold.first_contact = island_.contacts.size();
    for (int i = 0; i < pair.touch_count; ++i) {
      const auto& [on_first, n, gap] = detector_.touches[pair.first_touch + i];
      if (dot(n, n) == 0) continue;
      const Vec3 point = on_first - towards_second * (gap + surface.margin) * n;
      const Vec3 across = perpendicular(n), along = cross(across, n);
      Contact& contact = island_.contacts.emplace_back();
      contact.point = point;
      contact.normal = force_at(point, n);
      contact.friction_axes[0] = force_at(point, along);
      contact.friction_axes[1] = force_at(point, across);
      if (!can_separate(manifold, contact)) {
        island_.contacts.pop_back();
        continue;
      }
      if (surface.friction_axes() >
          2) {  // scaled by their coefficients, which makes the cone round
        contact.friction_axes[2] = vec6({}, surface.friction[1] / surface.friction[0] * n);
        contact.friction_axes[3] = vec6({}, surface.friction[2] / surface.friction[0] * along);
        contact.friction_axes[4] = vec6({}, surface.friction[2] / surface.friction[0] * across);
      }
      contact.friction_coefficient = surface.friction[0];
      contact.friction.axes = surface.friction_axes();
      contact.push = surface.recovery.law(gap, dot(contact.normal, twist), most_depth);
      report_.note(penetration, -gap);
    }
    manifold.end_contact = island_.contacts.size();
  }

  // Where the joints can only slide a point along a surface, no force could part the two.
  static bool can_separate(const Manifold& manifold, const Contact& contact) {
    const TreeState *a = manifold.first.member, *b = manifold.second.member;
    if (a != b && ((a && a->tree.floats()) || (b && b->tree.floats()))) return true;
    double parting = 0, sliding = 0;
    manifold.for_each_dof([&](const TreeState& m, int dof, double) {
      parting += std::pow(dot(m.columns[dof], contact.normal), 2);
      for (int axis : {0, 1})
        sliding += std::pow(dot(m.columns[dof], contact.friction_axes[axis]), 2);
    });
    return parting > 1e-4 * sliding + 1e-12;
  }

  // By the patch's own effective mass, or by what it carried in the last step if that is more.
  void scale_by_mass(const Manifold& manifold) {
    Contact* first = island_.contacts.data() + manifold.first_contact;
    const int count = manifold.end_contact - manifold.first_contact;
    if (count == 0) return;
    double impulse = 0, mobility = 1e-300;
    for (int i = 0; i < count; ++i) impulse += first[i].push.multiplier;
    manifold.for_each_dof([&](const TreeState& m, int dof, double) {
      const Vec6 column = m.columns[dof];
      double sum = 0;
      for (int i = 0; i < count; ++i) sum += std::pow(dot(column, first[i].normal), 2);
      mobility += m.mobilities[dof] * sum;
    });
    const double mass = count / mobility, carried = std::max(mass, carried_mass(impulse));
    for (Contact* contact = first; contact != first + count; ++contact) {
      contact->mass = carried;
      scale(contact->push, mass, carried);
      contact->friction.penalty = friction_penalty * carried;
    }
  }

  const Model& model_;
  const State& state_;
  const Detector& detector_;
  const std::vector<PairMemory>& pairs_;
  Memory& memory_;
  Report& report_;
  Island& island_;
};

}  // namespace torquelab
