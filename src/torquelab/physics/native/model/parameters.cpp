#include "model/parameters.hpp"

#include <utility>

namespace torquelab {
namespace {

Inertia inertia_from(const double* values) {
  const double mass = values[0], *moment = values + 4;
  const Vec3 c = mass > 0 ? (1 / mass) * vec3(values + 1) : Vec3{};
  const double polar = mass * dot(c, c);
  return {mass,
          c,
          {Vec3{moment[0] - polar, moment[1], moment[3]} + mass * c.x * c,
           Vec3{moment[1], moment[2] - polar, moment[4]} + mass * c.y * c,
           Vec3{moment[3], moment[4], moment[5] - polar} + mass * c.z * c}};
}

}  // namespace

ParameterLayout::ParameterLayout(const Model& model) {
  for (const auto& tree : model.trees) bodies.size += 10 * tree->bodies.size();
  force_sensors.size = 10 * model.force_sensors.size();
  armature.size = damping.size = friction.size = stiffness.size = model.nv;
  servo_kp.size = servo_kd.size = model.motors.size();
  surface_friction.size = model.geoms.size();
  for_each_part(*this, [&](const char*, Span& part) { part.start = width, width = part.end(); });
}

Model copy_of(const Model& model) {
  Model copy = model;
  for (auto& tree : copy.trees) tree = std::make_shared<Tree>(*tree);
  return copy;
}

bool set_parameters(Model& copy, const Model& original, const double* values) {
  const ParameterLayout layout(original);
  const auto is_given = [&](int at) { return values && !std::isnan(values[at]); };
  const auto number = [&](Span part, int i, double otherwise) {
    return is_given(part.start + i) ? values[part.start + i] : otherwise;
  };
  int at = layout.bodies.start;
  const auto next_inertia = [&](const Inertia& otherwise) {
    const int own = std::exchange(at, at + 10);
    return is_given(own) ? inertia_from(values + own) : otherwise;
  };
  for (const auto& from : original.trees) {
    Tree& tree = *copy.trees[from->number];
    for (std::size_t i = 0; i < tree.bodies.size(); ++i)
      tree.bodies[i].inertia = next_inertia(from->bodies[i].inertia);
    for (int i = 0; i < tree.size(); ++i) {
      Dof& dof = tree.dofs[i] = from->dofs[i];
      dof.armature = number(layout.armature, tree.first_v + i, dof.armature);
      dof.damping = number(layout.damping, tree.first_v + i, dof.damping);
      dof.dry_friction = number(layout.friction, tree.first_v + i, dof.dry_friction);
      dof.stiffness = number(layout.stiffness, tree.first_v + i, dof.stiffness);
    }
    tree.sum_up_dofs(copy.step);
  }
  for (std::size_t i = 0; i < copy.force_sensors.size(); ++i)
    copy.force_sensors[i].own_inertia = next_inertia(original.force_sensors[i].own_inertia);
  for (std::size_t i = 0; i < copy.motors.size(); ++i) {
    copy.motors[i].servo_kp = number(layout.servo_kp, i, original.motors[i].servo_kp);
    copy.motors[i].servo_kd = number(layout.servo_kd, i, original.motors[i].servo_kd);
  }
  bool has_changed = false;
  for (std::size_t i = 0; i < copy.geoms.size(); ++i) {
    const double stated = original.surfaces.materials[i].stated.friction[0];
    double& friction = copy.surfaces.materials[i].stated.friction[0];
    const double last = std::exchange(friction, number(layout.surface_friction, i, stated));
    has_changed |= last != friction && !(std::isnan(last) && std::isnan(friction));
  }
  return has_changed;
}

}  // namespace torquelab
