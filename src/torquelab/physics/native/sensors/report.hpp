// What a step tells of its solve and of the robot's contacts: the end of a state's row.
#pragma once

#include "dynamics/tie.hpp"

namespace torquelab {

class Report {
 public:
  explicit Report(const Model& model) : model_(model) {}

  void start(double* row) {
    figures_ = row + model_.layout.report.start;
    std::fill(figures_, row + model_.layout.width, 0.0);
    hardest_hits_.assign(model_.links.size(), 0.0);
    load_ = 0;
  }

  // Keeps the greatest.
  void note(Figure figure, double value) { figures_[figure] = std::max(figures_[figure], value); }

  // What the world exerts on a link of the robot is a wrench, in world axes and about the link's
  // origin. What another link exerts is a hit. Slip is a mean that is weighted by load.
  void add(const Island& island, const Manifold& manifold, const PairMemory& pair) {
    const Geom &first = model_.geoms[pair.first], &second = model_.geoms[pair.second];
    if (pair.contact_count == 0 || (first.link < 0 && second.link < 0)) return;
    const bool is_first = first.link >= 0;
    const int link = is_first ? first.link : second.link;
    const Vec3 force = linear(manifold.wrench);
    if (first.is_robot && second.is_robot) {
      for (auto [hit, by] : {std::pair<const Geom&, int>(first, pair.second), {second, pair.first}})
        if (hit.link >= 0 && norm(force) > hardest_hits_[hit.link]) {
          hardest_hits_[hit.link] = norm(force);
          figures_[model_.layout.hits.start - model_.layout.report.start + hit.link] = by + 1;
        }
      return;
    }
    const Vec3 origin =
        (is_first ? manifold.first : manifold.second).member->pose(model_.links[link].body) *
        model_.links[link].placement.position;
    const Vec6 wrench = vec6(force, angular(manifold.wrench) - cross(origin, force));
    for (int i = 0; i < 6; ++i)
      figures_[figure_count + 6 * link + i] += (is_first ? 1 : -1) * wrench[i] / model_.step;
    const Vec6 twist = manifold.relative(&TreeState::twists);
    for (int i = manifold.first_contact; i < manifold.end_contact; ++i) {
      const Contact& contact = island.contacts[i];
      load_ += contact.push.impulse;
      figures_[slip] += contact.push.impulse *
                        norm(cross(linear(contact.normal), velocity_at(contact.point, twist)));
    }
  }

  void finish() { figures_[slip] = load_ > 0 ? figures_[slip] / load_ : 0; }

 private:
  const Model& model_;
  double* figures_ = nullptr;
  Vector hardest_hits_;  // by link
  double load_ = 0;
};

}  // namespace torquelab
