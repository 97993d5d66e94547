#include "dynamics/linkage_state.hpp"

#include <limits>

#include "dynamics/wrapping.hpp"

namespace torquelab {

LinkageState::LinkageState(const Linkage& linkage, const Trees& trees)
    : linkage(linkage), model_(trees.model), trees_(trees), column_of_(model_.nv, -1) {
  std::visit([&](const auto& geometry) { list(geometry); }, linkage.geometry);
  for (const auto& [dof, count] : carried_counts_) {
    depend_on(dof);
    if (count == anchor_count_) continue;  // what moves every anchor alike changes no coordinate
    column_of_[dof] = columns.size();
    columns.push_back(dof);
  }
  const Loop* loop = std::get_if<Loop>(&linkage.geometry);
  coordinates.resize(loop ? loop->size : 1);
  for (Coordinate& coordinate : coordinates) coordinate.slopes.resize(columns.size());
}

void LinkageState::measure(const double* q) {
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

void LinkageState::measure_values(const double* q) {
  q_ = q, wants_slopes_ = false;
  std::visit([&](const auto& geometry) { measure(geometry); }, linkage.geometry);
}

bool LinkageState::is_measured_at(const double* q) const {
  const auto is_same = [&](double known, int slot) {
    return known == q[slot] && std::signbit(known) == std::signbit(q[slot]);
  };
  return !measured_q_.empty() &&
         std::equal(measured_q_.begin(), measured_q_.end(), slots_.begin(), is_same);
}

void LinkageState::drop_loads() {
  for (Coordinate& coordinate : coordinates) coordinate.loads.clear();
  measured_q_.clear();
}

void LinkageState::depend_on(int dof) {
  const Tree& tree = trees_.owner_of(dof).tree;
  const int own = dof - tree.first_v;
  slots_.push_back(tree.first_q + tree.slots[own]);
  if (std::count(tree.first_ball_dofs.begin(), tree.first_ball_dofs.end(), own))
    slots_.push_back(slots_.back() + 3);
}

void LinkageState::list(int tree, int dof) {
  carried_counts_[model_.trees[tree]->first_v + dof] = std::numeric_limits<int>::min();
}

void LinkageState::list(const Anchor& anchor) {
  ++anchor_count_;
  for_each_dof_between(model_, model_.last_dof(anchor.tree, anchor.body), -1,
                       [&](int dof, double) { ++carried_counts_[dof]; });
}

// The gap of a soft one turns with what carries both of its ends.
void LinkageState::list(const Loop& loop) {
  list(loop.first), list(loop.second), anchor_count_ += !linkage.softness.empty();
}

void LinkageState::list(const Gearing& gearing) { list(gearing.follower), list(gearing.leader); }
void LinkageState::list(const Thruster& thruster) { list(thruster.anchor), ++anchor_count_; }

void LinkageState::list(const Swing& swing) {
  for (int i = 0; i < 3; ++i) list(swing.tree, swing.first_dof + i);
}

void LinkageState::list(const Route& route) {
  for (const Route::Joint& joint : route.joints) list(joint.tree, joint.dof);
  for (const Route::Waypoint& point : route.path) {
    if (point.kind != Route::Waypoint::pulley) list(point.anchor);
    if (point.side)
      for_each_dof_between(model_, model_.last_dof(point.side->tree, point.side->body), -1,
                           [&](int dof, double) { depend_on(dof); });
  }
}

const double* LinkageState::position(int tree, int dof) const {
  return q_ + model_.trees[tree]->first_q + model_.trees[tree]->slots[dof];
}

void LinkageState::add(Coordinate& coordinate, int dof, double slope) const {
  if (const int column = column_of_[dof]; column >= 0) coordinate.slopes[column] += slope;
}

// The wrench acts on the second, and oppositely on the first.
void LinkageState::add(Coordinate& coordinate, const Anchor& first, const Anchor& second,
                       Vec6 wrench) const {
  if (!wants_slopes_) return;
  if (!model_.force_sensors.empty()) {
    if (second.link >= 0) coordinate.loads.push_back({second.link, wrench});
    if (first.link >= 0)
      coordinate.loads.push_back({first.link, vec6(-linear(wrench), -angular(wrench))});
  }
  for_each_dof_between(
      model_, model_.last_dof(second.tree, second.body), model_.last_dof(first.tree, first.body),
      [&](int dof, double sign) { add(coordinate, dof, sign * dot(trees_.column(dof), wrench)); });
}

void LinkageState::measure(const Loop& loop) {
  const Pose first = trees_.pose_of(loop.first), second = trees_.pose_of(loop.second),
             seen = first.seeing(second);
  // A hinge's angles are the sines of its axis' tilt; a weld's, twice those of half its turn.
  const Quaternion turn = loop.size == 6 ? Quaternion::of(seen.rotation) : Quaternion{};
  const double sign = turn.scalar < 0 ? -1 : 1;
  const Vec3 z{0, 0, 1}, axis = seen.rotation.z, half = sign * turn.vector;
  // A soft loop's damper acts on the gap as the world sees it, as in MuJoCo.
  const bool is_soft = !linkage.softness.empty();
  const Vec6 values = vec6(is_soft ? second.position - first.position : seen.position,
                           loop.size == 5 ? cross(z, axis) : 2 * half);
  const Vec3 units[] = {{1, 0, 0}, {0, 1, 0}, z};
  for (int i = 0; i < loop.size; ++i) coordinates[i].value = values[i];
  for (int i = 0; i < loop.size && wants_slopes_; ++i) {
    const Vec3 unit = units[i % 3];
    if (is_soft && i < 3) {
      const Anchor world{-1, -1, -1, {}};
      add(coordinates[i], loop.first, world, force_at(first.position, unit));
      add(coordinates[i], world, loop.second, force_at(second.position, unit));
      continue;
    }
    const Vec3 slope = i < 3            ? unit
                       : loop.size == 5 ? cross(axis, cross(unit, z))
                                        : sign * turn.scalar * unit + cross(half, unit);
    const Vec3 along = first.rotation * slope;
    add(coordinates[i], loop.first, loop.second,
        i < 3 ? force_at(second.position, along) : vec6({}, along));
  }
}

void LinkageState::measure(const Route& route) { coordinates[0].value = length(route, 1); }

void LinkageState::measure(const Gearing& gearing) {
  const double leader = length(gearing.leader, 0);
  double value = 0, slope = 0;
  for (auto term = gearing.polynomial.rbegin(); term != gearing.polynomial.rend(); ++term)
    slope = slope * leader + value, value = value * leader + *term;
  length(gearing.leader, -slope);
  coordinates[0].value = length(gearing.follower, 1) - value;
}

void LinkageState::measure(const Swing& swing) {
  const Vec3 turn = Quaternion::at(position(swing.tree, swing.first_dof)).rotation_vector();
  const double angle = coordinates[0].value = norm(turn);
  put(angle > 0 ? (1 / angle) * turn : Vec3{1, 0, 0}, coordinates[0].slopes.data());
}

void LinkageState::measure(const Thruster& thruster) {
  const Pose at = trees_.pose_of(thruster.anchor);
  add(coordinates[0], Anchor{-1, -1, -1}, thruster.anchor,
      wrench_at(at.position, at.rotation * linear(thruster.wrench),
                at.rotation * angular(thruster.wrench)));
}

// Also adds its slopes, times `weight`.
double LinkageState::length(const Route& route, double weight) {
  using Waypoint = Route::Waypoint;
  Coordinate& coordinate = coordinates[0];
  double total = route.offset, share = 1;
  for (const auto& [tree, dof, coefficient] : route.joints) {
    total += coefficient * *position(tree, dof);
    if (wants_slopes_) add(coordinate, model_.trees[tree]->first_v + dof, weight * coefficient);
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
      run_to(point->anchor, trees_.origin_of(point->anchor));
    } else {
      const Pose at = trees_.pose_of(point->anchor);
      std::optional<Vec3> side;
      if (point->side) side = at.seeing(trees_.origin_of(*point->side));
      const auto arc = wrap(at.seeing(from), at.seeing(trees_.origin_of(point[1].anchor)),
                            point->size, point->kind == Waypoint::sphere, side);
      if (!arc) continue;
      run_to(point->anchor, at * arc->first);
      total += share * arc->length, from = at * arc->last;
    }
  }
  return total;
}

}  // namespace torquelab
