// All of a model's linkages within a step, and the forces along them that precede the solve.
#pragma once

#include "dynamics/linkage_state.hpp"

namespace torquelab {

// Some linkages, with the trees that they depend on.
struct LinkageGroup {
  void add(LinkageState& linkage, const Trees& all_trees);
  // At the q of a state's row, if the linkages need any pose.
  void place(const double* q) const;

  std::vector<LinkageState*> linkages;
  std::vector<TreeState*> trees;
  bool has_anchors = false;
};

class Linkages {
 public:
  explicit Linkages(Trees& trees);

  // Before the trees predict. Adds the springs' forces to the motors', and both to the efforts.
  void pull(const double* row);
  // After they have. Measures the rest.
  void measure(const double* row);
  // Sets the position and velocity of each motor's tendon in `row`, from its q and `velocities`.
  void write_lengths(double* row, const Vector& velocities);
  bool has_lengths() const { return has_lengths_; }

  std::vector<LinkageState> all;

 private:
  void measure_forcing(const double* row);

  Trees& trees_;
  LinkageGroup forcing_;
  std::vector<char> is_forcing_;  // by linkage
  bool has_lengths_ = false;
};

}  // namespace torquelab
