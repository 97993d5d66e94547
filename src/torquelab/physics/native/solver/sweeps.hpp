// Projected Gauss-Seidel on a heap of objects with no joints, under the same laws as the Solver.
//
// In a heap that moves, dozens of contacts open, close, stick and slip in every step. Newton's
// method factors a matrix for each few of those, and a sweep settles them all at once. What sweeps
// are slow at, such as a heavy body on a light one, is left to the Solver, which starts where they
// stopped.
#pragma once

#include "dynamics/tie.hpp"

namespace torquelab {

class Sweeps {
 public:
  static bool suit(const Island& island) {
    const auto is_lone = [](const TreeState* m) { return m->tree.number > 0 && m->tree.is_lone; };
    return island.ties.empty() &&
           std::all_of(island.members.begin(), island.members.end(), is_lone);
  }

  // Leaves `next`, the twists, the impulses and the multipliers. Returns the residual in m/s.
  double solve(Island& island, double tolerance) {
    prepare(island);
    double residual = INFINITY;
    for (int count = 0; count < most_sweeps && residual > tolerance; ++count) residual = sweep();
    finish(island);
    return residual;
  }

 private:
  static constexpr int most_sweeps = 100;

  struct Velocity {
    Vec3 linear, spin;  // of the centre of mass in world axes, and in the body's axes
    double inverse_mass = 0;
  };

  // One direction of a contact. `arms` are its Jacobian on each spin, and `kicks` its effect there.
  struct Axis {
    Vec3 linear, arms[2], kicks[2];
    double impulse;
  };

  struct Point {
    Velocity* bodies[2];
    Axis* axes;  // the normal, and then friction's
    int friction_axes;
    double friction_coefficient, least_velocity, compliance;
    double normal_mass, friction_mass;
  };

  // A copy of two bodies' velocities, which stays in registers while a point works on it.
  struct Pair {
    Velocity first, second;

    explicit Pair(const Point& point) : first(*point.bodies[0]), second(*point.bodies[1]) {}
    void store(const Point& point) const { *point.bodies[0] = first, *point.bodies[1] = second; }

    double speed(const Axis& axis) const {
      return dot(axis.linear, first.linear - second.linear) + dot(axis.arms[0], first.spin) +
             dot(axis.arms[1], second.spin);
    }
    void apply(const Axis& axis, double impulse) {
      first.linear = first.linear + impulse * first.inverse_mass * axis.linear;
      second.linear = second.linear - impulse * second.inverse_mass * axis.linear;
      first.spin = first.spin + impulse * axis.kicks[0];
      second.spin = second.spin + impulse * axis.kicks[1];
    }
    // Returns the change.
    double set(Axis& axis, double impulse) {
      const double change = impulse - std::exchange(axis.impulse, impulse);
      apply(axis, change);
      return std::abs(change);
    }
  };

