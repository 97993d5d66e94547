// How far a Detector looks. A point enters the solve as soon as it could arrive within the step.
#include "geometry/detector.hpp"

namespace torquelab {
namespace {

constexpr double most_travel = 0.25;  // m, so that a blow-up can't search a whole terrain
constexpr double spare_travel = 1.5;  // times the travel is allowed for

}  // namespace

void Detector::start(const WarmStart& last, WarmStart& next) {
  place_bodies();
  std::fill(is_solved_.begin(), is_solved_.end(), false);
  if (next.neighbours != last.neighbours) next.neighbours = last.neighbours;
  renew_neighbours(next, false);
  place_geoms(*next.neighbours);
  allow_for_travel(*next.neighbours, false);
}

void Detector::note_solved(const std::vector<TreeState*>& trees, bool has_twists) {
  for (const TreeState* each : trees) {
    is_solved_[each->tree.number] = true;
    if (!has_twists && has_moving_geoms()) each->find_twists(trees_.next, trees_.twists);
  }
}

bool Detector::widen(WarmStart& next) {
  bool has_widened = false;
  if (has_strayed()) {
    if (renew_neighbours(next, true)) {
      place_geoms(*next.neighbours);
      allow_for_travel(*next.neighbours, false);
    }
    has_widened = allow_for_travel(*next.neighbours, true);
    for (const auto& [pair, _] : approaches_) has_widened |= allow_for_approach(pair);
  }
  std::fill(is_solved_.begin(), is_solved_.end(), false);
  return has_widened;
}

void Detector::place_bodies() {
  for (MovingBody& body : broad_phase_.bodies) body.place(trees_[body.tree].pose(body.body));
  for (PlacedGeom& geom : geoms_) geom.travel = geom.turn = 0;
  approaches_.clear();
}

void Detector::place_geoms(const Neighbours& neighbours) {
  for (int i : neighbours.geoms) geoms_[i].pose = broad_phase_.pose_of(i);
}

// Whether the solve has changed where any body ends the step, by enough to matter.
bool Detector::has_strayed() const {
  const double least_speed = least_reach / model_.step;
  return std::any_of(broad_phase_.bodies.begin(), broad_phase_.bodies.end(),
                     [&](const MovingBody& body) {
                       if (!is_solved_[body.tree]) return false;
                       Vec6 change = trees_.twists[body.last_dof];
                       add_scaled(change, -1, trees_.predicted_twists[body.last_dof]);
                       return body.squared_speed(change) > least_speed * least_speed;
                     });
}

// Makes a new list if a body may leave its allowance, as predicted or as solved. Returns whether it
// did.
bool Detector::renew_neighbours(WarmStart& next, bool is_solved) {
  const Spatials& twists = is_solved ? trees_.twists : trees_.predicted_twists;
  for (MovingBody& body : broad_phase_.bodies) {
    if (is_solved && !is_solved_[body.tree]) continue;
    const double speed = std::sqrt(body.squared_speed(twists[body.last_dof]));
    body.travel = std::max(body.travel, std::fmin(spare_travel * model_.step * speed, most_travel));
  }
  if (next.neighbours && broad_phase_.is_valid(*next.neighbours)) return false;
  next.neighbours = broad_phase_.list(least_reach, true);
  return true;
}

// Widens each geom's reach to how far it moves. Returns whether any went farther than was allowed
// for, by enough to matter.
bool Detector::allow_for_travel(const Neighbours& neighbours, bool is_solved) {
  const Spatials& twists = is_solved ? trees_.twists : trees_.predicted_twists;
  bool is_exceeded = false;
  for (int i : neighbours.geoms) {
    const Geom& geom = model_.geoms[i];
    if (is_solved && !is_solved_[geom.tree]) continue;
    const Shape& shape = *geom.shape;
    PlacedGeom& placed = geoms_[i];
    const Vec6& twist = placed.twist =
        twists[broad_phase_.bodies[broad_phase_.body_of[i]].last_dof];
    const double turn = model_.step * norm(angular(twist));
    const double travel = std::fmin(
        most_travel, model_.step * norm(velocity_at(placed.pose * shape.bounds.centre, twist)) +
                         (shape.kind == Shape::sphere ? 0 : turn * shape.radius));
    // In a heap something is flung in every step. A convex object may then overlap a little.
    const bool has_slack = !shape.mesh && geom.robot < 0;
    const double slack = has_slack ? std::min(0.1 * shape.half_thickness, 1e-3) : 0;
    is_exceeded |= travel > placed.travel + least_reach + slack;
    placed.travel = std::max(placed.travel, std::min(spare_travel * travel, most_travel));
    placed.turn = std::fmax(placed.turn, spare_travel * turn);
  }
  return is_exceeded;
}

// The cost of a concave mesh grows steeply with the reach, and two links mostly move together.
bool Detector::is_reckoned_as_pair(GeomPair pair, const Surface& surface) const {
  const Geom &first = model_.geoms[pair.first], &second = model_.geoms[pair.second];
  return second.shape->mesh && !surface.uses_hulls && first.tree >= 0 && second.tree >= 0;
}

// As `allow_for_travel`, for how far two geoms move against each other.
bool Detector::allow_for_approach(GeomPair pair) {
  const Vec6 motion = motion_of(pair);
  const auto travel_over = [&](int geom) {
    const Shape& shape = *model_.geoms[geom].shape;
    return norm(velocity_at(geoms_[geom].pose * shape.bounds.centre, motion)) +
           norm(angular(motion)) * shape.radius;
  };
  // Wherever they touch lies on both.
  const double travel = std::fmin(travel_over(pair.first), travel_over(pair.second));
  double& allowed = approaches_[pair];
  const bool is_exceeded = travel > allowed + least_reach;
  allowed = std::fmax(allowed, spare_travel * travel);
  return is_exceeded;
}

double Detector::approach_of(GeomPair pair) const {
  const double apart = geoms_[pair.first].travel + geoms_[pair.second].travel;
  const auto found = approaches_.find(pair);
  return found == approaches_.end() ? apart : std::min(apart, found->second);
}

}  // namespace torquelab
