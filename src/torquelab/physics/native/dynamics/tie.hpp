// A Linkage at one state: its coordinates, their Jacobian, and the laws along them.
#pragma once

#include <deque>
#include <map>

#include "constraints/constraints.hpp"
#include "dynamics/wrapping.hpp"

namespace torquelab {

// One row of a Jacobian, with every law that may act along it.
struct Coordinate {
  struct Load {
    int link;
    Vec6 wrench;  // per unit of force along the coordinate
  };

  double value = 0;
  Vector slopes;              // by the tie's columns
  std::vector<Load> loads;    // on the robot, for its force sensors
  double force = 0;           // of a spring or a motor, which is known before the solve
  bool is_redundant = false;  // other coordinates already hold it
  Equality equality;
  std::vector<Stop> stops;
  Cone<1> friction;
  double impulse = 0;  // of all three

  bool has_law() const { return equality.stiffness > 0 || !stops.empty() || friction.bound > 0; }

  void respond(double velocity) {
    impulse = equality.impulse(velocity);
    for (Stop& stop : stops) {
      stop.law.respond(stop.direction * velocity);
      impulse += stop.direction * stop.law.impulse;
    }
    if (friction.bound > 0) friction.respond({velocity}), impulse += friction.impulse[0];
  }

  // How the impulse falls with the velocity.
  double stiffness() const {
    double sum =
        equality.stiffness + (friction.bound > 0 && friction.scale == 1 ? friction.penalty : 0);
    for (const Stop& stop : stops) sum += stop.law.impulse > 0 ? stop.law.stiffness : 0;
    return sum;
  }
};

class LinkageState {
 public:
  LinkageState(const Model& model, int number, std::deque<TreeState>& members)
      : number(number), linkage(model.linkages[number]), model_(model), column_of_(model.nv, -1) {
    for (TreeState& member : members) members_.push_back(&member);
    std::visit([&](const auto& geometry) { list(geometry); }, linkage.geometry);
    // What moves every anchor alike changes no coordinate.
    for (const auto& [key, count] : carried_counts_)
      if (count != anchor_count_) {
        column_of_[model.trees[key.first]->first_v + key.second] = columns.size();
        columns.push_back({&members[key.first], key.second});
      }
    for (const auto& [key, count] : carried_counts_) depend_on(key);
    const Loop* loop = std::get_if<Loop>(&linkage.geometry);
    coordinates.resize(loop ? loop->size : 1);
    for (Coordinate& coordinate : coordinates) coordinate.slopes.resize(columns.size());
  }

  // Sets each coordinate's value and slopes. The members must be placed at `q`, a state's row.
  void measure(const double* q) {
    q_ = q, wants_slopes_ = true;
    measured_q_.clear();
    if (!linkage.is_equality())  // which is measured ahead in between
      for (int slot : slots_) measured_q_.push_back(q[slot]);
    for (Coordinate& coordinate : coordinates) {
      std::fill(coordinate.slopes.begin(), coordinate.slopes.end(), 0.0);
      coordinate.loads.clear();
    }
    std::visit([&](const auto& geometry) { measure(geometry); }, linkage.geometry);
  }

  void measure_values(const double* q) {
    q_ = q, wants_slopes_ = false;
    std::visit([&](const auto& geometry) { measure(geometry); }, linkage.geometry);
  }

  bool is_measured_at(const double* q) const {
    const auto is_same = [&](double known, int slot) {
      return known == q[slot] && std::signbit(known) == std::signbit(q[slot]);
    };
    return !measured_q_.empty() &&
           std::equal(measured_q_.begin(), measured_q_.end(), slots_.begin(), is_same);
  }

  // For a state at which it exerts nothing.
  void drop_loads() {
    for (Coordinate& coordinate : coordinates) coordinate.loads.clear();
    measured_q_.clear();
  }

  double rate(const Coordinate& coordinate, Vector TreeState::*velocity) const {
    double sum = 0;
    for (std::size_t i = 0; i < columns.size(); ++i)
      sum += coordinate.slopes[i] * (columns[i].member->*velocity)[columns[i].dof];
    return sum;
  }

  void spread(const Coordinate& coordinate, double force, Vector TreeState::*forces) const {
    for (std::size_t i = 0; i < columns.size(); ++i)
      (columns[i].member->*forces)[columns[i].dof] += force * coordinate.slopes[i];
  }

