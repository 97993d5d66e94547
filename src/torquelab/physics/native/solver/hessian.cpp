#include "solver/hessian.hpp"

#include <utility>

namespace torquelab {
namespace {

Vec6 times(const Mat6& stiffness, const Vec6& twist) {
  Vec6 wrench{};
  for (int i = 0; i < 6; ++i) add_scaled(wrench, twist[i], stiffness[i]);
  return wrench;
}

double stiffness_of(const Law& law) {
  return law.lower < law.impulse && law.impulse < law.upper ? law.stiffness : 0;
}

// Rows of one linkage follow each other, and share an entry of the assembly.
bool continues(const Row* earlier, const Row* row) {
  return earlier && earlier->dofs.first == row->dofs.first;
}

}  // namespace

Hessian::Hessian(const Trees& trees)
    : trees_(trees),
      own_(trees.all.size()),
      assembled_(trees.all.size()),
      stiffness_at_(trees.model.nv, -1) {}

// In a large island, such as a wall of cubes, most pairs may only be near. Left out until they
// press, they cause no fill-in. In a small one, a new assembly would cost more than that saves.
void Hessian::start(const Island& island) {
  constexpr std::size_t most_trees_of_small = 8;
  island_ = &island, assembly_ = nullptr;
  is_coupled_.clear();
  for (const Patch* patch : island.patches)
    is_coupled_.push_back(patch->joins_two() && island.trees.size() <= most_trees_of_small);
}

void Hessian::find() {
  add_fixed_patches();
  for (const TreeState* each : island_->trees) {
    Vector& values = own_[each->tree.number] = each->mass;
    if (!stiffnesses_.empty()) add_carried_stiffness(*each, values);
  }
  is_assembled_ = !is_one_plain_tree();
  if (is_assembled_) assemble();
}

void Hessian::solve(const std::vector<JointRow>& joints, Vector& impulse) {
  const auto stiffness = [](const JointRow& row) {
    return row.slope * row.slope * row.law->stiffness;
  };
  if (is_assembled_) {
    assembly_->start_factors();
    for (const JointRow& row : joints)
      if (row.side == 0) assembly_->stiffen(row.dof, stiffness(row));
    assembly_->factor();
    return assembly_->solve(impulse.data());
  }
  const Tree& tree = island_->trees[0]->tree;
  factors_ = own_[tree.number];
  for (const JointRow& row : joints)
    if (row.side == 0) factors_[tree.sparsity.diagonal(row.dof - tree.first_v)] += stiffness(row);
  tree.sparsity.factor(factors_.data());
  tree.sparsity.solve(factors_.data(), impulse.data() + tree.first_v);
}

// Whether it acts between two bodies that move.
bool Hessian::presses(const Patch& patch) const {
  const Range<Contact> contacts = island_->contacts_of(&patch);
  return patch.joins_two() &&
         std::any_of(contacts.begin(), contacts.end(), std::mem_fn(&Contact::is_active));
}

bool Hessian::is_one_plain_tree() const {
  const auto couples = [&](const Patch* patch) { return presses(*patch); };
  const auto pulls = [](const Row* row) {
    return row->dofs.size() > 1 && stiffness_of(row->law) > 0;
  };
  return island_->trees.size() == 1 && !island_->trees[0]->tree.has_followers() &&
         std::none_of(island_->patches.begin(), island_->patches.end(), couples) &&
         std::none_of(island_->rows.begin(), island_->rows.end(), pulls);
}

// Adds how the patch's wrench falls with its twist. Returns whether it does at all.
bool Hessian::add_stiffness(const Patch& patch, Mat6& stiffness) const {
  Mat6 sum = stiffness;  // a copy stays in registers
  bool is_active = false;
  for (const Contact& contact : island_->contacts_of(&patch)) {
    if (!contact.is_active()) continue;
    is_active = true;
    if (contact.push.impulse > contact.push.lower)
      add_outer(sum, contact.push.stiffness, contact.normal);
    const Cone<5>& friction = contact.friction;
    const double across = friction.penalty * friction.scale;
    const int axes = contact.acting_axes();
    for (int i = 0; i < axes; ++i) add_outer(sum, across, contact.friction_axes[i]);
    if (axes > 0 && friction.scale < 1) {  // nothing resists along the direction of sliding
      Vec6 sliding{};
      for (int i = 0; i < axes; ++i)
        add_scaled(sliding, friction.impulse[i] / friction.bound, contact.friction_axes[i]);
      add_outer(sum, -across, sliding);
    }
  }
  stiffness = sum;
  return is_active;
}

// The contacts with what never moves keep the Hessian as sparse as M: those of a body add up to one
// 6 by 6 matrix, which passes up the tree like an inertia.
void Hessian::add_fixed_patches() {
  stiffnesses_.clear();
  for (const Patch* patch : island_->patches) {
    if (patch->joins_two()) continue;
    int& at = stiffness_at_[std::max(patch->first, patch->second)];
    if (at >= 0)
      add_stiffness(*patch, stiffnesses_[at]);
    else if (add_stiffness(*patch, stiffnesses_.emplace_back()))
      at = stiffnesses_.size() - 1;
  }
}

void Hessian::add_carried_stiffness(const TreeState& own, Vector& values) {
  const Sparsity& sparsity = own.tree.sparsity;
  int* stiffness_at = stiffness_at_.data() + own.tree.first_v;
  for (int dof = own.size() - 1; dof >= 0; --dof) {
    const int at = std::exchange(stiffness_at[dof], -1), parent = own.tree.parents[dof];
    if (at < 0) continue;
    const Vec6 wrench = times(stiffnesses_[at], own.columns[dof]);
    double* row = &values[sparsity.start(dof)];
    for (int i = 0; i <= sparsity.width(dof); ++i)
      row[i] += dot(own.columns[sparsity.columns(dof)[i]], wrench);
    if (parent < 0) continue;
    if (stiffness_at[parent] < 0)
      stiffness_at[parent] = at;
    else
      for (int i = 0; i < 6; ++i)
        add_scaled(stiffnesses_[stiffness_at[parent]][i], 1, stiffnesses_[at][i]);
  }
}

void Hessian::add_coupling(const Patch& patch) {
  columns_.clear();
  for_each_dof_between(trees_.model, patch.first, patch.second, [&](int dof, double sign) {
    add_scaled(columns_.emplace_back(), sign, trees_.column(dof));
  });
  const int count = columns_.size();
  coupling_.assign(count * (count + 1) / 2, 0.0);
  Mat6 stiffness{};
  if (!add_stiffness(patch, stiffness)) return;
  double* entry = coupling_.data();
  for (int i = 0; i < count; ++i) {
    const Vec6 wrench = times(stiffness, columns_[i]);
    for (int j = 0; j <= i; ++j) *entry++ = dot(columns_[j], wrench);
  }
}

void Hessian::add_coupling(const Row& row, bool is_first) {
  const int count = row.dofs.size();
  if (is_first) coupling_.assign(count * (count + 1) / 2, 0.0);
  const double stiffness = stiffness_of(row.law);
  double* __restrict entries = coupling_.data();
  for (int i = 0; i < count && stiffness > 0; entries += ++i)
    if (const double weight = stiffness * row.slopes[i]; weight != 0)
      for (int j = 0; j <= i; ++j) entries[j] += weight * row.slopes[j];
}

void Hessian::assemble() {
  const std::vector<Patch*>& patches = island_->patches;
  for (std::size_t i = 0; i < patches.size(); ++i)
    if (!is_coupled_[i] && presses(*patches[i])) is_coupled_[i] = true, assembly_ = nullptr;
  if (!assembly_) find_assembly();
  assembly_->clear();
  for (const TreeState* each : island_->trees) assembly_->add_next(own_[each->tree.number]);
  for (std::size_t i = 0; i < patches.size(); ++i)
    if (is_coupled_[i]) add_coupling(*patches[i]), assembly_->add_next(coupling_);
  const Row* earlier = nullptr;
  for (const Row* row : island_->rows) {
    if (row->dofs.size() == 1) continue;
    if (earlier && !continues(earlier, row)) assembly_->add_next(coupling_);
    add_coupling(*row, !continues(std::exchange(earlier, row), row));
  }
  if (earlier) assembly_->add_next(coupling_);
}

// An island is usually joined as it was in the last step.
void Hessian::find_assembly() {
  members_.clear();
  for (const TreeState* each : island_->trees) members_.push_back(&each->tree);
  std::size_t count = 0;
  const auto next_coupling = [&]() -> std::vector<int>& {
    if (count == couplings_.size()) couplings_.emplace_back();
    couplings_[count].clear();
    return couplings_[count++];
  };
  for (std::size_t i = 0; i < island_->patches.size(); ++i) {
    if (!is_coupled_[i]) continue;
    const Patch* patch = island_->patches[i];
    std::vector<int>& dofs = next_coupling();
    for_each_dof_between(trees_.model, patch->first, patch->second,
                         [&](int dof, double) { dofs.push_back(dof); });
  }
  const Row* earlier = nullptr;
  for (const Row* row : island_->rows)
    if (row->dofs.size() > 1 && !continues(std::exchange(earlier, row), row))
      next_coupling().assign(row->dofs.begin(), row->dofs.end());
  couplings_.resize(count);
  std::unique_ptr<Assembly>& kept = assembled_[members_[0]->number];
  if (!(kept && kept->trees == members_ && kept->couplings == couplings_)) {
    for (const Tree* tree : members_) assembled_[tree->number].reset();
    kept = std::make_unique<Assembly>(members_, couplings_);
  }
  assembly_ = kept.get();
}

}  // namespace torquelab
