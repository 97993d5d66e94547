// The matrix of a Newton step: an island's mass, and how each impulse falls with the velocity.
#pragma once

#include "dynamics/tie.hpp"

namespace torquelab {

class Hessian {
 public:
  void start(Island& island) { island_ = &island, assembly_ = nullptr; }

  // At the impulses as they are. It leaves out the joints' friction.
  void find() {
    for (TreeState* m : island_->members) find_own_hessian(*m);
    is_assembled_ = !is_one_plain_tree();
    if (is_assembled_) assemble();
  }

  // Turns each member's `direction` from an impulse into the change of velocity that it gives, with
  // the joints that stick held by their penalty.
  void solve() {
    if (!is_assembled_) {
      TreeState& m = *island_->members[0];
      factors_ = m.hessian;
      for (const JointFriction& joint : m.frictions)
        if (joint.sign == 0) factors_[m.tree.sparsity.diagonal(joint.dof)] += joint.law.penalty;
      m.tree.sparsity.factor(factors_);
      return m.tree.sparsity.solve(factors_, m.direction);
    }
    assembly_->start_solve();
    for (const TreeState* m : island_->members) {
      assembly_->add_forces(m->number, m->direction);
      for (const JointFriction& joint : m->frictions)
        if (joint.sign == 0) assembly_->stiffen(m->number, joint.dof, joint.law.penalty);
    }
    assembly_->solve();
    for (TreeState* m : island_->members) assembly_->get_solution(m->number, m->direction);
  }

 private:
  bool is_one_plain_tree() const {
    const auto couples = [&](const Manifold& manifold) {
      const auto contacts = island_->contacts.begin();
      return manifold.joins_two() &&
             std::any_of(contacts + manifold.first_contact, contacts + manifold.end_contact,
                         std::mem_fn(&Contact::is_active));
    };
    const auto pulls = [](const LinkageState* tie) {
      return tie->linkage.is_equality() || tie->coordinates[0].stiffness() > 0;
    };
    const Tree& tree = island_->members[0]->tree;
    return island_->members.size() == 1 && tree.independent_count == tree.size() &&
           std::none_of(island_->manifolds.begin(), island_->manifolds.end(), couples) &&
           std::none_of(island_->ties.begin(), island_->ties.end(), pulls);
  }

  bool find_stiffness(const Manifold& manifold, Mat6& stiffness) const {
    bool is_active = false;
    for (int i = manifold.first_contact; i < manifold.end_contact; ++i)
      if (const Contact& contact = island_->contacts[i]; contact.is_active()) {
        contact.add_stiffness(stiffness);
        is_active = true;
      }
    return is_active;
  }

  static Vec6 times(const Mat6& stiffness, const Vec6& twist) {
    Vec6 wrench{};
    for (int i = 0; i < 6; ++i) add_scaled(wrench, twist[i], stiffness[i]);
    return wrench;
  }

  // The contacts with what never moves keep the Hessian as sparse as M: those of a body add up to
  // one 6 by 6 matrix, which passes up the tree like an inertia.
  void find_own_hessian(TreeState& m) {
    const Sparsity& sparsity = m.tree.sparsity;
    m.hessian = m.mass;
    for (const Stop& stop : m.stops)
      if (stop.law.impulse > 0) m.hessian[sparsity.diagonal(stop.dof)] += stop.law.stiffness;
    if (island_->manifolds.empty()) return;
    stiffnesses_.clear();
    stiffness_at_.assign(m.tree.size(), -1);
    for (const Manifold& manifold : island_->manifolds) {
      const Side& side = manifold.first.member ? manifold.first : manifold.second;
      if (side.member != &m || manifold.joins_two()) continue;
      int& at = stiffness_at_[side.dof];
      if (at >= 0) {
        find_stiffness(manifold, stiffnesses_[at]);
      } else if (find_stiffness(manifold, stiffnesses_.emplace_back())) {
        at = stiffnesses_.size() - 1;
      }
    }
    for (int dof = m.tree.size() - 1; dof >= 0; --dof) {
      const int at = stiffness_at_[dof], parent = m.tree.parents[dof];
      if (at < 0) continue;
      const Vec6 wrench = times(stiffnesses_[at], m.columns[dof]);
      double* row = &m.hessian[sparsity.start(dof)];
      for (int i = 0; i <= sparsity.width(dof); ++i)
        row[i] += dot(m.columns[sparsity.columns(dof)[i]], wrench);
      if (parent < 0) continue;
      if (stiffness_at_[parent] < 0)
        stiffness_at_[parent] = at;
      else
        for (int i = 0; i < 6; ++i)
          add_scaled(stiffnesses_[stiffness_at_[parent]][i], 1, stiffnesses_[at][i]);
    }
  }