  bool has_anchors() const { return anchor_count_ > 0; }

  const int number;
  const Linkage& linkage;
  std::vector<Side> columns;  // each degree of freedom that changes a coordinate
  std::vector<Coordinate> coordinates;

 private:
  using Key = std::pair<int, int>;  // a tree and a dof

  template <class Visit>
  void for_each_carrier(const Anchor& anchor, Visit visit) const {
    if (anchor.tree < 0) return;
    const Tree& tree = *model_.trees[anchor.tree];
    for (int dof = tree.last_dofs[anchor.body]; dof >= 0; dof = tree.parents[dof])
      visit(Key(anchor.tree, dof));
  }

  void depend_on(Key key) {
    const Tree& tree = *model_.trees[key.first];
    slots_.push_back(tree.first_q + tree.slots[key.second]);
    if (std::count(tree.first_ball_dofs.begin(), tree.first_ball_dofs.end(), key.second))
      slots_.push_back(slots_.back() + 3);
  }

  void list(const Anchor& anchor) {
    ++anchor_count_;
    for_each_carrier(anchor, [&](Key key) { ++carried_counts_[key]; });
  }
  void list(Key key) { carried_counts_[key] = std::numeric_limits<int>::min(); }
  void list(const Loop& loop) { list(loop.first), list(loop.second); }
  void list(const Gearing& gearing) { list(gearing.follower), list(gearing.leader); }
  void list(const Thruster& thruster) { list(thruster.anchor), ++anchor_count_; }
  void list(const Swing& swing) {
    for (int i = 0; i < 3; ++i) list(Key(swing.tree, swing.first_dof + i));
  }
  void list(const Route& route) {
    for (const Route::Joint& joint : route.joints) list(Key(joint.tree, joint.dof));
    for (const Route::Waypoint& point : route.path) {
      if (point.kind != Route::Waypoint::pulley) list(point.anchor);
      if (point.side) for_each_carrier(*point.side, [&](Key key) { depend_on(key); });
    }
  }

  Pose pose(const Anchor& anchor) const {
    return anchor.tree < 0 ? anchor.placement
                           : members_[anchor.tree]->pose(anchor.body) * anchor.placement;
  }

  Vec3 origin(const Anchor& anchor) const {
    const Vec3 own = anchor.placement.position;
    return anchor.tree < 0 ? own : members_[anchor.tree]->pose(anchor.body) * own;
  }

  const double* position(int tree, int dof) const {
    return q_ + model_.trees[tree]->first_q + model_.trees[tree]->slots[dof];
  }

  void add(Coordinate& coordinate, const TreeState& m, int dof, double slope) const {
    if (const int column = column_of_[m.tree.first_v + dof]; column >= 0)
      coordinate.slopes[column] += slope;
  }

  // The wrench acts on the second, and oppositely on the first.
  void add(Coordinate& coordinate, const Anchor& first, const Anchor& second, Vec6 wrench) const {
    if (!wants_slopes_) return;
    if (!model_.force_sensors.empty()) {
      if (second.link >= 0) coordinate.loads.push_back({second.link, wrench});
      if (first.link >= 0)
        coordinate.loads.push_back({first.link, vec6(-linear(wrench), -angular(wrench))});
    }
    const auto side = [&](const Anchor& anchor) {
      TreeState* m = anchor.tree < 0 ? nullptr : members_[anchor.tree];
      return Side{m, m ? m->tree.last_dofs[anchor.body] : -1};
    };
    for_each_dof_between(side(second), side(first), [&](const TreeState& m, int dof, double sign) {
      add(coordinate, m, dof, sign * dot(m.columns[dof], wrench));
    });
  }

