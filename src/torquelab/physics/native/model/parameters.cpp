#include "model/parameters.hpp"

#include <stdexcept>

namespace torquelab {
namespace {

template <class Parts, class Visit>
void for_each_of_tree(Parts& tree, Visit visit) {
  for (auto& body : tree.bodies) {
    auto& [mass, com, moment] = body.inertia;
    visit("mass", mass);
    for (auto* part : {&com.x, &com.y, &com.z}) visit("com", *part);
    for (auto* part :
         {&moment.x.x, &moment.y.y, &moment.z.z, &moment.x.y, &moment.x.z, &moment.y.z})
      visit("inertia", *part);
  }
  for (auto& dof : tree.dofs) {
    visit("armature", dof.armature), visit("damping", dof.damping);
    visit("friction", dof.dry_friction), visit("stiffness", dof.stiffness);
  }
}

template <class Parts, class Visit>
void for_each_besides_trees(Parts& model, Visit visit) {
  for (auto& motor : model.motors)
    visit("servo_kp", motor.servo_kp), visit("servo_kd", motor.servo_kd);
  for (auto& material : model.surfaces.materials)
    visit("surface_friction", material.stated.friction[0]);
}

}  // namespace

Parameters parameters_of(const Model& model) {
  Parameters found;
  const auto add = [&](const char* name, double value) { found[name].push_back(value); };
  for (const auto& tree : model.trees) for_each_of_tree(*tree, add);
  for_each_besides_trees(model, add);
  return found;
}

Model with_parameters(const Model& model, const Parameters& changes) {
  const Parameters old = parameters_of(model);
  std::map<std::string, const double*, std::less<>> cursors;
  for (const auto& [name, values] : changes) {
    if (!old.count(name)) throw std::invalid_argument("this model has no parameter " + name);
    if (const std::size_t size = old.at(name).size(); values.size() != size)
      throw std::invalid_argument(name + " takes " + std::to_string(size) + " numbers");
    cursors[name] = values.data();
  }
  bool has_changed = false;
  const auto take = [&](const char* name, double& value) {
    const auto cursor = cursors.find(name);
    if (cursor == cursors.end()) return;
    has_changed |= value != *cursor->second;
    value = *cursor->second++;
  };
  Model copy = model;
  for (auto& tree : copy.trees) {
    TreeParts parts = *tree;
    has_changed = false;
    for_each_of_tree(parts, take);
    if (!has_changed) continue;
    for (Body& body : parts.bodies) {
      Mat3& moment = body.inertia.about_centre;
      moment.y.x = moment.x.y, moment.z.x = moment.x.z, moment.z.y = moment.y.z;
    }
    auto changed = std::make_shared<Tree>(parts, model.gravity, model.step, model.integrator);
    changed->number = tree->number;
    changed->first_q = tree->first_q, changed->first_v = tree->first_v;
    tree = std::move(changed);
  }
  for_each_besides_trees(copy, take);
  return copy;
}

}  // namespace torquelab
