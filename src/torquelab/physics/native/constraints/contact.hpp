// The points at which geoms touch, each with a push along its normal and Coulomb friction.
#pragma once

#include "constraints/constraint.hpp"
#include "constraints/spring_damper.hpp"
#include "geometry/detector.hpp"

namespace torquelab {

// All that makes the contacts of one pair of geoms from their points.
struct ContactModel {
  // Sets its axes and its law, with no impulses.
  void fill(Contact& contact, const ContactPoint& found) const;
  Law push(double gap, double velocity) const;

  const Geom *first, *second;
  const Surface* surface;
  const SpringDamper* spring;
  const Grain* grain;  // or null
  Pose first_pose, second_pose;
  Vec3 grain_axis;
  Vec6 twist;  // of the first against the second, at the start of the step
  double most_depth;
};

// By which the compliance of each of a soft patch's points is multiplied.
double crowding_of(Range<const ContactPoint> points);

class Contacts : public Constraint {
 public:
  Contacts(const Trees& trees, const Detector& detector);

  // Each patch's `pair` is its number among `next.pairs`.
  void add_to(Problem& problem, const State& state, const WarmStart& next) override;
  void finish(const Problem& problem, State& next) override;
  // After `add_to`.
  ContactModel model_of(const Patch& patch, const PairMemory& geoms);

 private:
  const SpringDamper& spring_of(const NearPair& pair);
  void add_contacts(Problem& problem, const Patch& patch, const PairMemory& geoms);
  bool is_gripped(const Holds& holds, const Patch& patch) const;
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
