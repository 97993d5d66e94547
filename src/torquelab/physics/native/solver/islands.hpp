// Groups the trees that touch or are tied into islands, and solves each.
#pragma once

#include <deque>

#include "constraints/formulation.hpp"
#include "sensors/gauges.hpp"
#include "solver/solver.hpp"
#include "solver/sweeps.hpp"

namespace torquelab {

class Islands {
 public:
  Islands(const Model& model, std::deque<TreeState>& members, const Detector& detector,
          Linkages& ties, Gauges& gauges)
      : is_constrained(members.size()),
        is_only_looped(members.size()),
        has_contacts(members.size()),
        model_(model),
        members_(members),
        detector_(detector),
        ties_(ties),
        gauges_(gauges),
        roots_(members.size()),
        report_(model) {}

  // Sets `next` for each member, and the next state's warm start and report.
  void solve(const State& state, State& next) {
    warm_ = &next.warm;
    Memory memory(model_, detector_, state.warm, next.warm);
    Formulation formulation(model_, state, detector_, next.warm.pairs, memory, report_, island_);
    const auto attempt = [&](double kick) {
      if (!formulation.set_up(kick)) return false;
      const Convergence convergence = converge();
      report_.note(iterations, convergence.iterations),
          report_.note(residual, convergence.residual);
      return true;
    };
    report_.start(next.row.data());
    gauges_.start(next.row.data());
    std::fill(has_contacts.begin(), has_contacts.end(), false);
    group();
    for (auto entry = entries_.cbegin(); entry != entries_.cend();) {
      entry = gather(entry);
      const bool acts = attempt(sharpest_kick) && (!is_kicked_harder() || attempt(INFINITY));
      if (acts) {
        for (const TreeState* m : island_.members) memory.remember(*m);
        for (const LinkageState* tie : island_.ties) memory.remember(*tie);
        for (const Manifold& manifold : island_.manifolds) {
          memory.remember(island_, manifold);
          report_.add(island_, manifold, next.warm.pairs[manifold.pair]);
          if (trees_[0] == 0 && gauges_.are_needed())
            gauges_.add(island_, manifold, next.warm.pairs[manifold.pair]);
        }
      } else {
        for (TreeState* m : island_.members) m->next = m->free;
        for (LinkageState* tie : island_.ties) tie->coordinates[0].impulse = 0;
      }
      if (trees_[0] == 0) next.warm.is_robot_held = acts && stays_held();
      const bool is_looped = acts && model_.integrator == Integrator::rk4 && has_only_loops();
      for (int tree : trees_)
        is_constrained[tree] = acts, is_only_looped[tree] = is_looped,
        has_contacts[tree] = acts && !island_.manifolds.empty();
      next.warm.sleep.note(trees_, acts && trees_[0] > 0 && is_still(), model_.step);
    }
    report_.finish();
  }

  std::vector<char> is_constrained, is_only_looped, has_contacts;  // by tree

 private:
  // The rad/s that an impact seldom adds to a joint in a step. Stops beyond it are left out at
  // first.
  static constexpr double sharpest_kick = 200;
  // How much more than the tolerance the laws may be off by, alone and in a heap. Multipliers carry
  // the error into the next step, so it never adds up. It grows with the speed of the contacts.
  static constexpr double least_leeway = 100, heap_leeway = 300;
  static constexpr double calm_speed = 0.01;  // m/s at which it has doubled
  static constexpr double stirring = 2e-3;    // m/s; below it, sweeps would sway a tall stack

  struct Entry {
    enum Kind { tree, pair, tie };

    int root;
    Kind kind;
    int number;

    bool operator<(const Entry& other) const {
      return std::tie(root, kind, number) < std::tie(other.root, other.kind, other.number);
    }
  };

  Side side_of(int index) const {
    const Geom& geom = model_.geoms[index];
    return geom.tree < 0
               ? Side{nullptr, -1}
               : Side{&members_[geom.tree], model_.trees[geom.tree]->last_dofs[geom.body]};
  }

  int root_of(int tree) {
    while (roots_[tree] != tree) tree = roots_[tree] = roots_[roots_[tree]];
    return tree;
  }

  void group() {
    std::iota(roots_.begin(), roots_.end(), 0);
    entries_.clear();
    for (int tree = 0; tree < int(members_.size()); ++tree)
      if (!warm_->sleep.holds(tree)) entries_.push_back({tree, Entry::tree, tree});
    for (int pair = 0; pair < int(detector_.pairs.size()); ++pair) {
      if (detector_.pairs[pair].touch_count == 0) continue;
      const int a = model_.geoms[warm_->pairs[pair].first].tree,
                b = model_.geoms[warm_->pairs[pair].second].tree;
      entries_.push_back({std::max(a, b), Entry::pair, pair});
      if (a >= 0 && b >= 0) roots_[root_of(a)] = root_of(b);
    }
    for (const LinkageState& tie : ties_.all) {
      if (tie.columns.empty()) continue;
      const int first = tie.columns[0].member->tree.number;
      if (warm_->sleep.holds(first)) continue;  // and so are the others, as they are one island
      entries_.push_back({first, Entry::tie, tie.number});
      for (const Side& column : tie.columns)
        roots_[root_of(column.member->tree.number)] = root_of(first);
    }
    for (Entry& entry : entries_) entry.root = root_of(entry.root);
    std::sort(entries_.begin(), entries_.end());
  }

