// The points at which geoms touch, each with a push along its normal and Coulomb friction.
#pragma once

#include "constraints/constraint.hpp"
#include "constraints/spring_damper.hpp"
#include "geometry/detector.hpp"

namespace torquelab {

class Contacts : public Constraint {
 public:
  Contacts(const Trees& trees, const Detector& detector);

  // Each patch's `pair` is its number among `next.pairs`.
  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  void finish(const Problem& problem, State& next) override;

 private:
  const SpringDamper& spring_of(const NearPair& pair);
  void add_contacts(Problem& problem, const Patch& patch, const PairMemory& geoms);
  bool is_gripped(const Holds& holds, const Patch& patch) const;
  Vec3 across_grain(const std::optional<Grain>& grain, Vec3 normal) const;
  Vec3 belt_velocity(int geom, Vec3 point) const;
  bool can_part(const Patch& patch, const Contact& contact) const;
  void resume(Range<Contact> contacts, const PairMemory& last) const;
  void remember(Range<const Contact> contacts, PairMemory& pair, WarmStart& next) const;

  const Model& model_;
  const Trees& trees_;
  const Detector& detector_;
  const WarmStart* last_ = nullptr;
  Spatials twists_;                                   // at the start of the step
  std::vector<char> has_twists_;                      // by tree
  Vector energies_;                                   // by pair
  std::vector<std::optional<SpringDamper>> springs_;  // by the number of a pair's surface
  int springs_version_ = -1;
};

}  // namespace torquelab
