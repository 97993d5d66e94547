#include "constraints/adhesion.hpp"

namespace torquelab {
namespace {

constexpr double sealed = 1e-4;  // m; across a wider gap it lets go

}  // namespace

void Adhesion::add_pushes(const State& state, std::vector<Push>& pushes) {
  holds_ = &state.holds;
  pushes.insert(pushes.end(), state.warm.suction.begin(), state.warm.suction.end());
}

void Adhesion::finish(const Problem&, State& next) {
  const std::vector<Geom>& geoms = trees_.model.geoms;
  std::vector<Push>& pushes = next.warm.suction;
  pushes.clear();
  for (const auto& [link, force] : holds_->suctions) {
    const std::size_t start = pushes.size();
    int count = 0;
    for (std::size_t i = 0; i < next.warm.pairs.size(); ++i) {
      const Geom &first = geoms[next.warm.pairs[i].first],
                 &second = geoms[next.warm.pairs[i].second];
      if (first.frame != link && second.frame != link) continue;
      for (const ContactPoint& each : detector_.points_of(detector_.pairs[i])) {
        if (each.gap > sealed) continue;
        add_pull(first, each.point, -each.normal, pushes);
        add_pull(second, each.point, each.normal, pushes);
        ++count;
      }
    }
    for (std::size_t i = start; i < pushes.size(); ++i)
      pushes[i].force = force / count * pushes[i].force;
  }
}

void Adhesion::add_pull(const Geom& geom, Vec3 point, Vec3 force, std::vector<Push>& pushes) const {
  if (geom.tree < 0) return;
  const Vec3 own = trees_[geom.tree].pose(geom.body).seeing(point);
  pushes.push_back({geom.tree, geom.body, geom.frame, own, force, {}});
}

}  // namespace torquelab
