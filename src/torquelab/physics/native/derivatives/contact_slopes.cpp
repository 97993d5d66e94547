// A patch's wrench depends on the state only through how its two bodies lie and move against each
// other. So its slopes are 6 by 6, however many joints there are, and the joints' columns carry
// them into the linear system.
//
// How the points and normals move is found by asking the narrow phase again, with the first shape
// nudged in each of its six directions. That holds for every kind of shape.
#include "derivatives/linear_step.hpp"

namespace torquelab {
namespace {

using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;

Vector6 column_of(const Vec6& values) { return Vector6::Map(values.data()); }

// How a wrench changes as it is carried along by a twist.
Vec6 carried(const Vec6& twist, const Vec6& wrench) {
  return vec6(cross(angular(twist), linear(wrench)),
              cross(angular(twist), angular(wrench)) + cross(linear(twist), linear(wrench)));
}

// Spatial vectors are about a point of the patch here, or rounding would grow with its distance
// from the world's origin.
class PatchSlopes {
 public:
  PatchSlopes(Stepper::Parts parts, const Patch& patch, const PairMemory& geoms)
      : parts_(parts),
        patch_(patch),
        geoms_(geoms),
        law_(parts.contacts.model_of(patch, geoms)),
        origin_(parts.problem.contacts[patch.first_contact].point),
        next_twist_(parts.trees.twists.between(patch.first, patch.second)) {
    for (const Contact& contact : parts.problem.contacts_of(patch))
      if (contact.push.impulse > 0) take_up(contact);
  }

  void add_to(LinearStep& step, const double* row);

 private:
  struct Pressing {
    const Contact& solved;
    ContactPoint found;
    Matrix6 response;  // the wrench that an excess of velocity along each of its axes causes
    bool is_sprung;    // or else its tank sets its target
  };
  // A joint between the two bodies.
  struct Mover {
    int dof, joint;  // the second is the first dof of its joint
    double sign;
    Vec6 column, displacement;  // for a lone body, the first is about its centre of mass
  };

  Vec6 local_twist(const Vec6& twist) const {
    return vec6(velocity_at(origin_, twist), angular(twist));
  }
  Vec6 local_wrench(const Vec6& wrench) const {
    return vec6(linear(wrench), angular(wrench) - cross(origin_, linear(wrench)));
  }
  void take_up(const Contact& contact);
  Matrix6 impulse_slopes(const Contact& contact) const;
  Vector6 wrench_at(const ContactModel& contact_model, Range<const ContactPoint> points) const;
  Vector6 wrench_if_moved(int axis, double by) const;
  std::vector<Mover> movers(int first, int second) const;

