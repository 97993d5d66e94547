// The one interface of all constraints. Each kind is one file, and one entry in step.cpp.
#pragma once

#include "model/state.hpp"
#include "solver/problem.hpp"

namespace torquelab {

// All that a model has of one kind. It holds only workspace: its past is in the State.
class Constraint {
 public:
  virtual ~Constraint() = default;

  // Adds the forces that it knows before the step.
  virtual void add_pushes(const State&, std::vector<Push>&) {}
  // Before the trees are placed for the step, so that it may place them elsewhere.
  virtual void look_ahead(const State&) {}
  // Adds its rows or patches, for the trees that are awake in the next state.
  virtual void add_to(Problem&, const State&, const WarmStart&) {}
  // After a solve. Returns whether that reached something which it had left out, and now will add.
  virtual bool widen() { return false; }
  // After the last solve.
  virtual void finish(const Problem&, State& /*next*/) {}
  // Adds what its rows did to links, for the force sensors.
  virtual void add_reactions(const Problem&, std::vector<Push>&) {}
};

// Hands out the places in which rows keep their impulses from step to step.
class Slots {
 public:
  // Returns the first.
  int take(int count) { return (count_ += count) - count; }
  int count() const { return count_; }

 private:
  int count_ = 0;
};

inline RowMemory recall(const State& state, int slot) {
  return state.warm.rows.empty() ? RowMemory{} : state.warm.rows[slot];
}

}  // namespace torquelab
