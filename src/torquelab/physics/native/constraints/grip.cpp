#include "constraints/grip.hpp"

#include "constraints/equality.hpp"

namespace torquelab {

void Grips::add_to(Problem& problem, const State& state, const WarmStart& next) {
  welds_.resize(state.holds.grips.size());
  for (std::size_t i = 0; i < welds_.size(); ++i) {
    const Grip& grip = state.holds.grips[i];
    welds_[i].first_row = -1;
    if (!next.sleep.holds(grip.link.tree) || !next.sleep.holds(grip.object.tree))
      add(grip, welds_[i], problem);
  }
}

void Grips::add(const Grip& grip, Weld& weld, Problem& problem) const {
  const Model& model = trees_.model;
  const Pose link = trees_.pose_of(grip.link), object = trees_.pose_of(grip.object);
  weld.link = grip.link, weld.first_row = problem.rows.size();
  weld.dofs.clear();
  for (Vector& slopes : weld.slopes) slopes.clear();
  for_each_dof_between(
      model, model.last_dof(grip.link.tree, grip.link.body),
      model.last_dof(grip.object.tree, grip.object.body), [&](int dof, double sign) {
        const Vec6& column = trees_.column(dof);
        const Vec6 rates = vec6(velocity_at(link.position, column), angular(column));
        weld.dofs.insert(weld.dofs.begin(), dof);
        for (int i = 0; i < 6; ++i) weld.slopes[i].insert(weld.slopes[i].begin(), sign * rates[i]);
      });
  const Vec6 error =
      vec6(link.position - object.position,
           Quaternion::of(link.rotation * object.rotation.transposed()).rotation_vector());
  for (int i = 0; i < 6; ++i) {
    Law& law = problem.rows.emplace_back(Row{weld.dofs, weld.slopes[i].data()}).law;
    law.lower = -INFINITY, law.give = rigid_give;
    law.target = std::clamp(-error[i] / model.step, -fastest_closing, fastest_closing);
  }
}

void Grips::add_reactions(const Problem& problem, std::vector<Push>& pushes) {
  for (const auto& [link, first_row, dofs, slopes] : welds_) {
    if (first_row < 0 || link.tree < 0) continue;
    Vec6 wrench;
    for (int i = 0; i < 6; ++i)
      wrench[i] = problem.rows[first_row + i].law.impulse / trees_.model.step;
    pushes.push_back({link.tree, link.body, link.link, link.placement.position, linear(wrench),
                      angular(wrench)});
  }
}

}  // namespace torquelab
