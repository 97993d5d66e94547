// Links that pull on what they touch, as a suction cup does.
//
// A link's force is shared evenly among its contacts, along their normals. It acts in the step
// after the one that found them, so it needs no rows: the contacts push back, and gain friction by
// that.
#pragma once

#include "constraints/constraint.hpp"
#include "geometry/detector.hpp"

namespace torquelab {

class Adhesion : public Constraint {
 public:
  Adhesion(const Trees& trees, const Detector& detector) : trees_(trees), detector_(detector) {}

  void add_pushes(const State& state, std::vector<Push>& pushes) override;
  void finish(const Problem&, State& next) override;

 private:
  void add_pull(const Geom& geom, Vec3 point, Vec3 force, std::vector<Push>& pushes) const;

  const Trees& trees_;
  const Detector& detector_;
  const Holds* holds_ = nullptr;
};

}  // namespace torquelab