  void prepare(Island& island) {
    velocities_.clear(), inverse_inertias_.clear(), points_.clear();
    for (TreeState* m : island.members) {
      const Inertia& inertia = m->tree.bodies[1].inertia;
      const Mat3& moment = inertia.about_centre;
      m->number = velocities_.size();
      velocities_.push_back({vec3(&m->free[0]), vec3(&m->free[3]), 1 / inertia.mass});
      inverse_inertias_.push_back(
          {moment.solve({1, 0, 0}), moment.solve({0, 1, 0}), moment.solve({0, 0, 1})});
    }
    velocities_.emplace_back();  // of what never moves
    axes_.resize(std::max(axes_.size(), 6 * island.contacts.size()));
    Axis* axis = axes_.data();
    for (const Manifold& manifold : island.manifolds)
      for (int i = manifold.first_contact; i < manifold.end_contact; ++i) {
        const Contact& contact = island.contacts[i];
        const TreeState* members[] = {manifold.first.member, manifold.second.member};
        Point& point = points_.emplace_back();
        for (int side : {0, 1})
          point.bodies[side] =
              members[side] ? &velocities_[members[side]->number] : &velocities_.back();
        point.axes = axis, point.friction_axes = contact.friction.axes;
        point.friction_coefficient = contact.friction_coefficient;
        point.least_velocity = contact.push.least_velocity,
        point.compliance = contact.push.compliance;
        Pair pair(point);
        // Returns the velocity that a unit impulse gives along it.
        const auto add = [&](const Vec6& wrench, double impulse) {
          Axis& added = *axis++;
          added = {linear(wrench), {}, {}, impulse};
          double mobility = 0;
          for (int side : {0, 1})
            if (const TreeState* m = members[side]) {
              added.arms[side] =
                  (side ? -1 : 1) * Vec3{dot(m->columns[3], wrench), dot(m->columns[4], wrench),
                                         dot(m->columns[5], wrench)};
              added.kicks[side] = inverse_inertias_[m->number] * added.arms[side];
              mobility += point.bodies[side]->inverse_mass * dot(added.linear, added.linear) +
                          dot(added.arms[side], added.kicks[side]);
            }
          if (impulse != 0) pair.apply(added, impulse);
          return mobility;
        };
        point.normal_mass = 1 / (add(contact.normal, contact.push.multiplier) + point.compliance);
        // One mass serves all of friction's axes, or the impulse would not oppose the sliding.
        double most = 1e-300, sum = 0;
        for (int j = 0; j < point.friction_axes; ++j) {
          const double mobility = add(contact.friction_axes[j], contact.friction.multiplier[j]);
          most = std::max(most, mobility), sum += mobility;
        }
        point.friction_mass = 1 / std::max(most, 0.6 * sum);
        pair.store(point);
      }
  }

  double sweep() {
    double residual = 0;
    for (const Point& point : points_)
      residual = std::max(residual, point.friction_axes == 2 ? relax<2>(point) : relax<5>(point));
    return residual;
  }

  // Returns the change, as a velocity.
  template <int MostAxes>
  static double relax(const Point& point) {
    Axis &normal = point.axes[0], *friction = point.axes + 1;
    Pair pair(point);
    const double shortfall =
        point.least_velocity - pair.speed(normal) - point.compliance * normal.impulse;
    if (shortfall <= 0 && normal.impulse == 0) return 0;
    const double push = std::max(0.0, normal.impulse + point.normal_mass * shortfall);
    const double pushed = pair.set(normal, push) / point.normal_mass;
    Cone<MostAxes> cone{MostAxes == 2 ? 2 : point.friction_axes, point.friction_coefficient * push,
                        point.friction_mass};
    typename Cone<MostAxes>::Values speeds{};
    for (int j = 0; j < cone.axes; ++j)
      cone.multiplier[j] = friction[j].impulse, speeds[j] = pair.speed(friction[j]);
    cone.respond(speeds);
    double change = 0;
    for (int j = 0; j < cone.axes; ++j)
      change = std::max(change, pair.set(friction[j], cone.impulse[j]));
    pair.store(point);
    return std::max(pushed, change / point.friction_mass);
  }

  void finish(Island& island) const {
    for (TreeState* m : island.members) {
      put(velocities_[m->number].linear, &m->next[0]);
      put(velocities_[m->number].spin, &m->next[3]);
      m->find_twists(m->next, m->twists);
    }
    auto point = points_.begin();
    for (Manifold& manifold : island.manifolds)
      for (int i = manifold.first_contact; i < manifold.end_contact; ++i, ++point) {
        Contact& contact = island.contacts[i];
        Cone<5>& friction = contact.friction;
        contact.push.impulse = point->axes[0].impulse;
        contact.push.update(1);
        for (int j = 0; j < friction.axes; ++j) friction.impulse[j] = point->axes[1 + j].impulse;
        friction.update(1);
        friction.bound =
            friction.axes > 0 ? contact.friction_coefficient * contact.push.impulse : 0;
      }
  }

  std::vector<Velocity> velocities_;
  std::vector<Mat3> inverse_inertias_;
  std::vector<Axis> axes_;
  std::vector<Point> points_;
};

}  // namespace torquelab
