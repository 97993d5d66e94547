// Force-torque sensors. What lies beyond one exerts on it all that it is given, less what its
// motion takes.
#pragma once

#include "dynamics/linkages.hpp"
#include "model/state.hpp"
#include "solver/problem.hpp"

namespace torquelab {

class ForceSensors {
 public:
  ForceSensors(const Trees& trees, const Linkages& linkages)
      : model_(trees.model), trees_(trees), linkages_(linkages) {}

  // The trees are still placed at the start of the step, and have their `next` velocity.
  void write(const Problem& problem, const std::vector<Push>& pushes, State& next);

 private:
  void add_load(int link, double scale, const Vec6& wrench);
  void find_motion(const TreeState& tree);
  Vec6 force_on(const Inertia& inertia, int body) const;

  const Model& model_;
  const Trees& trees_;
  const Linkages& linkages_;
  std::vector<Vec6> loads_;  // by sensor, on all beyond it
  const TreeState* moving_ = nullptr;
  std::vector<Vec6> twists_, accelerations_, forces_;  // by its bodies
};

}  // namespace torquelab
