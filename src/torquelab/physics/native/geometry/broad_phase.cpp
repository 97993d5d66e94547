#include "geometry/broad_phase.hpp"

#include <tuple>

#include "geometry/shape.hpp"

namespace torquelab {

BroadPhase::BroadPhase(const Model& model)
    : body_of(model.geoms.size(), -1),
      model_(model),
      bounds_(model.geoms.size()),
      radii_(bounds_.size()) {
  std::map<int, int> numbers;  // by last dof
  for (int i = 0; i < int(model.geoms.size()); ++i) {
    const Geom& geom = model.geoms[i];
    (geom.shape->is_bounded() ? sweep_ : unbounded_).push_back(i);
    if (geom.tree < 0) continue;
    const Vec3 centre = geom.placement * geom.shape->bounds.centre;
    const auto [found, is_new] =
        numbers.emplace(model.last_dof(geom.tree, geom.body), bodies.size());
    if (is_new) bodies.push_back({geom.tree, geom.body, found->first, centre});
    MovingBody& body = bodies[body_of[i] = found->second];
    body.radius = std::max(body.radius, norm(centre - body.centre) + geom.shape->radius);
  }
}

bool BroadPhase::is_valid(const Neighbours& neighbours) const {
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const MovingBody& body = bodies[i];
    const Pose& then = neighbours.poses[i];
    const Mat3 &a = body.pose.rotation, &b = then.rotation;
    const double chord_squared = std::abs(3 - dot(a.x, b.x) - dot(a.y, b.y) - dot(a.z, b.z));
    const Vec3 shift = body.position - then.position;
    const double spare = neighbours.allowances[i] - body.travel;
    const double moved_squared =
        2 * (dot(shift, shift) + body.radius * body.radius * chord_squared);
    if (!(spare > 0 && moved_squared < spare * spare)) return false;
  }
  return true;
}

bool BroadPhase::reaches_ground(const Bounds& bounds, const Geom& ground, double reach) {
  const Vec3 up = ground.placement.rotation.z;
  return -bounds.reach(-up) < dot(up, ground.placement.position) + ground.shape->field.summit +
                                  ground.margin + reach / 2;
}

template <class Visit>
void BroadPhase::for_each_overlap(double reach, Visit visit) {
  for (int ground : unbounded_)
    for (int i : sweep_)
      if (body_of[i] >= 0 && reaches_ground(bounds_[i], model_.geoms[ground], reach))
        visit({i, ground});
  // Sweep and prune along x. The order changes little, so sorting by insertion is linear.
  const auto start = [&](int i) { return bounds_[i].centre.x - bounds_[i].half.x; };
  for (std::size_t i = 1; i < sweep_.size(); ++i)
    for (std::size_t at = i; at > 0 && start(sweep_[at]) < start(sweep_[at - 1]); --at)
      std::swap(sweep_[at], sweep_[at - 1]);
  extents_.clear();
  for (int i : sweep_)
    extents_.push_back({bounds_[i].centre - bounds_[i].half, bounds_[i].centre + bounds_[i].half});
  for (std::size_t i = 0; i < sweep_.size(); ++i) {
    const auto [low, high] = extents_[i];
    for (std::size_t j = i + 1; j < sweep_.size() && extents_[j].low.x <= high.x; ++j) {
      const Extent& other = extents_[j];
      if ((other.low.y <= high.y) & (low.y <= other.high.y) & (other.low.z <= high.z) &
          (low.z <= other.high.z) & (body_of[sweep_[i]] != body_of[sweep_[j]])) {
        const int a = sweep_[i], b = sweep_[j];
        const Vec3 apart = bounds_[a].centre - bounds_[b].centre;
        if (dot(apart, apart) <= std::pow(radii_[a] + radii_[b], 2)) visit(in_order(a, b));
      }
    }
  }
}

std::shared_ptr<Neighbours> BroadPhase::list(double reach, bool within_robots) {
  constexpr double least_allowance = 0.004, most_ahead = 0.02;  // m
  constexpr double steps_ahead = 12;
  auto found = std::make_shared<Neighbours>();
  for (const MovingBody& body : bodies) {
    found->poses.push_back({body.pose.rotation, body.position});
    found->allowances.push_back(least_allowance + body.travel +
                                std::min(steps_ahead * body.travel, most_ahead));
  }
  for (int i : sweep_) {
    const Geom& geom = model_.geoms[i];
    const double allowance = geom.tree < 0 ? 0 : found->allowances[body_of[i]];
    const double widening = allowance + geom.margin + reach / 2;
    bounds_[i] = geom.shape->bounds.at(pose_of(i)).widened(widening);
    radii_[i] = geom.shape->radius + widening;
  }
  std::vector<char> is_listed(model_.geoms.size());
  for_each_overlap(reach, [&](GeomPair pair) {
    const int robot = model_.geoms[pair.first].robot;
    if (!within_robots && robot >= 0 && robot == model_.geoms[pair.second].robot) return;
    if (!may_touch(pair)) return;
    found->pairs.push_back(pair);
    is_listed[pair.first] = is_listed[pair.second] = true;
  });
  std::sort(found->pairs.begin(), found->pairs.end());
  for (int i = 0; i < int(is_listed.size()); ++i)
    if (is_listed[i] && body_of[i] >= 0) found->geoms.push_back(i);
  return found;
}

// The same pairs come up in list after list, and the rules take several searches.
bool BroadPhase::may_touch(GeomPair pair) {
  auto& [known, answer] = answers_[(97u * pair.first + pair.second) % answers_.size()];
  if (known != pair) known = pair, answer = model_.surfaces.may_touch(pair.first, pair.second);
  return answer;
}

// As the narrow phase needs them.
GeomPair BroadPhase::in_order(int a, int b) const {
  const auto rank = [&](int i) {
    return std::tuple(bool(model_.geoms[i].shape->mesh), body_of[i] < 0, -i);
  };
  return rank(a) < rank(b) ? GeomPair(a, b) : GeomPair(b, a);
}

}  // namespace torquelab
