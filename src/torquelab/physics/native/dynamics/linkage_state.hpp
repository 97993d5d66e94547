// A Linkage at one state: its coordinates, and their Jacobian.
#pragma once

#include "dynamics/trees.hpp"

namespace torquelab {

// One row of a Jacobian, with what acts along it.
struct Coordinate {
  struct Load {
    int link;
    Vec6 wrench;  // per unit of force along the coordinate
  };

  double value = 0;
  Vector slopes;            // by the linkage's columns
  std::vector<Load> loads;  // on the robots, for their force sensors
  double force = 0;         // of a spring or a motor, which is known before the solve
  double impulse = 0;       // of its constraints
  // Of its motor, whose effort falls as the rate rises above `damped_from`.
  double added_damping = 0, damped_from = 0, added_friction = 0;
};

class LinkageState {
 public:
  LinkageState(const Linkage& linkage, const Trees& trees);

  // Sets each coordinate's value and slopes. The trees must be placed at `q`, a state's row.
  void measure(const double* q);
  void measure_values(const double* q);
  bool is_measured_at(const double* q) const;
  // For a state at which it exerts nothing.
  void drop_loads();

  double rate(const Coordinate& coordinate, const Vector& velocities) const {
    double sum = 0;
    for (std::size_t i = 0; i < columns.size(); ++i)
      sum += coordinate.slopes[i] * velocities[columns[i]];
    return sum;
  }
  void spread(const Coordinate& coordinate, double force, Vector& forces) const {
    for (std::size_t i = 0; i < columns.size(); ++i)
      forces[columns[i]] += force * coordinate.slopes[i];
  }
  bool has_anchors() const { return anchor_count_ > 0; }

  const Linkage& linkage;
  std::vector<int> columns;  // each degree of freedom that changes a coordinate, rising
  std::vector<Coordinate> coordinates;

 private:
  void depend_on(int dof);
  void list(int tree, int dof);
  void list(const Anchor& anchor);
  void list(const Loop& loop);
  void list(const Route& route);
  void list(const Gearing& gearing);
  void list(const Swing& swing);
  void list(const Thruster& thruster);
  const double* position(int tree, int dof) const;
  void add(Coordinate& coordinate, int dof, double slope) const;
  void add(Coordinate& coordinate, const Anchor& first, const Anchor& second, Vec6 wrench) const;
  void measure(const Loop& loop);
  void measure(const Route& route);
  void measure(const Gearing& gearing);
  void measure(const Swing& swing);
  void measure(const Thruster& thruster);
  double length(const Route& route, double weight);

  const Model& model_;
  const Trees& trees_;
  std::map<int, int> carried_counts_;  // how many anchors each dof moves
  int anchor_count_ = 0;
  std::vector<int> column_of_;  // by dof, or -1
  std::vector<int> slots_;      // of q, on which it depends
  Vector measured_q_;           // at those
  const double* q_ = nullptr;
  bool wants_slopes_ = true;
};

}  // namespace torquelab