  void measure(const Loop& loop) {
    const Pose first = pose(loop.first), second = pose(loop.second), seen = first.seeing(second);
    // A hinge's angles are the sines of its axis' tilt; a weld's, twice those of half its turn.
    const Quaternion turn = loop.size == 6 ? Quaternion::of(seen.rotation) : Quaternion{};
    const double sign = turn.scalar < 0 ? -1 : 1;
    const Vec3 z{0, 0, 1}, axis = seen.rotation.z, half = sign * turn.vector;
    const Vec6 values = vec6(seen.position, loop.size == 5 ? cross(z, axis) : 2 * half);
    const Vec3 units[] = {{1, 0, 0}, {0, 1, 0}, z};
    for (int i = 0; i < loop.size; ++i) coordinates[i].value = values[i];
    for (int i = 0; i < loop.size && wants_slopes_; ++i) {
      const Vec3 unit = units[i % 3];
      const Vec3 slope = i < 3            ? unit
                         : loop.size == 5 ? cross(axis, cross(unit, z))
                                          : sign * turn.scalar * unit + cross(half, unit);
      const Vec3 along = first.rotation * slope;
      add(coordinates[i], loop.first, loop.second,
          i < 3 ? force_at(second.position, along) : vec6({}, along));
    }
  }

  void measure(const Route& route) { coordinates[0].value = length(route, 1); }

  void measure(const Gearing& gearing) {
    const double leader = length(gearing.leader, 0);
    double value = 0, slope = 0;
    for (auto term = gearing.polynomial.rbegin(); term != gearing.polynomial.rend(); ++term)
      slope = slope * leader + value, value = value * leader + *term;
    length(gearing.leader, -slope);
    coordinates[0].value = length(gearing.follower, 1) - value;
  }

  void measure(const Swing& swing) {
    const Vec3 turn = Quaternion::at(position(swing.tree, swing.first_dof)).rotation_vector();
    const double angle = coordinates[0].value = norm(turn);
    put(angle > 0 ? (1 / angle) * turn : Vec3{1, 0, 0}, coordinates[0].slopes.data());
  }

  void measure(const Thruster& thruster) {
    const Pose at = pose(thruster.anchor);
    add(coordinates[0], Anchor{-1, -1, -1}, thruster.anchor,
        wrench_at(at.position, at.rotation * linear(thruster.wrench),
                  at.rotation * angular(thruster.wrench)));
  }

  // Also adds its slopes, times `weight`.
  double length(const Route& route, double weight) {
    using Waypoint = Route::Waypoint;
    Coordinate& coordinate = coordinates[0];
    double total = route.offset, share = 1;
    for (const auto& [tree, dof, coefficient] : route.joints) {
      total += coefficient * *position(tree, dof);
      if (wants_slopes_) add(coordinate, *members_[tree], dof, weight * coefficient);
    }
    const Anchor* last = nullptr;
    Vec3 from;
    const auto run_to = [&](const Anchor& anchor, Vec3 to) {
      if (const double distance = norm(to - from); last && distance > 0) {
        total += share * distance;
        if (last->tree != anchor.tree || last->body != anchor.body || last->link != anchor.link)
          add(coordinate, *last, anchor, force_at(to, weight * share / distance * (to - from)));
      }
      last = &anchor, from = to;
    };
    for (auto point = route.path.begin(); point != route.path.end(); ++point) {
      if (point->kind == Waypoint::pulley) {
        last = nullptr, share = 1 / point->size;
      } else if (point->kind == Waypoint::site) {
        run_to(point->anchor, origin(point->anchor));
      } else {
        const Pose at = pose(point->anchor);
        std::optional<Vec3> side;
        if (point->side) side = at.seeing(origin(*point->side));
        const auto arc = wrap(at.seeing(from), at.seeing(origin(point[1].anchor)), point->size,
                              point->kind == Waypoint::sphere, side);
        if (!arc) continue;
        run_to(point->anchor, at * arc->first);
        total += share * arc->length, from = at * arc->last;
      }
    }
    return total;
  }

  const Model& model_;
  std::vector<TreeState*> members_;
  std::map<Key, int> carried_counts_;  // how many anchors each dof moves
  int anchor_count_ = 0;
  std::vector<int> column_of_;  // by its place in v, or -1
  std::vector<int> slots_;      // of q, on which it depends
  Vector measured_q_;           // at those
  const double* q_ = nullptr;
  bool wants_slopes_ = true;
};

// Trees that touch each other or are tied, directly or not, and what acts between them.
struct Island {
  std::vector<TreeState*> members;
  std::vector<Manifold> manifolds;
  std::vector<Contact> contacts;
  std::vector<LinkageState*> ties;
};

}  // namespace torquelab
