// Takes a State through steps of a Model. It holds only workspace, so it can serve any State.
#pragma once

#include "actuation/drives.hpp"
#include "constraints/closed_chain.hpp"
#include "sensors/local_readings.hpp"
#include "solver/islands.hpp"

namespace torquelab {

struct Gap {
  int first, second;  // geoms
  double distance;    // m; negative where they overlap
};

class Stepper {
 public:
  explicit Stepper(std::shared_ptr<const Model> shared)
      : model(std::move(shared)),
        members_(members_of(*model)),
        detector_(*model),
        ties_(*model, members_),
        drives_(*model, members_[0], ties_),
        gauges_(*model, members_[0]),
        islands_(*model, members_, detector_, ties_, gauges_),
        closed_chain_(*model, ties_),
        next_(*model) {}

  // Returns false, and leaves the step untaken, if the next state would run away. It leaves the
  // local readings out.
  bool step(State& state, const Command& command) {
    if (!find_next(state, command)) return false;
    std::copy(next_.row.begin(), next_.row.end(), state.row.begin());
    std::swap(state.warm, next_.warm);
    ++state.steps;
    return true;
  }

  // Writes each new row to `rows`, and returns how many there are.
  int step(State& state, const Command& command, int count, double* rows) {
    for (int taken = 0; taken < count; ++taken) {
      if (!step(state, command)) return taken;
      write_local_readings(*model, members_[0], state.row.data());
      rows = std::copy(state.row.begin(), state.row.end(), rows);
    }
    return count;
  }

  // Completes a state that was set and not stepped to: the tendons' lengths, and the sensors,
  // which feel no contact and no acceleration there.
  void complete(State& state) {
    double* row = state.row.data();
    write_local_readings(*model, members_[0], row);
    if (model->linked_motor_count == 0 && !gauges_.are_needed()) return;
    for (TreeState& m : members_) {
      m.start(row + m.tree.first_q, row + model->layout.v.start + m.tree.first_v, state.pushes);
      m.next = m.v;
    }
    for (LinkageState& tie : ties_.all) tie.drop_loads();
    gauges_.start(row);
    gauges_.finish({}, ties_);
    ties_.report(row);
  }

  void find_demand(const State& state, const Command& command, double* demand) {
    drives_.find_demand(state.row.data(), command, demand);
  }

  // The rigid ties, measured at a state.
  const std::vector<LinkageState*>& loops(const double* row) {
    place(row);
    for (LinkageState* tie : ties_.rigid) tie->measure(row);
    ties_.drop_redundant();
    return ties_.rigid;
  }

  // How far an anchor's x axis is clear of all geoms but those on its own body.
  double range(const double* row, const Anchor& anchor, double reach) {
    place(row);
    const Pose eye = anchor.tree < 0 ? anchor.placement
                                     : members_[anchor.tree].pose(anchor.body) * anchor.placement;
    double nearest = INFINITY;
    for (std::size_t i = 0; i < model->geoms.size(); ++i)
      if (const Geom& geom = model->geoms[i]; !geom.is_robot || geom.body != anchor.body) {
        const Ray ray =
            Ray{eye.position, eye.rotation.x}.seen_from(detector_.broad_phase.pose_of(i));
        nearest = std::min(nearest, rays_.distance(ray, *geom.shape, std::min(reach, nearest)));
      }
    return nearest;
  }

  // The row that the last step tried.
  const Vector& attempt() const { return next_.row; }

  // Of each pair that can touch and is within `reach` m.
  std::vector<Gap> gaps(const State& state, double reach, bool within_robot) {
    place(state.row.data());
    const auto neighbours = detector_.list_neighbours(reach, within_robot);
    for (int i : neighbours->geoms) detector_.geoms[i].pose = detector_.broad_phase.pose_of(i);
    detector_.detect(neighbours, reach, nullptr, {}, next_.warm.pairs);
    std::vector<Gap> found;
    for (std::size_t i = 0; i < detector_.pairs.size(); ++i) {
      const NearPair& pair = detector_.pairs[i];
      Gap gap{next_.warm.pairs[i].first, next_.warm.pairs[i].second, INFINITY};
      for (int touch = 0; touch < pair.touch_count; ++touch)
        gap.distance = std::min(gap.distance, detector_.touches[pair.first_touch + touch].gap);
      if (gap.distance < reach) found.push_back(gap);
    }
    return found;
  }

  // Those that the last step or `gaps` found.
  const ContactPoints& touches() const { return detector_.touches; }

