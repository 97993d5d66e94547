// What a step tells of the robots' contacts, in the next state's row.
#pragma once

#include "dynamics/trees.hpp"
#include "model/state.hpp"
#include "solver/problem.hpp"

namespace torquelab {

class ContactReport {
 public:
  explicit ContactReport(const Trees& trees) : model_(trees.model), trees_(trees) {}

  // What the world exerts on a link of a robot is a wrench, in world axes and about the link's
  // origin. What another of its links exerts is a hit. Slip is a mean that is weighted by load.
  void write(const Problem& problem, State& next);

 private:
  struct Slip {
    double load = 0, sliding = 0;

    double mean() const { return load > 0 ? sliding / load : 0; }
  };

  void note_hit(const Geom& geom, int by, double force, double* hits);

  const Model& model_;
  const Trees& trees_;
  Vector hardest_hits_;
  std::vector<Slip> slips_;  // by robot, if there are several
  // by link
};

}  // namespace torquelab
