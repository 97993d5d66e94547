// Bounces that are too short to follow in steps.
//
// An impact passes from body to body, as along Newton's cradle. So it is resolved in rounds: those
// that are closing rebound, all at once, which may close others for the next round (Smith and
// others, "Reflections on simultaneous impact", 2012). A rebound follows Poisson's law: the bodies
// are stopped, and then pushed apart by the restitution times the impulse that stopped them. Unlike
// a law between speeds, that gains no energy under friction (Glocker, 2013).
#include "solver/solver.hpp"

namespace torquelab {
namespace {

// No later step takes back an error in a bounce, so it is solved more closely than a contact.
constexpr double impact_looseness = 0.3;

}  // namespace

void Solver::bounce() {
  for (Island& island : islands) {
    if (!island.is_solved || !is_struck(island)) continue;
    if (!has_bounced_) drift_ = trees_.next;
    has_bounced_ = true;
    pass_on_impacts(island);
  }
}

// It arrives within the step, and faster than a few steps of falling would make it.
bool Solver::strikes(const Law& law, double velocity) const {
  const Model& model = trees_.model;
  return law.restitution > 0 && velocity < law.target &&
         -velocity > 1e-3 + 4 * norm(model.gravity) * model.step;
}

bool Solver::is_struck(const Island& island) const {
  bool found = false;
  island.for_each_law(
      [&](const Law& law) { found |= strikes(law, law.before) && law.impulse > 0; });
  return found;
}

// Solves the rounds, and then the step with its lasting forces. Each impulse ends as their sum.
void Solver::pass_on_impacts(Island& island) {
  struct Saved {
    Law* law;
    Law given;
    double impulse = 0;
  };
  std::vector<Saved> laws;
  std::vector<Cone<5>::Values> frictions;
  for (Row* row : island.rows) row->law.velocity = row->along(trees_.predicted);
  for (const Patch* patch : island.patches)
    for (Contact& contact : island.contacts_of(patch)) {
      const Vec6 twist = trees_.predicted_twists.between(patch->first, patch->second);
      contact.push.velocity = dot(contact.normal, twist);
      frictions.emplace_back();
    }
  island.for_each_law([&](Law& law) { laws.push_back({&law, law}); });
  const Vector predicted = trees_.predicted, excess = trees_.excess;
  for (TreeState* each : island.trees) {
    std::copy_n(each->predicted, each->size(), each->next);
    std::fill_n(each->excess, each->size(), 0.0);
  }
  const auto go_on = [&] {
    for (TreeState* each : island.trees) std::copy_n(each->next, each->size(), each->predicted);
    for (Saved& each : laws) each.law->impulse = each.law->lower > 0 ? each.law->lower : 0;
    island.for_each_contact([](Contact& contact) { contact.friction.impulse = {}; });
    start_from_next(island);
    converge(island, impact_looseness);
    for (Saved& each : laws) each.impulse += each.law->impulse;
    auto sum = frictions.begin();
    island.for_each_contact([&](const Contact& contact) {
      for (int axis = 0; axis < contact.friction.axes; ++axis)
        (*sum)[axis] += contact.friction.impulse[axis];
      ++sum;
    });
  };

  // A heavy body on a light one could go on for ever. What is left then is taken up with no bounce.
  const std::size_t most_rounds = 30 + 2 * island.trees.size();
  for (std::size_t round = 0; round < most_rounds; ++round) {
    bool is_any_struck = false;
    for (auto& [law, given, _] : laws) {
      const bool is_struck = strikes(given, law->velocity);
      is_any_struck |= is_struck;
      // What yields or has a bound passes on no impact.
      const bool is_rigid = !given.yields && given.upper == INFINITY;
      const bool acts = given.restitution > 0 ? is_struck : is_rigid;
      law->lower = acts ? given.lower : 0, law->upper = acts ? INFINITY : 0;
      if (given.is_one_sided()) law->target = is_struck ? 0 : std::min(given.target, 0.0);
    }
    if (!is_any_struck) break;
    go_on();
    for (auto& [law, given, _] : laws)
      if (given.restitution > 0) law->lower = given.restitution * law->impulse;
    go_on();
  }
  for (auto& [law, given, _] : laws)
    law->lower = given.lower, law->upper = given.upper, law->target = given.target;
  std::copy(excess.begin(), excess.end(), trees_.excess.begin());
  go_on();

  std::copy(predicted.begin(), predicted.end(), trees_.predicted.begin());
  for (Saved& each : laws) each.law->impulse = each.impulse;
  auto sum = frictions.begin();
  for (Patch* patch : island.patches) {
    patch->wrench = {};
    for (Contact& contact : island.contacts_of(patch)) {
      contact.friction.impulse = *sum++;
      contact.friction.bound = contact.friction_coefficient * contact.push.impulse;
      contact.add_impulse(patch->wrench);
    }
  }
}

}  // namespace torquelab