  const std::shared_ptr<const Model> model;

 private:
  static constexpr double runaway_speed =
      1e4;  // rad/s or m/s: beyond any robot, and far from overflow
  static constexpr double least_reach = 1e-4;  // m
  static constexpr double most_travel = 0.25;  // m, so that a blow-up can't search a whole terrain
  static constexpr double spare = 1.5;         // times the travel is allowed for
  static constexpr int most_searches = 8, most_drive_choices = 8;

  static std::deque<TreeState> members_of(const Model& model) {
    std::deque<TreeState> members;
    for (const auto& tree : model.trees) members.emplace_back(model, *tree);
    return members;
  }

  bool find_next(State& state, const Command& command) {
    const Model& m = *model;
    const double* row = state.row.data();
    double* next = next_.row.data();
    drives_.start(state, command, next_);
    int choices = 0;
    do find_velocities(state);
    while (++choices < most_drive_choices &&
           !drives_.has_settled(choices == most_drive_choices - 1));
    drives_.finish(next_);
    gauges_.finish(state.pushes, ties_);
    std::copy_n(row + m.layout.v.start, m.robot_nv, next + m.layout.previous_v.start);
    bool is_sound = true;
    for (TreeState& member : members_) is_sound &= finish(member, row, next);
    if (m.linked_motor_count > 0) ties_.report(next);
    return is_sound;
  }

  // Sets each member's `next`.
  void find_velocities(const State& state) {
    const double* row = state.row.data();
    for (TreeState& member : members_)
      if (member.tree.number == 0 || member.is_pulled)
        std::fill(member.efforts.begin(), member.efforts.end(), 0.0);
    drives_.act();
    if (!ties_.all.empty()) ties_.pull(row), ties_.look_ahead(row, state.pushes);
    for (TreeState& member : members_) {
      const double *q = row + member.tree.first_q,
                   *v = row + model->layout.v.start + member.tree.first_v;
      if (member.tree.number == 0 && state.warm.is_robot_held)
        member.start_held(q, v, row + model->layout.previous_v.start, state.pushes);
      else
        member.start(q, v, state.pushes);
      if (!detector_.broad_phase.carriers.empty())
        member.find_twists(member.free, member.free_twists);
    }
    if (!ties_.all.empty()) ties_.aim(row);
    place_carriers();
    auto& neighbours = next_.warm.neighbours;
    if (neighbours != state.warm.neighbours) neighbours = state.warm.neighbours;
    renew_neighbours(false);
    place_neighbours();
    // An impact can fling a body at something that was out of its reach. Then the search is
    // repeated.
    for (int search = 1;; ++search) {
      next_.warm.sleep = state.warm.sleep;
      for (const Push& push : state.pushes) next_.warm.sleep.wake(push.tree);
      do
        detector_.detect(neighbours, least_reach, &next_.warm.sleep, state.warm.pairs,
                         next_.warm.pairs);
      while (wake_what_is_touched());
      islands_.solve(state, next_);
      if (search == most_searches || !has_strayed()) break;
      if (renew_neighbours(true)) place_neighbours();
      if (!allow_for_travel(true)) break;
    }
  }

  // Whether the solve has changed where any body ends the step, by enough to matter.
  bool has_strayed() {
    TreeState& robot = members_[0];
    if (detector_.broad_phase.carriers.empty() || (detector_.touches.empty() && !robot.is_held))
      return false;
    if (robot.is_held && !islands_.has_contacts[0]) robot.find_twists(robot.next, robot.twists);
    const double least_speed = least_reach / model->step;
    for (const MovingBody& carrier : detector_.broad_phase.carriers) {
      if (!has_solved_twists(carrier.tree)) continue;
      Vec6 change = twist_of(carrier.tree, carrier.body, true);
      add_scaled(change, -1, twist_of(carrier.tree, carrier.body, false));
      if (carrier.squared_speed(change) > least_speed * least_speed) return true;
    }
    return false;
  }

  bool has_solved_twists(int tree) const {
    return islands_.has_contacts[tree] || (tree == 0 && members_[0].is_held);
  }

  // Returns whether there was any.
  bool wake_what_is_touched() {
    bool has_woken = false;
    for (std::size_t i = 0; i < detector_.pairs.size(); ++i)
      for (int geom : {next_.warm.pairs[i].first, next_.warm.pairs[i].second}) {
        const int tree = model->geoms[geom].tree;
        if (detector_.pairs[i].touch_count == 0 || tree < 0 || !next_.warm.sleep.holds(tree))
          continue;
        next_.warm.sleep.wake(tree);
        has_woken = true;
      }
    return has_woken;
  }

