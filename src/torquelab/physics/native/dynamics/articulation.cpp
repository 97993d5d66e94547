// Pinocchio comes first, as it sets limits for Boost.
#include <pinocchio/multibody.hpp>
//
#include <cstring>
#include <optional>
#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/algorithm/jacobian.hpp>
#include <pinocchio/algorithm/kinematics.hpp>
#include <pinocchio/algorithm/rnea-derivatives.hpp>
#include <pinocchio/algorithm/rnea.hpp>

#include "dynamics/articulation.hpp"

namespace torquelab {
namespace {

namespace pin = pinocchio;
// The type for which Pinocchio's library has its algorithms compiled already.
using Values = Eigen::Ref<const Eigen::VectorXd>;

Eigen::Vector3d to_eigen(Vec3 v) { return {v.x, v.y, v.z}; }
Eigen::Matrix3d to_eigen(const Mat3& m) { return Eigen::Matrix3d::Map(&m.x.x); }

Vec6 vec6_of(const pin::Motion& motion) {
  return vec6(vec3(motion.linear().data()), vec3(motion.angular().data()));
}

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
  // Of `find_forces` alone, so that what it gives never depends on the calls before it.
  std::optional<pin::Data> inverse_data;
  Vector inverse_arguments;
  Eigen::MatrixXd slopes[3];
};

Articulation::Articulation(const Tree& tree, Vec3 gravity) {
  pin::Model model;
  for (const Body& body : tree.bodies) {
    const pin::SE3 placement(to_eigen(body.placement.rotation), to_eigen(body.placement.position));
    model.addJoint(body.parent + 1, joint_of(body), placement, std::to_string(model.njoints));
  }
  model.gravity = pin::Motion(to_eigen(gravity), Eigen::Vector3d::Zero());
  workspace_.reset(new Workspace{model, pin::Data(model), {model.armature, model.armature}});
  renew(tree);
  pin::Data& data = workspace_->data;
  // These are cubic in the joints, and only second derivatives use them.
  for (auto* tensor : {&data.kinematic_hessians, &data.d2tau_dqdq, &data.d2tau_dvdv,
                       &data.d2tau_dqdv, &data.d2tau_dadq})
    tensor->resize(0, 0, 0);
}

Articulation::Articulation(const Articulation& other)
    : workspace_(std::make_unique<Workspace>(*other.workspace_)) {}

Articulation::~Articulation() = default;

template <class Data>
void Articulation::view(const Data& data) {
  static_assert(sizeof(pin::SE3) == sizeof(Pose));
  poses_ = reinterpret_cast<const Pose*>(data.oMi.data() + 1);
  columns_ = reinterpret_cast<const Vec6*>(data.J.data());
}

void Articulation::renew(const Tree& tree) {
  for (std::size_t i = 0; i < tree.bodies.size(); ++i) {
    const auto& [mass, centre, moment] = tree.bodies[i].inertia;
    workspace_->model.inertias[i + 1] =
        pin::Inertia(mass, to_eigen(centre), pin::Symmetric3(to_eigen(moment)));
  }
  for (int i = 0; i < tree.size(); ++i) workspace_->armatures[0][i] = tree.dofs[i].armature;
  set_damped_armature(tree.damped_armature);
  Vector& last = workspace_->inverse_arguments;
  if (!last.empty()) last[0] = -1e300;  // no call is a repeat of one under other inertias
}

void Articulation::set_damped_armature(const Vector& armature) {
  std::copy(armature.begin(), armature.end(), workspace_->armatures[1].data());
}

void Articulation::place(const double* q) {
  const pin::Model& model = workspace_->model;
  view(workspace_->data);
  pin::computeJointJacobians(model, workspace_->data, Values(Eigen::VectorXd::Map(q, model.nq)));
}

const double* Articulation::accelerate(const double* q, const double* v, const double* force,
                                       bool is_damped) {
  pin::Model& model = workspace_->model;
  std::copy_n(workspace_->armatures[is_damped].data(), model.nv, model.armature.data());
  view(workspace_->data);
  return pin::aba(model, workspace_->data, Values(Eigen::VectorXd::Map(q, model.nq)),
                  Values(Eigen::VectorXd::Map(v, model.nv)),
                  Values(Eigen::VectorXd::Map(force, model.nv)), pin::Convention::WORLD)
      .data();
}

const double* Articulation::find_forces(const double* q, const double* v,
                                        const double* acceleration) {
  auto& [model, plain_data, _, data, arguments, slopes] = *workspace_;
  bool is_repeat = bool(data);
  if (!data) data.emplace(plain_data), arguments.resize(model.nq + 2 * model.nv);
  double* last = arguments.data();
  for (auto [given, size] : {std::pair(q, model.nq), {v, model.nv}, {acceleration, model.nv}}) {
    is_repeat = is_repeat && std::memcmp(last, given, sizeof(double) * size) == 0;
    last = is_repeat ? last + size : std::copy_n(given, size, last);
  }
  view(*data);
  if (is_repeat) return data->tau.data();
  std::fill_n(model.armature.data(), model.nv, 0.0);
  pin::rnea(model, *data, Values(Eigen::VectorXd::Map(q, model.nq)),
            Values(Eigen::VectorXd::Map(v, model.nv)),
            Values(Eigen::VectorXd::Map(acceleration, model.nv)));
  pin::updateGlobalPlacements(model, *data);
  pin::computeJointJacobians(model, *data);
  return data->tau.data();
}

std::array<const double*, 3> Articulation::differentiate_forces(const double* q, const double* v,
                                                                const double* acceleration) {
  pin::Model& model = workspace_->model;
  pin::Data& data = workspace_->data;
  std::fill_n(model.armature.data(), model.nv, 0.0);
  view(data);
  std::vector<Eigen::Ref<Eigen::MatrixXd>> slopes;
  for (Eigen::MatrixXd& each : workspace_->slopes) {
    if (each.size() == 0) each = Eigen::MatrixXd::Zero(model.nv, model.nv);
    slopes.emplace_back(each);
  }
  pin::computeRNEADerivatives(model, data, Values(Eigen::VectorXd::Map(q, model.nq)),
                                    Values(Eigen::VectorXd::Map(v, model.nv)),
                                    Values(Eigen::VectorXd::Map(acceleration, model.nv)), slopes[0],
                                    slopes[1], slopes[2]);
  return {slopes[0].data(), slopes[1].data(), slopes[2].data()};
}

std::pair<Vec6, Vec6> Articulation::own_motion(int body) const {
  const pin::Data& data = *workspace_->inverse_data;
  return {vec6_of(data.v[body + 1]), vec6_of(data.a_gf[body + 1])};
}

}  // namespace torquelab
