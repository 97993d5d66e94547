#include "sensors/contact_report.hpp"

namespace torquelab {

void ContactReport::write(const Problem& problem, State& next) {
  if (problem.patches.empty()) return;
  double *figures = &next.row[model_.layout.report.start],
         *hits = &next.row[model_.layout.hits.start];
  hardest_hits_.assign(model_.links.size(), 0.0);
  Slip whole;
  slips_.assign(model_.layout.slips.size, {});
  const auto slip_of = [&](int robot) {
    return robot < 0 || slips_.empty() ? nullptr : &slips_[robot];
  };
  for (const Patch& patch : problem.patches) {
    const PairMemory& pair = next.warm.pairs[patch.pair];
    const Geom &first = model_.geoms[pair.first], &second = model_.geoms[pair.second];
    if (pair.contact_count == 0 || (first.link < 0 && second.link < 0)) continue;
    const Vec3 force = linear(patch.wrench);
    if (first.robot == second.robot) {
      note_hit(first, pair.second, norm(force), hits),
          note_hit(second, pair.first, norm(force), hits);
      continue;
    }
    for (auto [link, sign] : {std::pair(first.link, 1.0), {second.link, -1.0}}) {
      if (link < 0) continue;
      const Vec3 origin = trees_.origin_of(model_.links[link]);
      const Vec6 wrench = vec6(force, angular(patch.wrench) - cross(origin, force));
      for (int i = 0; i < 6; ++i)
        figures[figure_count + 6 * link + i] += sign * wrench[i] / model_.step;
    }
    const Vec6 twist = trees_.twists.between(patch.first, patch.second);
    for (const Contact& contact : problem.contacts_of(patch)) {
      const double slid = contact.push.impulse * contact.sliding_speed(twist);
      for (Slip* each : {&whole, slip_of(first.robot), slip_of(second.robot)})
        if (each) each->load += contact.push.impulse, each->sliding += slid;
    }
  }
  figures[slip] = whole.mean();
  for (std::size_t i = 0; i < slips_.size(); ++i)
    next.row[model_.layout.slips.start + i] = slips_[i].mean();
}

void ContactReport::note_hit(const Geom& geom, int by, double force, double* hits) {
  if (geom.link < 0 || force <= hardest_hits_[geom.link]) return;
  hardest_hits_[geom.link] = force;
  hits[geom.link] = by + 1;
}

}  // namespace torquelab
