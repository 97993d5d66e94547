// Runge-Kutta steps of a tree whose only constraints are its own rigid loops.
//
// Each stage has the nearest acceleration that the loops allow (Gauss's principle). The step's end
// is then moved onto them, by no more than the method's own error.
#pragma once

#include "constraints/equality.hpp"
#include "solver/solver.hpp"

namespace torquelab {

class ClosedChain {
 public:
  ClosedChain(Trees& trees, const Equalities& equalities, Solver& solver);

  // Whether the island is one tree, on which nothing acted but its rigid loops.
  static bool suits(const Island& island);
  void step(TreeState& tree, double* next_q, double* next_v);

 private:
  void measure(TreeState& tree, const double* q);
  const double* project(TreeState& tree);

  Trees& trees_;
  const Equalities& equalities_;
  Solver& solver_;
  std::vector<LinkageState*> loops_;
  std::vector<const Coordinate*> coordinates_;  // one for each row
  Problem problem_;
  Island island_{&problem_};
  Vector q_, v_;
};

}  // namespace torquelab
