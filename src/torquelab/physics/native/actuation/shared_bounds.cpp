#include "actuation/shared_bounds.hpp"

namespace torquelab {

void bound_tendons(const Model& model, std::vector<ActuatorState>& actuators) {
  for (const SharedBound& bound : model.shared_bounds) {
    if (bound.dof >= 0) continue;
    double sum = 0;  // before each one's own limit
    for (const auto [index, weight] : bound.terms)
      sum += weight * (actuators[index].activation_at(0) + actuators[index].bias).at(0);
    for (const auto [index, _] : bound.terms)
      actuators[index].scale = sum == 0 ? 1 : bound.range.clamp(sum) / sum;
  }
}

void bound_joints(const std::vector<ActuatorState>& actuators, const Vector& lifts,
                  const Vector& pulls, Trees& trees) {
  for (const SharedBound& bound : trees.model.shared_bounds) {
    if (bound.dof < 0) continue;
    const int dof = trees[bound.tree].tree.first_v + bound.dof;
    double sum = pulls[dof] + (bound.counts_lift ? lifts[dof] : 0);
    for (const auto [index, weight] : bound.terms)
      sum += weight * actuators[index].force_at(0).at(0);
    trees.efforts[dof] += bound.range.clamp(sum) - sum;
  }
}

}  // namespace torquelab
