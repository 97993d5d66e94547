#include "constraints/contact.hpp"

#include <utility>

namespace torquelab {

namespace {

// m. An exact fit overlaps by a mesh file's rounding, and that is to press nothing.
constexpr double mesh_rounding = 1e-7;

Vec3 belt_velocity(const Geom& geom, const Pose& pose, Vec3 point) {
  return geom.belt ? pose.rotation * velocity_at(pose.seeing(point), *geom.belt) : Vec3{};
}

}  // namespace

// A file's softness is that of each of MuJoCo's few points. A patch that has more is to be no
// stiffer than four, however finely it is drawn.
double crowding_of(Range<const ContactPoint> points) {
  double sum = 0, deepest = 0;
  for (const ContactPoint& each : points)
    sum += std::max(-each.gap, 0.0), deepest = std::max(deepest, -each.gap);
  return sum > 4 * deepest ? sum / (4 * deepest) : 1;
}

Law ContactModel::push(double gap, double velocity) const {
  const bool is_mesh = second->shape->is_bounded() &&
                       std::max(first->shape->kind, second->shape->kind) == Shape::hull;
  return spring->push(gap + is_mesh * mesh_rounding, velocity, most_depth);
}

void ContactModel::fill(Contact& contact, const ContactPoint& found) const {
  const auto [sliding, torsional, rolling] = surface->friction;
  const Vec3 n = found.normal, square = cross(n, grain_axis);
  const Vec3 across = dot(square, square) > 1e-12 ? normalized(square) : perpendicular(n);
  const Vec3 along = cross(across, n);
  // The point is on a shape that moves, or midway between two, so that both feel one wrench.
  const double towards_second = second->tree < 0 ? 0 : first->tree >= 0 ? 0.5 : 1;
  const Vec3 point = contact.point =
      found.point - towards_second * (found.gap + surface->margin) * n;
  contact.normal = force_at(point, n);
  // Each axis is scaled by its share of the coefficient, which makes the cone round.
  const bool has_grain = grain && sliding > 0;
  contact.friction_axes[0] =
      force_at(point, (has_grain ? std::min(grain->along / sliding, 1.0) : 1) * along);
  contact.friction_axes[1] =
      force_at(point, (has_grain ? std::min(grain->across / sliding, 1.0) : 1) * across);
  contact.friction_coefficient = sliding;
  contact.friction.axes = surface->friction_axes();
  if (contact.friction.axes > 2) {
    contact.friction_axes[2] = vec6({}, torsional / sliding * n);
    contact.friction_axes[3] = vec6({}, rolling / sliding * along);
    contact.friction_axes[4] = vec6({}, rolling / sliding * across);
  }
  if (first->belt || second->belt) {
    const Vec3 carried =
        belt_velocity(*second, second_pose, point) - belt_velocity(*first, first_pose, point);
    for (int i : {0, 1}) contact.sliding_target[i] = dot(linear(contact.friction_axes[i]), carried);
  }
  contact.push = push(found.gap, dot(contact.normal, twist));
}

Contacts::Contacts(const Trees& trees, const Detector& detector)
    : model_(trees.model), trees_(trees), detector_(detector), twists_(model_.nv) {}

void Contacts::add_to(Problem& problem, const State& state, const WarmStart& next) {
  last_ = &state.warm;
  if (detector_.points.empty()) return;
  has_twists_.assign(model_.trees.size(), false);
  energies_.assign(detector_.pairs.size(), 0.0);
  const auto side_of = [&](int index) {
    const Geom& geom = model_.geoms[index];
    if (geom.tree >= 0 && !std::exchange(has_twists_[geom.tree], true))
      trees_[geom.tree].find_twists(trees_.v, twists_);
    return model_.last_dof(geom.tree, geom.body);
  };
  for (int number = 0; number < int(detector_.pairs.size()); ++number) {
    const NearPair& pair = detector_.pairs[number];
    if (pair.point_count == 0) continue;
    const PairMemory& geoms = next.pairs[number];
    Patch patch{side_of(geoms.first), side_of(geoms.second), int(problem.contacts.size()), 0,
                number};
    if (!is_gripped(state.holds, patch)) add_contacts(problem, patch, geoms);
    patch.end_contact = problem.contacts.size();
    const Range<Contact> contacts = problem.contacts_of(patch);
    if (contacts.empty()) continue;
    problem.patches.push_back(patch);
    if (pair.last) resume(contacts, *pair.last);
    const SpringDamper& spring = spring_of(pair);
    if (spring.is_stiff()) continue;
    double load = 0;
    const double crowding = crowding_of(detector_.points_of(pair));
    for (Contact& contact : contacts)
      load += contact.push.impulse, contact.push.compliance *= crowding;
    energies_[number] = pair.last && !std::isnan(pair.last->energy)
                            ? spring.tank(pair.last->energy, -geoms.depth)
                            : spring.tank(NAN, -geoms.depth) * contacts.size();
    for (Contact& contact : contacts) spring.limit_by_tank(contact.push, energies_[number], load);
  }
}

const SpringDamper& Contacts::spring_of(const NearPair& pair) {
  if (std::exchange(springs_version_, detector_.surfaces_version) != detector_.surfaces_version)
    springs_.clear();
  if (pair.surface_number >= int(springs_.size())) springs_.resize(pair.surface_number + 1);
  std::optional<SpringDamper>& spring = springs_[pair.surface_number];
  if (!spring) spring.emplace(pair.surface->softness, model_.step);
  return *spring;
}

ContactModel Contacts::model_of(const Patch& patch, const PairMemory& geoms) {
  const NearPair& pair = detector_.pairs[patch.pair];
  const Geom &first = model_.geoms[geoms.first], &second = model_.geoms[geoms.second];
  const std::optional<Grain>& grain = first.grain ? first.grain : second.grain;
  return {&first,
          &second,
          pair.surface,
          &spring_of(pair),
          grain ? &*grain : nullptr,
          detector_.pose_of(geoms.first),
          detector_.pose_of(geoms.second),
          grain ? trees_.pose_of(grain->frame).rotation.x : Vec3{},
          twists_.between(patch.first, patch.second),
          safe_depth(*first.shape, *second.shape, pair.surface->uses_hulls)};
}

void Contacts::add_contacts(Problem& problem, const Patch& patch, const PairMemory& geoms) {
  const ContactModel contact_model = model_of(patch, geoms);
  for (const ContactPoint& found : detector_.points_of(detector_.pairs[patch.pair])) {
    contact_model.fill(problem.contacts.emplace_back(), found);
    if (!can_part(patch, problem.contacts.back())) problem.contacts.pop_back();
  }
}

// A grip holds two bodies as they are, whatever their shapes would have.
bool Contacts::is_gripped(const Holds& holds, const Patch& patch) const {
  return std::any_of(holds.grips.begin(), holds.grips.end(), [&](const Grip& grip) {
    const int link = model_.last_dof(grip.link.tree, grip.link.body),
              object = model_.last_dof(grip.object.tree, grip.object.body);
    return std::minmax(link, object) == std::minmax(patch.first, patch.second);
  });
}

// Whether any joint moves the point along its normal, by more than the normal's own rounding. If
// none does, the push is undetermined, and would only lock the joints by its friction.
bool Contacts::can_part(const Patch& patch, const Contact& contact) const {
  const auto tree_of = [&](int dof) { return dof < 0 ? nullptr : &trees_.owner_of(dof).tree; };
  const Tree *a = tree_of(patch.first), *b = tree_of(patch.second);
  if (a != b && ((a && a->floats()) || (b && b->floats()))) return true;
  double parting = 0, sliding = 0;
  for_each_dof_between(model_, patch.first, patch.second, [&](int dof, double) {
    const Vec6& column = trees_.column(dof);
    parting += std::pow(dot(column, contact.normal), 2);
    for (int axis : {0, 1}) sliding += std::pow(dot(column, contact.friction_axes[axis]), 2);
  });
  return parting > 1e-10 * sliding + 1e-16;
}

// Each contact of the last step hands its impulses to the nearest one now.
void Contacts::resume(Range<Contact> contacts, const PairMemory& last) const {
  const Vec3 origin = detector_.pose_of(last.first).position;
  for (int i = 0; i < last.contact_count; ++i) {
    const ContactMemory& memory = last_->contacts[last.first_contact + i];
    Contact* nearest = nullptr;
    double least = INFINITY;
    for (Contact& contact : contacts) {
      const Vec3 apart = contact.point - origin - memory.offset;
      if (!(dot(apart, apart) >= least)) least = dot(apart, apart), nearest = &contact;
    }
    nearest->push.impulse += memory.impulse;
    for (int axis = 0; axis < nearest->friction.axes; ++axis) {
      const Vec3 way = (axis < 2 ? linear : angular)(nearest->friction_axes[axis]);
      nearest->friction.impulse[axis] +=
          dot(axis < 2 ? memory.friction : memory.torque, way) / (dot(way, way) + 1e-300);
    }
  }
}

void Contacts::finish(const Problem& problem, State& next) {
  WarmStart& warm = next.warm;
  warm.contacts.clear();
  double& deepest = next.row[model_.layout.report.start + penetration];
  for (std::size_t i = 0; i < warm.pairs.size(); ++i) {
    PairMemory& pair = warm.pairs[i];
    if (const NearPair& near = detector_.pairs[i]; near.is_asleep && near.last) {
      pair = *near.last;
      const auto first =
          last_->contacts.begin() + std::exchange(pair.first_contact, warm.contacts.size());
      warm.contacts.insert(warm.contacts.end(), first, first + pair.contact_count);
    }
    deepest = std::max(deepest, pair.depth - detector_.pairs[i].surface->margin);
  }
  for (const Patch& patch : problem.patches) {
    PairMemory& pair = warm.pairs[patch.pair];
    pair.energy = energies_[patch.pair];
    remember(problem.contacts_of(patch), pair, warm);
  }
  for (const Contact& contact : problem.contacts)
    for (int i = 0; i < 2 && contact.push.impulse > 0; ++i)  // what belts put in
      next.row[model_.layout.work.start] += contact.friction.impulse[i] * contact.sliding_target[i];
}

void Contacts::remember(Range<const Contact> contacts, PairMemory& pair, WarmStart& next) const {
  pair.first_contact = next.contacts.size();
  for (const Contact& contact : contacts) {
    if (contact.push.impulse == 0) continue;
    pair.energy += SpringDamper::taken_by(contact.push);
    ContactMemory memory{contact.point - detector_.pose_of(pair.first).position,
                         contact.push.impulse};
    for (int axis = 0; axis < contact.friction.axes; ++axis) {
      Vec3& sum = axis < 2 ? memory.friction : memory.torque;
      sum = sum + contact.friction.impulse[axis] *
                      (axis < 2 ? linear : angular)(contact.friction_axes[axis]);
    }
    next.contacts.push_back(memory);
  }
  pair.contact_count = next.contacts.size() - pair.first_contact;
}

}  // namespace torquelab
