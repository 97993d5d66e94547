// Bounces that are too short to follow in steps.
//
// An impact passes from body to body, as along Newton's cradle. So it is resolved in rounds: those
// that are closing rebound by their restitution, all at once, which may close others for the next
// round (Smith and others, "Reflections on simultaneous impact", 2012). The rounds only find how
// fast each is to part. The step is then solved for those speeds, with its forces and friction.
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
    start_from_next(island);
    converge(island, impact_looseness);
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

// Raises the target of each law that rebounds.
void Solver::pass_on_impacts(Island& island) {
  struct Saved {
    Law* law;
    Law given;
    bool has_struck = false;
  };
  std::vector<Saved> laws;
  for (Row* row : island.rows) row->law.velocity = row->along(trees_.predicted);
  for (const Patch* patch : island.patches)
    for (Contact& contact : island.contacts_of(patch))
      contact.push.velocity =
          dot(contact.normal, trees_.predicted_twists.between(patch->first, patch->second));
  island.for_each_law([&](Law& law) { laws.push_back({&law, law}); });
  const Vector predicted = trees_.predicted, excess = trees_.excess;
  for (TreeState* each : island.trees) {
    std::copy_n(each->predicted, each->size(), each->next);
    std::fill_n(each->excess, each->size(), 0.0);
  }
  // A heavy body on a light one could go on for ever. What is left then is taken up with no bounce.
  const std::size_t most_rounds = 30 + 2 * island.trees.size();
  for (std::size_t round = 0; round < most_rounds; ++round) {
    bool is_any_struck = false;
    for (auto& [law, given, has_struck] : laws) {
      const bool is_struck = strikes(given, law->velocity);
      has_struck |= is_struck, is_any_struck |= is_struck;
      law->impulse = 0;
      if (given.is_one_sided()) law->target = std::min(given.target, 0.0);
      if (given.restitution > 0) law->upper = is_struck ? INFINITY : 0;
      if (is_struck) law->target = -given.restitution * law->velocity;
    }
    island.for_each_contact([](Contact& contact) { contact.friction.impulse = {}; });
    if (!is_any_struck) break;
    for (TreeState* each : island.trees) std::copy_n(each->next, each->size(), each->predicted);
    start_from_next(island);
    converge(island, impact_looseness);
  }
  for (auto& [law, given, has_struck] : laws) {
    law->upper = given.upper;
    law->target = has_struck ? std::max(given.target, law->velocity) : given.target;
  }
  std::copy(predicted.begin(), predicted.end(), trees_.predicted.begin());
  std::copy(excess.begin(), excess.end(), trees_.excess.begin());
}

}  // namespace torquelab
