#include "dynamics/linkages.hpp"

namespace torquelab {

void LinkageGroup::add(LinkageState& linkage, const Trees& all_trees) {
  linkages.push_back(&linkage);
  has_anchors |= linkage.has_anchors();
  for (int dof : linkage.columns)
    if (TreeState* tree = &all_trees.owner_of(dof); !std::count(trees.begin(), trees.end(), tree))
      trees.push_back(tree);
}

void LinkageGroup::place(const double* q) const {
  if (has_anchors)
    for (TreeState* each : trees) each->place(q + each->tree.first_q);
}

Linkages::Linkages(Trees& trees) : trees_(trees), is_forcing_(trees.model.linkages.size()) {
  for (const Linkage& linkage : trees.model.linkages) all.emplace_back(linkage, trees);
  for (const Motor& motor : trees.model.motors) {
    if (motor.linkage >= 0) is_forcing_[motor.linkage] = true;
    has_lengths_ |= motor.has_length;
  }
  for (std::size_t i = 0; i < all.size(); ++i)
    if ((is_forcing_[i] |= all[i].linkage.stiffness != 0)) forcing_.add(all[i], trees);
  for (TreeState* tree : forcing_.trees) tree->is_pulled = true;
}

void Linkages::pull(const double* row) {
  measure_forcing(row);
  for (LinkageState* each : forcing_.linkages) {
    Coordinate& length = each->coordinates[0];
    if (const Linkage& spring = each->linkage; spring.stiffness != 0)
      length.force = spring.stiffness *
                     (std::clamp(length.value, spring.slack_from, spring.slack_to) - length.value);
    each->spread(length, length.force, trees_.efforts);
  }
}

void Linkages::measure(const double* row) {
  for (std::size_t i = 0; i < all.size(); ++i)
    if (!(is_forcing_[i] && all[i].is_measured_at(row))) all[i].measure(row);
}

void Linkages::write_lengths(double* row, const Vector& velocities) {
  if (!has_lengths_) return;
  measure_forcing(row);
  for (const Motor& motor : trees_.model.motors) {
    if (!motor.has_length) continue;
    const LinkageState& tendon = all[motor.linkage];
    const Tree& tree = trees_[motor.tree].tree;
    row[tree.first_q + motor.position] = tendon.coordinates[0].value;
    row[trees_.model.layout.v.start + tree.first_v + motor.velocity] =
        tendon.rate(tendon.coordinates[0], velocities);
  }
}

// A step ends by measuring the tendons where the next one starts.
void Linkages::measure_forcing(const double* row) {
  const auto is_known = [&](const LinkageState* each) { return each->is_measured_at(row); };
  if (std::all_of(forcing_.linkages.begin(), forcing_.linkages.end(), is_known)) return;
  forcing_.place(row);
  for (LinkageState* each : forcing_.linkages) each->measure(row);
}

}  // namespace torquelab
