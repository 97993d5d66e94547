// Pinocchio comes first, as it sets limits for Boost.
#include <pinocchio/multibody.hpp>
//
#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/algorithm/jacobian.hpp>

#include "articulation.hpp"

namespace torquelab {
namespace {

namespace pin = pinocchio;
// The type for which Pinocchio's library has its algorithms compiled already.
using Values = Eigen::Ref<const Eigen::VectorXd>;

Eigen::Vector3d to_eigen(Vec3 v) { return {v.x, v.y, v.z}; }
Eigen::Matrix3d to_eigen(const Mat3& m) { return Eigen::Matrix3d::Map(&m.x.x); }

pin::JointModel joint_of(const Body& body) {
  if (body.joint == Body::ball) return pin::JointModelSpherical();
  if (body.joint == Body::translation) return pin::JointModelTranslation();
  const Eigen::Vector3d axis = to_eigen(body.axis);
  if (body.joint == Body::prismatic) return pin::JointModelPrismaticUnaligned(axis);
  if (axis == Eigen::Vector3d::UnitX()) return pin::JointModelRX();
  if (axis == Eigen::Vector3d::UnitY()) return pin::JointModelRY();
  if (axis == Eigen::Vector3d::UnitZ()) return pin::JointModelRZ();
  return pin::JointModelRevoluteUnaligned(axis);
}

}  // namespace

const char* pinocchio_version() { return PINOCCHIO_VERSION; }

struct Articulation::Workspace {
  pin::Model model;
  pin::Data data;
  Eigen::VectorXd armatures[2];  // plain, and damped
};

Articulation::Articulation(const std::vector<Body>& bodies, Vec3 gravity, const Vector& armature,
                           const Vector& damped_armature) {
  pin::Model model;
  for (const Body& body : bodies) {
    const pin::SE3 placement(to_eigen(body.placement.rotation), to_eigen(body.placement.position));
    const auto joint =
        model.addJoint(body.parent + 1, joint_of(body), placement, std::to_string(model.njoints));
    model.inertias[joint] = pin::Inertia(body.inertia.mass, to_eigen(body.inertia.centre),
                                         pin::Symmetric3(to_eigen(body.inertia.about_centre)));
  }
  model.gravity = pin::Motion(to_eigen(gravity), Eigen::Vector3d::Zero());
  workspace_.reset(new Workspace{model,
                                 pin::Data(model),
                                 {Eigen::VectorXd::Map(armature.data(), model.nv),
                                  Eigen::VectorXd::Map(damped_armature.data(), model.nv)}});
  pin::Data& data = workspace_->data;
  // These are cubic in the joints, and only second derivatives use them.
  for (auto* tensor : {&data.kinematic_hessians, &data.d2tau_dqdq, &data.d2tau_dvdv,
                       &data.d2tau_dqdv, &data.d2tau_dadq})
    tensor->resize(0, 0, 0);
}

Articulation::Articulation(const Articulation& other)
    : workspace_(std::make_unique<Workspace>(*other.workspace_)) {}

Articulation::~Articulation() = default;

void Articulation::set_damped_armature(const Vector& armature) {
  std::copy(armature.begin(), armature.end(), workspace_->armatures[1].data());
}

void Articulation::place(const double* q) {
  const pin::Model& model = workspace_->model;
  pin::computeJointJacobians(model, workspace_->data, Values(Eigen::VectorXd::Map(q, model.nq)));
}

const double* Articulation::accelerate(const double* q, const double* v, const double* force,
                                       bool is_damped) {
  pin::Model& model = workspace_->model;
  std::copy_n(workspace_->armatures[is_damped].data(), model.nv, model.armature.data());
  return pin::aba(model, workspace_->data, Values(Eigen::VectorXd::Map(q, model.nq)),
                  Values(Eigen::VectorXd::Map(v, model.nv)),
                  Values(Eigen::VectorXd::Map(force, model.nv)), pin::Convention::WORLD)
      .data();
}

Pose Articulation::pose(int body) const {
  const pin::SE3& pose = workspace_->data.oMi[body + 1];
  return {mat3(pose.rotation().data()), vec3(pose.translation().data())};
}

Inertia Articulation::inertia(int body) const {
  const pin::Inertia& inertia = workspace_->data.oinertias[body + 1];
  const double* i = inertia.inertia().data().data();  // the lower triangle, by rows
  return {inertia.mass(),
          vec3(inertia.lever().data()),
          {{i[0], i[1], i[3]}, {i[1], i[2], i[4]}, {i[3], i[4], i[5]}}};
}

const Vec6* Articulation::columns() const {
  return reinterpret_cast<const Vec6*>(workspace_->data.J.data());
}

}  // namespace torquelab