  bool finish(TreeState& member, const double* row, double* next) {
    const Tree& tree = member.tree;
    double *q = next + tree.first_q, *v = next + model->layout.v.start + tree.first_v;
    if (next_.warm.sleep.holds(tree.number)) {
      std::copy_n(row + tree.first_q, tree.nq, q);
      std::fill_n(v, tree.size(), 0.0);
      return true;
    }
    for (int dof = 0; dof < tree.size(); ++dof)
      next[model->layout.work.start] +=
          member.applied[dof] * (member.v[dof] + member.next[dof]) * model->step / 2;
    // A force that is held over the step has no higher order to keep either.
    const bool is_first_order = member.is_pulled || (tree.number == 0 && drives_.is_implicit());
    if (islands_.is_only_looped[tree.number] && !is_first_order)
      closed_chain_.step(member, q, v);
    else if (islands_.is_constrained[tree.number] || is_first_order)
      member.finish(member.next, q, v);
    else
      member.finish_unconstrained(q, v);
    return std::inner_product(v, v + tree.size(), v, 0.0) < runaway_speed * runaway_speed;
  }

  void place(const double* row) {
    for (TreeState& m : members_) m.place(row + m.tree.first_q);
    place_carriers();
  }

  void place_carriers() {
    for (MovingBody& carrier : detector_.broad_phase.carriers)
      carrier.place(members_[carrier.tree].pose(carrier.body));
    for (PlacedGeom& geom : detector_.geoms) geom.travel = geom.turn = 0;
  }

  void place_neighbours() {
    for (int i : next_.warm.neighbours->geoms)
      detector_.geoms[i].pose = detector_.broad_phase.pose_of(i);
    allow_for_travel(false);
  }

  const Vec6& twist_of(int tree, int body, bool is_solved) const {
    const TreeState& member = members_[tree];
    return (is_solved ? member.twists : member.free_twists)[member.tree.last_dofs[body]];
  }

  // Makes a new list if a body may leave its allowance, freely or as solved. Returns whether it
  // did.
  bool renew_neighbours(bool is_solved) {
    for (MovingBody& carrier : detector_.broad_phase.carriers) {
      if (is_solved && !has_solved_twists(carrier.tree)) continue;
      const double speed =
          std::sqrt(carrier.squared_speed(twist_of(carrier.tree, carrier.body, is_solved)));
      carrier.travel =
          std::max(carrier.travel, std::fmin(spare * model->step * speed, most_travel));
    }
    auto& neighbours = next_.warm.neighbours;
    if (neighbours && detector_.broad_phase.is_valid(*neighbours)) return false;
    neighbours = detector_.list_neighbours(least_reach, true);
    return true;
  }

  // Widens each geom's reach to how far it moves, freely or as solved. Returns whether any went
  // farther than was allowed for, by enough to matter.
  bool allow_for_travel(bool is_solved) {
    bool is_exceeded = false;
    for (int i : next_.warm.neighbours->geoms) {
      const Geom& geom = model->geoms[i];
      if (is_solved && !has_solved_twists(geom.tree)) continue;
      const Shape& shape = *geom.shape;
      PlacedGeom& placed = detector_.geoms[i];
      const Vec6& twist = twist_of(geom.tree, geom.body, is_solved);
      const double turn = model->step * norm(angular(twist));
      const double travel = std::fmin(
          most_travel, model->step * norm(velocity_at(placed.pose * shape.bounds.centre, twist)) +
                           (shape.kind == Shape::sphere ? 0 : turn * norm(shape.bounds.half)));
      // What is held has only had its travel guessed, so it gets no slack.
      const bool has_slack = !shape.mesh && !(geom.tree == 0 && members_[0].is_held);
      is_exceeded |= travel > placed.travel + least_reach +
                                  std::min(0.1 * shape.half_thickness, 1e-3) * has_slack;
      placed.travel = std::max(placed.travel, std::min(spare * travel, most_travel));
      placed.turn = std::fmax(placed.turn, spare * turn);
    }
    return is_exceeded;
  }

  std::deque<TreeState> members_;
  Detector detector_;
  Linkages ties_;
  Drives drives_;
  Gauges gauges_;
  Islands islands_;
  ClosedChain closed_chain_;
  RayCaster rays_;
  State next_;
};

}  // namespace torquelab