  void assemble() {
    if (!assembly_) find_assembly();
    assembly_->clear();
    for (TreeState* m : island_->members) assembly_->add_next(m->hessian);
    auto terms = assembly_->couplings.begin();
    for (const Manifold& manifold : island_->manifolds) {
      if (!manifold.joins_two()) continue;
      const int count = terms->size();
      if (Mat6 stiffness{}; find_stiffness(manifold, stiffness)) {
        const auto column = [&](int i) -> const Vec6& {
          return island_->members[(*terms)[i].tree]->columns[(*terms)[i].dof];
        };
        for (int i = 0; i < count; ++i) {
          const Vec6 wrench = times(stiffness, column(i));
          for (int j = 0; j <= i; ++j) assembly_->add_next(dot(column(j), wrench));
        }
      } else {
        assembly_->skip(count * (count + 1) / 2);
      }
      ++terms;
    }
    for (const LinkageState* tie : island_->ties) add_stiffness(*tie);
  }

  void add_stiffness(const LinkageState& tie) {
    const int count = tie.columns.size();
    tie_hessian_.assign(count * (count + 1) / 2, 0.0);
    for (const Coordinate& coordinate : tie.coordinates) {
      const double stiffness = coordinate.stiffness(), *slopes = coordinate.slopes.data();
      double* __restrict row = tie_hessian_.data();
      for (int i = 0; i < count && stiffness > 0; row += ++i)
        if (const double weight = stiffness * slopes[i]; weight != 0)
          for (int j = 0; j <= i; ++j) row[j] += weight * slopes[j];
    }
    assembly_->add_next(tie_hessian_);
  }

  // An island is usually joined as it was in the last step.
  void find_assembly() {
    trees_.clear();
    for (TreeState* m : island_->members) {
      m->number = trees_.size();
      trees_.push_back(&m->tree);
    }
    std::size_t count = 0;
    const auto next_terms = [&]() -> std::vector<Term>& {
      if (count == couplings_.size()) couplings_.emplace_back();
      couplings_[count].clear();
      return couplings_[count++];
    };
    for (const Manifold& manifold : island_->manifolds) {
      if (!manifold.joins_two()) continue;
      std::vector<Term>& terms = next_terms();
      manifold.for_each_dof([&](const TreeState& m, int dof, double sign) {
        terms.push_back({m.number, dof, sign});
      });
    }
    for (const LinkageState* tie : island_->ties) {
      std::vector<Term>& terms = next_terms();
      for (const auto [m, dof] : tie->columns) terms.push_back({m->number, dof, 1});
    }
    couplings_.resize(count);
    std::optional<Assembly>& kept = island_->members[0]->assembly;
    if (!(kept && kept->trees == trees_ && kept->couplings == couplings_)) {
      for (TreeState* m : island_->members) m->assembly.reset();
      kept.emplace(trees_, couplings_);
    }
    assembly_ = &*kept;
  }

  Island* island_ = nullptr;
  Assembly* assembly_ = nullptr;
  bool is_assembled_ = false;
  Vector factors_, tie_hessian_;
  std::vector<Mat6> stiffnesses_;
  std::vector<int> stiffness_at_;  // by dof, or -1
  std::vector<const Tree*> trees_;
  std::vector<std::vector<Term>> couplings_;
};

}  // namespace torquelab
