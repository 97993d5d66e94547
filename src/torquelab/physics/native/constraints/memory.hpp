// Carries impulses from one step to the next, where the solve starts from them.
#pragma once

#include "dynamics/tie.hpp"
#include "geometry/detector.hpp"

namespace torquelab {

// For one step. It reads the last step's warm start and writes the next.
class Memory {
 public:
  Memory(const Model& model, const Detector& detector, const WarmStart& last, WarmStart& next)
      : first_tie_(model.nv), detector_(detector), last_(last), next_(next) {
    next.contacts.clear();
    next.stops = last.stops, next.joint_friction = last.joint_friction;
    for (std::size_t i = 0; i < next.pairs.size(); ++i)
      if (const NearPair& pair = detector.pairs[i]; pair.is_asleep && pair.last)
        keep(*pair.last, next.pairs[i]);
  }

  void resume(TreeState& m) {
    for (Stop& stop : m.stops) resume(stop.law, last_.stops[stop.memory]);
    std::fill_n(next_.stops.begin() + 2 * m.tree.first_range, 2 * m.tree.ranges.size(),
                OneSidedMemory{});
    for (JointFriction& joint : m.frictions)
      joint.take_sign_of(joint.law.multiplier[0] =
                             last_.joint_friction[m.tree.first_v + joint.dof]);
  }

  void resume(LinkageState& tie) {
    Coordinate& length = tie.coordinates[0];
    for (Stop& stop : length.stops)
      resume(stop.law, last_.stops[stop.memory]), next_.stops[stop.memory] = {};
    length.friction.multiplier[0] = last_.joint_friction[first_tie_ + tie.number];
  }

  // Each contact of the last step hands its impulses to the nearest one now.
  void resume(Island& island, const Manifold& manifold) const {
    if (!detector_.pairs[manifold.pair].last || manifold.first_contact == manifold.end_contact)
      return;
    const PairMemory& last = *detector_.pairs[manifold.pair].last;
    const Vec3 origin = detector_.geoms[last.first].pose.position;
    for (int i = 0; i < last.contact_count; ++i) {
      const ContactMemory& memory = last_.contacts[last.first_contact + i];
      Contact* nearest = nullptr;
      double least = INFINITY;
      for (int j = manifold.first_contact; j < manifold.end_contact; ++j) {
        const Vec3 apart = island.contacts[j].point - origin - memory.offset;
        if (!(dot(apart, apart) >= least)) least = dot(apart, apart), nearest = &island.contacts[j];
      }
      resume(nearest->push, memory.normal);
      Cone<5>& friction = nearest->friction;
      for (int axis = 0; axis < friction.axes; ++axis) {
        const Vec3 turning = angular(nearest->friction_axes[axis]);
        friction.multiplier[axis] +=
            axis < 2 ? dot(memory.friction, linear(nearest->friction_axes[axis]))
                     : dot(memory.torque, turning) / (dot(turning, turning) + 1e-300);
      }
      if (friction.axes > 0)
        friction.bound = nearest->friction_coefficient * nearest->push.multiplier;
    }
  }

  void remember(const TreeState& m) {
    for (const Stop& stop : m.stops)
      next_.stops[stop.memory] =
          memory_of(stop.law, stop.restitution, stop.direction * m.v[stop.dof],
                    stop.direction * m.free[stop.dof]);
    for (const auto& [dof, friction, _] : m.frictions)
      next_.joint_friction[m.tree.first_v + dof] = friction.impulse[0];
  }

  void remember(const LinkageState& tie) {
    const Coordinate& length = tie.coordinates[0];
    for (const Stop& stop : length.stops)
      next_.stops[stop.memory] =
          memory_of(stop.law, stop.restitution, stop.direction * tie.rate(length, &TreeState::v),
                    stop.direction * tie.rate(length, &TreeState::free));
    next_.joint_friction[first_tie_ + tie.number] =
        length.friction.bound > 0 ? length.friction.impulse[0] : 0;
  }

  void remember(const Island& island, const Manifold& manifold) {
    PairMemory& pair = next_.pairs[manifold.pair];
    const double restitution = detector_.pairs[manifold.pair].surface->recovery.restitution();
    Vec6 twist{}, free{};
    if (restitution > 0) {
      manifold.for_each_dof([&](const TreeState& m, int dof, double sign) {
        add_scaled(twist, sign * m.v[dof], m.columns[dof]);
      });
      free = manifold.relative(&TreeState::free_twists);
    }
    pair.first_contact = next_.contacts.size();
    for (int i = manifold.first_contact; i < manifold.end_contact; ++i) {
      const Contact& contact = island.contacts[i];
      if (contact.push.impulse == 0) continue;
      ContactMemory memory{contact.point - detector_.geoms[pair.first].pose.position,
                           memory_of(contact.push, restitution, dot(contact.normal, twist),
                                     dot(contact.normal, free)),
                           {},
                           {}};
      for (int axis = 0; axis < contact.friction.axes; ++axis) {
        Vec3& sum = axis < 2 ? memory.friction : memory.torque;
        sum = sum + contact.friction.impulse[axis] *
                        (axis < 2 ? linear : angular)(contact.friction_axes[axis]);
      }
      next_.contacts.push_back(memory);
    }
    pair.contact_count = next_.contacts.size() - pair.first_contact;
  }

 private:
  void keep(const PairMemory& last, PairMemory& next) {
    next.first_contact = next_.contacts.size(), next.contact_count = last.contact_count;
    std::copy_n(last_.contacts.begin() + last.first_contact, last.contact_count,
                std::back_inserter(next_.contacts));
  }

  static void resume(OneSided& law, const OneSidedMemory& memory) {
    law.multiplier += memory.impulse;
    if (memory.rebound > 0) law.least_velocity = std::max(law.least_velocity, memory.rebound);
  }

  // It bounces if it arrived faster than a few steps of falling would make it.
  static OneSidedMemory memory_of(const OneSided& law, double restitution, double velocity,
                                  double free) {
    const bool bounces = law.impulse > 0 && law.least_velocity <= 0 &&
                         -velocity > std::max(1e-3, 4 * (velocity - free));
    return {law.impulse, bounces ? -restitution * velocity : 0};
  }

  const int first_tie_;  // among the frictions
  const Detector& detector_;
  const WarmStart& last_;
  WarmStart& next_;
};

}  // namespace torquelab
