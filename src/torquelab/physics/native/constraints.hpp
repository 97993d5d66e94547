// A robot's stops, dry friction and ground contacts: which are near in this step, and what they do.
#pragma once

#include "bodies.hpp"
#include "ground.hpp"
#include "solver.hpp"

namespace torquelab {

struct Surface {
  int friction_axes;
  double sliding, torsional, rolling;
  Softness softness;
};

// Points on one body, each swollen by `radius` and by the ellipsoid or disc `extent`. Every shape
// is a few of these.
struct Patch {
  LivePose body;
  int dof, link;
  Vec3 link_origin;
  std::vector<Vec3> points;
  double radius;
  std::optional<Mat3> extent;
  Surface surface;
  Vec3 centre{};  // of a ball around all of it
  double bound = 0;
  int first_key = 0;
};

struct Range {
  int dof, slot;  // in v and in q
  double lower, upper;
  Softness softness;
};

// The report of a solve starts with these. A wrench for each link follows.
enum Figure { iterations, residual, penetration, slip, overshoot, figure_count };

class Constraints {
 public:
  Constraints(std::vector<int> parents, const Vec6* columns, Vector armature, Coupling coupling,
              double total_mass, double step, int most, double tolerance)
      : step(step),
        bodies(columns, std::move(armature)),
        v_(parents.size()),
        free_(v_),
        next_(v_),
        free_twists_(v_.size()),
        joint_anchors_(v_),
        solver_(parents, columns, std::move(coupling)),
        total_mass_(total_mass),
        most_(most),
        tolerance_(tolerance) {}

  const double step;
  Bodies bodies;
  std::vector<Range> ranges;
  Vector dry_friction;  // N·m for each degree of freedom
  Ground ground;
  Pose ground_pose{};
  int link_count = 0;

  int size() const { return v_.size(); }
  int report_size() const { return figure_count + 6 * link_count; }

  void add(Patch patch) {
    for (Vec3 point : patch.points)
      patch.centre = patch.centre + (1.0 / patch.points.size()) * point;
    for (Vec3 point : patch.points) patch.bound = std::max(patch.bound, norm(point - patch.centre));
    const Mat3 extent = patch.extent.value_or(Mat3{});
    patch.bound += patch.radius + std::max({norm(extent.x), norm(extent.y), norm(extent.z)});
    patch.first_key = memories_.size();
    memories_.resize(memories_.size() + Ground::most_touches * patch.points.size());
    link_count = std::max(link_count, patch.link + 1);
    patches_.push_back(std::move(patch));
  }

  // The smallest gap of each link, with the bodies where Pinocchio last put them.
  Vector gaps(double reach) const {
    Vector smallest(link_count, INFINITY);
    for (const Patch& patch : patches_)
      for_each_touch(patch, reach, [&](int, const Touch& touch) {
        smallest[patch.link] = std::min(smallest[patch.link], touch.gap);
      });
    return smallest;
  }

  // Collects this step's constraints, and says whether any would act on the free motion.
  bool detect(const double* q, const double* v, const double* free) {
    std::copy_n(v, size(), v_.begin());
    std::copy_n(free, size(), free_.begin());
    deepest_ = overshoot_ = 0;
    const bool any_contact = detect_contacts(), any_stop = detect_stops(q);
    return any_contact || any_stop || !dry_friction.empty();
  }

  // After detect(). The report comes in as zeros.
  void solve(double* next_velocity, double* report) {
    bodies.find_mass_matrix(solver_.mass);
    for (std::size_t i = 0; i < solver_.stops.size(); ++i)
      solver_.stops[i].push.firmness =
          stop_softnesses_[i]->firmness(solver_.mass.diagonal(solver_.stops[i].dof));
    solver_.joint_frictions.clear();
    for (std::size_t dof = 0; dof < dry_friction.size(); ++dof) {
      const double firmness = solver_.mass.diagonal(dof) / joint_friction_give;
      if (dry_friction[dof] > 0 && firmness > 0)
        solver_.joint_frictions.push_back(
            {int(dof), {1, step * dry_friction[dof], firmness, {joint_anchors_[dof]}}});
    }
    next_ = v_;
    const Convergence convergence = solver_.solve(free_, next_, total_mass_, most_, tolerance_);
    std::copy(next_.begin(), next_.end(), next_velocity);
    write_report(convergence, report);
  }

  // Keeps the last solve's impulses as the next one's start. Without it, a solve changes nothing.
  void remember() {
    ++generation_;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const Contact& contact = solver_.contacts[i];
      memories_[sources_[i].key] = {generation_, contact.impulse, contact.friction.impulse};
    }
    for (const auto& [dof, friction] : solver_.joint_frictions)
      joint_anchors_[dof] = friction.impulse[0];
  }

  void forget() {
    ++generation_;
    std::fill(joint_anchors_.begin(), joint_anchors_.end(), 0.0);
  }

 private:
  // These set how fast the solver converges, and not what it converges to.
  static constexpr double joint_friction_give = 0.01, contact_friction_give = 0.1;
  // The rad/s that an impact may add to a joint in one step. Stops beyond that are left out.
  static constexpr double sharpest_kick = 200;
  static constexpr double least_reach = 1e-4;  // m

  struct Memory {
    long generation = -1;
    double impulse = 0;
    Friction<5>::Values friction{};
  };
  struct Source {
    const Patch* patch;
    int key;
    Vec3 point;
  };