  // Makes the island of the entries that start at `first`, and returns their end.
  std::vector<Entry>::const_iterator gather(std::vector<Entry>::const_iterator first) {
    trees_.clear(), island_.members.clear(), island_.manifolds.clear(), island_.ties.clear();
    auto entry = first;
    for (; entry != entries_.end() && entry->root == first->root; ++entry) {
      if (entry->kind == Entry::tree) {
        trees_.push_back(entry->number);
        island_.members.push_back(&members_[entry->number]);
      } else if (entry->kind == Entry::pair) {
        const PairMemory& pair = warm_->pairs[entry->number];
        island_.manifolds.push_back({side_of(pair.first), side_of(pair.second), entry->number});
      } else {
        island_.ties.push_back(&ties_.all[entry->number]);
      }
    }
    return entry;
  }

  // Whether it is one tree, on which nothing acted but its rigid loops.
  bool has_only_loops() const {
    const TreeState& m = *island_.members[0];
    const auto all = [](const auto& items, auto holds) {
      return std::all_of(items.begin(), items.end(), holds);
    };
    return island_.members.size() == 1 && !island_.ties.empty() && m.frictions.empty() &&
           all(m.stops, [](const Stop& stop) { return stop.law.impulse == 0; }) &&
           all(island_.contacts, [](const Contact& c) { return c.push.impulse == 0; }) &&
           all(island_.ties, [](const LinkageState* tie) {
             return tie->linkage.is_rigid() ||
                    (!tie->linkage.is_equality() && tie->coordinates[0].impulse == 0);
           });
  }

  // Higher orders and bounces need the true free velocity.
  bool stays_held() const {
    if (model_.integrator != Integrator::semi_implicit_euler) return false;
    const TreeState& robot = *island_.members[0];
    bool is_loaded = !robot.frictions.empty(), may_bounce = false;
    const auto note = [&](const std::vector<Stop>& stops) {
      for (const Stop& stop : stops)
        is_loaded |= stop.law.impulse > 0, may_bounce |= stop.restitution > 0;
    };
    note(robot.stops);
    for (const LinkageState* tie : island_.ties) {
      is_loaded |= tie->linkage.is_equality() || tie->coordinates[0].impulse != 0;
      note(tie->coordinates[0].stops);
    }
    for (const Manifold& manifold : island_.manifolds) {
      is_loaded |= warm_->pairs[manifold.pair].contact_count > 0;
      may_bounce |= detector_.pairs[manifold.pair].surface->recovery.restitution() > 0;
    }
    return is_loaded && !may_bounce && !robot.tree.is_lone;
  }

  bool is_still() const {
    const double limit = 10 * model_.tolerance;
    for (const TreeState* m : island_.members)
      if (!(std::inner_product(m->next.begin(), m->next.end(), m->next.begin(), 0.0) <
            limit * limit))
        return false;
    return true;
  }

  Convergence converge() {
    const double speed = fastest_contact(), tolerance = model_.tolerance;
    const bool is_heap = island_.members.size() > 2;
    const double leeway = island_.manifolds.empty()
                              ? 1
                              : (is_heap ? heap_leeway : least_leeway) * (1 + speed / calm_speed);
    if (is_heap && speed > stirring && Sweeps::suit(island_))
      if (const double residual = sweeps_.solve(island_, leeway * tolerance) / leeway;
          residual <= tolerance)
        return {1, residual};
    return solver_.solve(island_, model_.most_iterations, tolerance, leeway);
  }

  bool is_kicked_harder() const {
    for (const TreeState* m : island_.members)
      for (const JointLimit& range : m->tree.ranges)
        if (std::abs(m->next[range.dof] - m->free[range.dof]) > sharpest_kick) return true;
    return false;
  }

  // The speed at which points that push, or are about to, slide or close.
  double fastest_contact() const {
    double fastest = 0;
    for (const Manifold& manifold : island_.manifolds) {
      const Vec6 twist = manifold.relative(&TreeState::twists);
      for (int i = manifold.first_contact; i < manifold.end_contact; ++i) {
        const Contact& contact = island_.contacts[i];
        const Vec3 velocity = velocity_at(contact.point, twist);
        if (dot(contact.normal, twist) < contact.push.threshold)
          fastest = std::max(fastest, dot(velocity, velocity));
      }
    }
    return std::sqrt(fastest);
  }

  const Model& model_;
  std::deque<TreeState>& members_;
  const Detector& detector_;
  Linkages& ties_;
  Gauges& gauges_;
  std::vector<int> roots_, trees_;
  std::vector<Entry> entries_;
  Island island_;
  Solver solver_;
  Sweeps sweeps_;
  Report report_;
  WarmStart* warm_ = nullptr;
};

}  // namespace torquelab
