#include "model/tree.hpp"

#include <cassert>

#include "dynamics/articulation.hpp"

namespace torquelab {

Tree::Tree(TreeParts parts, Vec3 gravity, double step, Integrator integrator)
    : TreeParts(std::move(parts)) {
  for (const Body& body : bodies) {
    assert(body.parent < int(last_dofs.size()));
    if (body.joint == Body::ball) first_ball_dofs.push_back(parents.size());
    for (int i = 0; i < body.dof_count(); ++i) {
      parents.push_back(i > 0 ? parents.size() - 1 : body.parent < 0 ? -1 : last_dofs[body.parent]);
      slots.push_back(nq++);
    }
    nq += body.joint == Body::ball;
    last_dofs.push_back(parents.size() - 1);
  }
  assert(parents.size() == dofs.size());
  sparsity = Sparsity::of_tree(parents);
  sum_up_dofs(step);
  bool is_plain = integrator == Integrator::semi_implicit_euler;
  for (int dof = 0; dof < size(); ++dof) {
    independent_count = std::max(independent_count, dofs[dof].leader + 1);
    is_plain &= damped_armature[dof] == 0 && dofs[dof].dry_friction == 0;
  }
  for (int dof = 0; dof < size() && has_followers(); ++dof) {
    const auto leads = [&](const Dof& d) { return d.leader == dofs[dof].leader && d.scale == 1; };
    const int leader = std::find_if(dofs.begin(), dofs.end(), leads) - dofs.begin();
    if (leader != dof && leader < size()) followers.emplace_back(dof, leader);
  }
  is_lone = is_plain && floats() && bodies.size() == 2;
  if (!is_lone || is_robot)
    articulation = std::make_shared<Articulation>(*this, gravity);
}

void Tree::sum_up_dofs(double step) {
  damped_armature.clear(), has_springs = false;
  for (const Dof& dof : dofs) {
    damped_armature.push_back(dof.armature + step * dof.damping);
    has_springs |= dof.stiffness != 0;
  }
}

}  // namespace torquelab