  template <class Found>
  void for_each_touch(const Patch& patch, double reach, Found found) const {
    const Pose in_world = patch.body.now();
    if (!ground.may_touch(ground_pose.seeing(in_world * patch.centre), patch.bound + reach)) return;
    const Pose body = ground_pose.seeing(in_world);
    Touch touches[Ground::most_touches];
    for (std::size_t i = 0; i < patch.points.size(); ++i) {
      Vec3 point = patch.points[i];
      if (patch.extent) {  // move to the lowest point, or stay at the centre of a level disc
        const Vec3 up = body.rotation.transposed_times(ground.below(body * point, 0).normal);
        const Vec3 stretched = patch.extent->transposed_times(up);
        if (norm(stretched) > 1e-9) point = point - *patch.extent * normalized(stretched);
      }
      const int count = ground.touch(body * point, patch.radius, reach, touches);
      for (int k = 0; k < count; ++k)
        found(patch.first_key + Ground::most_touches * i + k,
              Touch{ground_pose * touches[k].point, ground_pose.rotation * touches[k].normal,
                    touches[k].gap});
    }
  }

  bool detect_contacts() {
    solver_.contacts.clear();
    sources_.clear();
    if (patches_.empty()) return false;
    solver_.find_twists(v_, solver_.twists);
    solver_.find_twists(free_, free_twists_);
    bool acts = false;
    for (const Patch& patch : patches_) {
      const Vec6& twist = free_twists_[patch.dof];
      const double speed = norm(velocity_at(patch.body.now() * patch.centre, twist)) +
                           norm(angular(twist)) * patch.bound;
      // Capped, so that a run that is blowing up can't search the whole terrain.
      const double reach = std::fmin(least_reach + 2 * step * speed, 0.25);
      for_each_touch(patch, reach, [&](int key, const Touch& touch) {
        const Contact& contact =
            solver_.contacts.emplace_back(make_contact(patch, touch, memories_[key]));
        sources_.push_back({&patch, key, touch.point});
        deepest_ = std::max(deepest_, -touch.gap);
        acts |= dot(contact.normal, twist) < contact.push.least_velocity;
      });
    }
    return acts;
  }

  Contact make_contact(const Patch& patch, const Touch& touch, const Memory& memory) const {
    const Surface& surface = patch.surface;
    const Vec3 n = touch.normal;
    const Vec3 across = normalized(cross(n, std::abs(n.x) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
    const Vec3 along = cross(across, n);
    const Vec6 normal = force_at(touch.point, n);
    // Scaling the axes by their coefficients makes the elliptic cone a round one.
    Contact contact{
        patch.dof,
        normal,
        {force_at(touch.point, along), force_at(touch.point, across),
         vec6({}, surface.torsional * n), vec6({}, surface.rolling * along),
         vec6({}, surface.rolling * across)},
        surface.sliding,
        {surface.softness.least_velocity(touch.gap, dot(normal, solver_.twists[patch.dof])),
         surface.softness.firmness(total_mass_)},
        {surface.friction_axes, 0, total_mass_ / contact_friction_give}};
    if (memory.generation == generation_ && surface.friction_axes > 0) {
      contact.friction.bound = surface.sliding * memory.impulse;
      contact.friction.anchor = memory.friction;
    }
    return contact;
  }

  bool detect_stops(const double* q) {
    solver_.stops.clear();
    stop_softnesses_.clear();
    bool acts = false;
    for (const Range& range : ranges)
      for (double direction : {1.0, -1.0}) {
        const double gap =
            direction > 0 ? q[range.slot] - range.lower : range.upper - q[range.slot];
        const double least = range.softness.least_velocity(gap, direction * v_[range.dof]);
        if (least < direction * free_[range.dof] - sharpest_kick) continue;
        solver_.stops.push_back({range.dof, direction, {least}});
        stop_softnesses_.push_back(&range.softness);
        overshoot_ = std::max(overshoot_, -gap);
        acts |= direction * free_[range.dof] < least;
      }
    return acts;
  }

  // Wrenches are in world axes, about each link's origin. Slip is a mean weighted by load.
  void write_report(const Convergence& convergence, double* report) {
    const double rate = 1 / step;
    double load = 0, loaded_slip = 0;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const Contact& contact = solver_.contacts[i];
      if (contact.impulse == 0) continue;
      const Patch& patch = *sources_[i].patch;
      const Vec6 impulse = contact.wrench;
      const Vec3 origin = patch.body.now() * patch.link_origin;
      const Vec6 about_link =
          vec6(linear(impulse), angular(impulse) - cross(origin, linear(impulse)));
      for (int k = 0; k < 6; ++k) report[figure_count + 6 * patch.link + k] += about_link[k] * rate;
      const Vec3 velocity = velocity_at(sources_[i].point, solver_.twists[contact.dof]);
      load += contact.impulse;
      loaded_slip += contact.impulse * norm(cross(linear(contact.normal), velocity));
    }
    report[iterations] = convergence.iterations;
    report[residual] = convergence.residual;
    report[penetration] = deepest_;
    report[slip] = load > 0 ? loaded_slip / load : 0;
    report[overshoot] = overshoot_;
  }

  Vector v_, free_, next_;
  std::vector<Vec6> free_twists_;
  Vector joint_anchors_;
  Solver solver_;
  const double total_mass_;
  const int most_;
  const double tolerance_;
  std::vector<Patch> patches_;
  std::vector<Source> sources_;                   // one for each of the solver's contacts
  std::vector<const Softness*> stop_softnesses_;  // and for each of its stops
  std::vector<Memory> memories_;
  long generation_ = 0;
  double deepest_ = 0, overshoot_ = 0;
};

}  // namespace torquelab