  Stepper::Parts parts_;
  const Patch& patch_;
  const PairMemory& geoms_;
  const ContactModel law_;
  const Vec3 origin_;
  const Vec6 next_twist_;
  std::vector<Pressing> pressing_;
  Vec6 wrench_{};
  // The wrench rises by these with the twist at the end of the step, and with that at its start.
  Matrix6 of_next_twist_ = Matrix6::Zero(), of_twist_ = Matrix6::Zero();
};

const ContactPoint* nearest_to(Vec3 point, Vec3 normal, Range<const ContactPoint> points,
                               double reach) {
  const ContactPoint* nearest = nullptr;
  for (const ContactPoint& each : points) {
    const double apart = norm(cross(each.point - point, normal)) + norm(each.normal - normal) / 10;
    if (apart < reach) reach = apart, nearest = &each;
  }
  return nearest;
}

void PatchSlopes::take_up(const Contact& contact) {
  const Detector& detector = parts_.detector;
  const ContactPoint& found = *nearest_to(contact.point, linear(contact.normal),
                                          detector.points_of(detector.pairs[patch_.pair]), INFINITY);
  Matrix6 axes = Matrix6::Zero();
  axes.col(0) = column_of(local_wrench(contact.normal));
  for (int i = 0; i < contact.friction.axes; ++i)
    axes.col(1 + i) = column_of(local_wrench(contact.friction_axes[i]));
  const Matrix6 response = axes * impulse_slopes(contact);
  const auto target_at = [&](double change) {
    return law_.push(found.gap, contact.push.before + change).target;
  };
  const bool is_sprung = target_at(0) <= contact.push.target + 1e-12;
  const double follows = is_sprung * (target_at(nudge) - target_at(-nudge)) / (2 * nudge);
  of_next_twist_ += response * axes.transpose();
  of_twist_ -= follows * response.col(0) * axes.col(0).transpose();
  pressing_.push_back({contact, found, response, is_sprung});
  Vec6 own{};
  contact.add_impulse(own);
  add_scaled(wrench_, 1, local_wrench(own));
}

// Of its push and its friction, with the velocity along each.
Matrix6 PatchSlopes::impulse_slopes(const Contact& contact) const {
  const Cone<5>& friction = contact.friction;
  const double stiffest = contact.mass / sticking_give;
  Matrix6 slopes = Matrix6::Zero();
  slopes(0, 0) = -1 / std::max(contact.push.compliance, 1 / stiffest);
  if (friction.axes == 0) return slopes;
  auto across = slopes.bottomRightCorner<5, 5>();
  across.diagonal().setConstant(-stiffest);
  Eigen::Matrix<double, 5, 1> way = Eigen::Matrix<double, 5, 1>::Map(friction.impulse.data());
  if (friction.scale == 1 || way.isZero(0)) return slopes;
  way.normalize();
  double speed = 0;
  for (int i = 0; i < friction.axes; ++i)
    speed -= way[i] * (dot(contact.friction_axes[i], next_twist_) -
                       (i < 2 ? contact.sliding_target[i] : 0));
  const double bound = contact.friction_coefficient * contact.push.impulse;
  across -= across * way * way.transpose();
  across *= std::min(1.0, bound / (std::abs(speed) * stiffest));
  slopes.col(0).tail<5>() = contact.friction_coefficient * slopes(0, 0) * way;
  return slopes;
}

// To first order, and but for a constant. The twists stay as they were.
Vector6 PatchSlopes::wrench_at(const ContactModel& contact_model, Range<const ContactPoint> points) const {
  constexpr double same_point = 1e3 * nudge;
  const double crowding = contact_model.spring->is_stiff() ? 1 : crowding_of(points);
  Vector6 sum = Vector6::Zero();
  for (const auto& [solved, found, response, is_sprung] : pressing_) {
    // One that a seam made is not found again. It is taken as a corner on a face.
    const Vec3 on_first = contact_model.first_pose * law_.first_pose.seeing(found.point);
    const ContactPoint corner{on_first, found.normal,
                              found.gap + dot(on_first - found.point, found.normal)};
    const ContactPoint* again = nearest_to(found.point, found.normal, points, same_point);
    Contact contact{};
    contact_model.fill(contact, again ? *again : corner);
    Vector6 excess = Vector6::Zero();
    excess[0] = dot(contact.normal, next_twist_) -
                is_sprung * (contact.push.target -
                             crowding * contact.push.compliance * solved.push.impulse);
    for (int i = 0; i < contact.friction.axes; ++i)
      excess[1 + i] =
          dot(contact.friction_axes[i], next_twist_) - (i < 2 ? contact.sliding_target[i] : 0);
    contact.push = solved.push, contact.friction = solved.friction;
    Vec6 wrench{};
    contact.add_impulse(wrench);
    sum += column_of(local_wrench(wrench)) + response * excess;
  }
  return sum;
}

// The first six axes move the first shape. The next three turn the direction of friction.
Vector6 PatchSlopes::wrench_if_moved(int axis, double by) const {
  ContactModel contact_model = law_;
  Vec6 motion{};
  motion[axis < 6 ? axis : axis - 3] = by;
  const Mat3 turn = Quaternion::of(angular(motion)).matrix();
  if (axis >= 6) {
    contact_model.grain_axis = turn * contact_model.grain_axis;
    return wrench_at(contact_model, parts_.detector.points_of(parts_.detector.pairs[patch_.pair]));
  }
  contact_model.first_pose = Pose{turn, origin_ - turn * origin_ + linear(motion)} * contact_model.first_pose;
  return wrench_at(contact_model, parts_.detector.points_if(geoms_, contact_model.first_pose));
}

std::vector<PatchSlopes::Mover> PatchSlopes::movers(int first, int second) const {
  std::vector<Mover> found;
  for_each_dof_between(parts_.trees.model, first, second, [&](int dof, double sign) {
    const TreeState& owner = parts_.trees.owner_of(dof);
    const int own = dof - owner.tree.first_v;
    int joint = dof;
    for (int ball : owner.tree.first_ball_dofs)
      if (ball <= own && own < ball + 3) joint = owner.tree.first_v + ball;
    const Vec6& column = owner.columns[own];
    const Vec6 displacement =
        owner.tree.is_lone && own >= 3
            ? vec6(cross(owner.pose(1).position, angular(column)), angular(column))
            : column;
    found.push_back({dof, joint, sign, local_twist(column), local_twist(displacement)});
  });
  return found;
}

void PatchSlopes::add_to(LinearStep& step, const double* row) {
  const Model& model = parts_.trees.model;
  const auto slope = [&](int axis) -> Vector6 {
    return (wrench_if_moved(axis, nudge) - wrench_if_moved(axis, -nudge)) / (2 * nudge);
  };
  Matrix6 of_pose;
  for (int axis = 0; axis < 6; ++axis) of_pose.col(axis) = slope(axis);
  const std::vector<Mover> all = movers(patch_.first, patch_.second);
  const auto add_column = [&](auto column, const Vector6& wrench) {
    for (const Mover& j : all) column[j.dof] += j.sign * column_of(j.column).dot(wrench);
  };
  const Vec6 whole_next = local_twist(next_twist_), whole = local_twist(law_.twist);
  for (const Mover& i : all) {
    const auto is_carried = [&](const Mover& j) { return j.sign == i.sign && j.dof >= i.joint; };
    // The twists that this dof turns. On the second's side, it is as if it turned all others back.
    Vec6 next_twist{}, twist{};
    if (i.sign < 0) next_twist = whole_next, twist = whole;
    for (const Mover& j : all)
      if (is_carried(j)) {
        add_scaled(next_twist, parts_.trees.next[j.dof], j.column);
        add_scaled(twist, row[model.layout.v.start + j.dof], j.displacement);
      }
    const Vector6 turned = column_of(carried(i.displacement, wrench_));
    const Vector6 wrench = i.sign * (of_pose * column_of(i.displacement) +
                                     of_next_twist_ * column_of(cross(i.displacement, next_twist)) +
                                     of_twist_ * column_of(cross(i.displacement, twist))) +
                           (i.sign < 0) * turned;
    add_column(step.slopes.col(i.dof), wrench);
    for (const Mover& j : all)
      if (is_carried(j)) step.slopes(j.dof, i.dof) -= j.sign * column_of(j.column).dot(turned);
    add_column(step.slopes.col(step.nv + i.dof), i.sign * of_twist_ * column_of(i.displacement));
    add_column(step.stiffness.col(i.dof), -i.sign * of_next_twist_ * column_of(i.column));
  }
  if (!law_.grain) return;
  Eigen::Matrix<double, 6, 3> of_grain;
  for (int axis = 0; axis < 3; ++axis) of_grain.col(axis) = slope(6 + axis);
  const Anchor& frame = law_.grain->frame;
  for (const Mover& i : movers(model.last_dof(frame.tree, frame.body), patch_.second))
    add_column(step.slopes.col(i.dof), i.sign * of_grain * column_of(i.displacement).tail<3>());
}

}  // namespace

void add_contact_slopes(Stepper& stepper, const State& state, const State& after,
                        LinearStep& step) {
  const Stepper::Parts parts = stepper.parts();
  if (parts.problem.patches.empty()) return;
  for (const TreeState* each : parts.trees.all)
    each->find_twists(parts.trees.next, parts.trees.twists);
  for (const Patch& patch : parts.problem.patches) {
    const Range<Contact> contacts = parts.problem.contacts_of(patch);
    const auto presses = [](const Contact& contact) { return contact.push.impulse > 0; };
    if (std::any_of(contacts.begin(), contacts.end(), presses))
      PatchSlopes(parts, patch, after.warm.pairs[patch.pair]).add_to(step, state.row.data());
  }
}

}  // namespace torquelab
