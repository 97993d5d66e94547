// Groups the trees that touch into islands, and solves each.
#pragma once

#include <deque>

#include "formulation.hpp"
#include "solver.hpp"
#include "sweeps.hpp"

namespace torquelab {

class Islands {
 public:
  Islands(const Model& model, std::deque<Member>& members, const Detector& detector)
      : is_constrained(members.size()),
        has_contacts(members.size()),
        model_(model),
        members_(members),
        detector_(detector),
        roots_(members.size()),
        report_(model) {}

  // Sets `next` for each member that `is_constrained`, and the next state's warm start and report.
  void solve(const State& state, State& next) {
    warm_ = &next.warm;
    Memory memory(detector_, state.warm, next.warm);
    Formulation formulation(model_, state, detector_, next.warm.pairs, memory, report_, island_);
    const auto attempt = [&](double kick) {
      if (!formulation.set_up(kick)) return false;
      const Convergence convergence = converge();
      report_.note(iterations, convergence.iterations),
          report_.note(residual, convergence.residual);
      return true;
    };
    report_.start(next.row.data());
    std::fill(has_contacts.begin(), has_contacts.end(), false);
    group();
    for (auto entry = entries_.cbegin(); entry != entries_.cend();) {
      entry = gather(entry);
      const bool acts = attempt(sharpest_kick) && (!is_kicked_harder() || attempt(INFINITY));
      if (acts) {
        for (const Member* m : island_.members) memory.remember(*m);
        for (const Manifold& manifold : island_.manifolds) {
          memory.remember(island_, manifold);
          report_.add(island_, manifold, next.warm.pairs[manifold.pair]);
        }
      }
      for (int tree : trees_)
        is_constrained[tree] = acts, has_contacts[tree] = acts && !island_.manifolds.empty();
      next.warm.sleep.note(trees_, acts && trees_[0] > 0 && is_still(), model_.step);
    }
    report_.finish();
  }

  std::vector<char> is_constrained, has_contacts;  // by tree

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
    int root, pair, tree;  // a tree of the island if `pair` is -1

    bool operator<(const Entry& other) const {
      return std::tie(root, pair, tree) < std::tie(other.root, other.pair, other.tree);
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
      if (!warm_->sleep.holds(tree)) entries_.push_back({0, -1, tree});
    for (int pair = 0; pair < int(detector_.pairs.size()); ++pair) {
      if (detector_.pairs[pair].touch_count == 0) continue;
      const int a = model_.geoms[warm_->pairs[pair].first].tree,
                b = model_.geoms[warm_->pairs[pair].second].tree;
      entries_.push_back({0, pair, std::max(a, b)});
      if (a >= 0 && b >= 0) roots_[root_of(a)] = root_of(b);
    }
    for (Entry& entry : entries_) entry.root = root_of(entry.tree);
    std::sort(entries_.begin(), entries_.end());
  }

  // Makes the island of the entries that start at `first`, and returns their end.
  std::vector<Entry>::const_iterator gather(std::vector<Entry>::const_iterator first) {
    trees_.clear(), island_.members.clear(), island_.manifolds.clear();
    auto entry = first;
    for (; entry != entries_.end() && entry->root == first->root; ++entry) {
      if (entry->pair < 0) {
        trees_.push_back(entry->tree);
        island_.members.push_back(&members_[entry->tree]);
      } else {
        const PairMemory& pair = warm_->pairs[entry->pair];
        island_.manifolds.push_back({side_of(pair.first), side_of(pair.second), entry->pair});
      }
    }
    return entry;
  }

  bool is_still() const {
    const double limit = 10 * model_.tolerance;
    for (const Member* m : island_.members)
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
    for (const Member* m : island_.members)
      for (const Range& range : m->tree.ranges)
        if (std::abs(m->next[range.dof] - m->free[range.dof]) > sharpest_kick) return true;
    return false;
  }

  // The speed at which points that push, or are about to, slide or close.
  double fastest_contact() const {
    double fastest = 0;
    for (const Manifold& manifold : island_.manifolds) {
      const Vec6 twist = manifold.relative(&Member::twists);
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
  std::deque<Member>& members_;
  const Detector& detector_;
  std::vector<int> roots_, trees_;
  std::vector<Entry> entries_;
  Island island_;
  Solver solver_;
  Sweeps sweeps_;
  Report report_;
  WarmStart* warm_ = nullptr;
};

}  // namespace torquelab
