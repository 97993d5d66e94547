// One tree within a step: its poses, its mass matrix, and its motion with no constraints.
//
// With h the step, and M the mass matrix with h times the damping added, the velocity v' at the end
// of the step takes the impulse
//
//     M (v' - predicted) + excess
//
// from the constraints. `predict` chooses any such pair, so no other code knows which.
#pragma once

#include <functional>

#include "dynamics/articulation.hpp"
#include "dynamics/assembly.hpp"
#include "model/model.hpp"

namespace torquelab {

// Twists or wrenches by dof. That of -1, for what never moves, is there too.
class Spatials {
 public:
  explicit Spatials(int count) : values_(count + 1) {}

  Vec6& operator[](int dof) { return values_[dof + 1]; }
  const Vec6& operator[](int dof) const { return values_[dof + 1]; }
  Vec6 between(int first, int second) const {
    Vec6 relative = (*this)[first];
    add_scaled(relative, -1, (*this)[second]);
    return relative;
  }

 private:
  std::vector<Vec6> values_;
};

// Each has a value for every dof of every tree.
struct DofValues {
  explicit DofValues(int count)
      : v(count),
        predicted(v),
        excess(v),
        next(v),
        efforts(v),
        applied(v),
        added_damping(v),
        added_friction(v),
        predicted_twists(count),
        twists(count) {}

  Vector v, predicted, excess, next;
  Vector efforts;                        // of motors and tendons, which are held over the step
  Vector applied;                        // the efforts, the pushes and the drag
  Vector added_damping, added_friction;  // of drives
  Spatials predicted_twists, twists;     // the second are of `next`
};

// A lone free body is worked out here, with the velocity of its centre of mass in place of its
// origin's, and so keeps its energy. Every other tree goes through Pinocchio.
class TreeState {
 public:
  // Takes a stage's q, v and free acceleration, and returns the true acceleration.
  using Constrain = std::function<const double*(const double*, const double*, const double*)>;

  TreeState(const Model& model, const Tree& tree, DofValues& values);
  TreeState(const TreeState&) = delete;

  int size() const { return tree.size(); }
  const Pose& pose(int body) const { return tree.is_lone ? free_pose_ : articulation_->pose(body); }
  Vec6 wrench_of(const Push& push) const {
    return wrench_at(pose(push.body) * push.point, push.force, push.torque);
  }

  // Finds the poses and the columns alone, at the tree's own q.
  void place(const double* q);
  // Sets `v` from a state's row: as much of `predict` as `finish` needs.
  void begin(const double* row, const std::vector<Push>& pushes);
  // Places the tree, and sets `predicted` and `excess`. `is_loaded` says that constraints will act.
  void predict(const double* row, const std::vector<Push>& pushes, bool is_loaded);
  // Whether `predicted` is the answer if no constraint acts.
  bool is_free() const { return is_free_; }
  // Where a solve should start: a robot's last acceleration most often goes on.
  void guess(double* velocity) const;

  // Places the tree as a step has left it. Returns the forces that the step's acceleration took.
  const double* follow(const double* row);
  // After `follow`: a body's twist, and its acceleration less gravity, in its own frame.
  std::pair<Vec6, Vec6> own_motion(int body) const { return articulation_->own_motion(body); }

  // After `begin`. Those of Articulation::differentiate_forces, on the way to `next`.
  std::array<const double*, 3> differentiate_forces();
  // After `begin`, and `place` if anything pushes it. Adds the impulses on the way to `next`, of all
  // but the constraints, gravity and the bodies' inertia. A lone body adds its free momentum.
  void add_impulses(double* impulses);
  const Vector& damped_armature() const { return damped_armature_; }

  // Call when the tree's parameters have changed.
  void renew();
  // Call when `added_damping` has changed.
  void renew_damping();
  // Adds the efforts of gravity compensation at q.
  void add_lift(const double* q, double* efforts);

  // With the implicit damping, at the start of the step.
  void find_mass();
  // Where it was last placed.
  void find_undamped_mass() { find_mass(false); }
  // Readies `divide_by_mass`, which turns an impulse into a change of velocity, in place.
  void factor_mass();
  void divide_by_mass(double* impulse);

  // `velocities` has those of all trees.
  void find_twists(const Vector& velocities, Spatials& twists) const {
    find_twists(velocities.data() + tree.first_v, &twists[tree.first_v - 1] + 1);
  }

  // Ends a semi-implicit step at `velocity`, having moved by `drift`.
  void finish(const double* drift, const double* velocity, double* next_q, double* next_v) const;
  // Ends a step in which no constraint acts, by the model's integrator.
  void finish_unconstrained(double* next_q, double* next_v);
  void runge_kutta(double* next_q, double* next_v, const Constrain& constrain);
  void move(const double* from, double time, const double* rate, double* to) const;

  const Tree& tree;
  double *const v, *const predicted, *const excess, *const next, *const applied;  // its own
  Vector mass;                                 // the entries of tree.sparsity
  const Vec6* columns = free_columns_.data();  // the twist that each dof gives
  bool is_pulled = false;                      // by a tendon's spring or motor, or by a thruster
  bool has_added_damping = false;

 private:
  void predict_free_body();
  void find_twists(const double* velocity, Vec6* twists) const;
  void add_wrench(double* forces, int body, const Vec6& wrench) const;
  void apply(const double* velocity);
  const double* accelerate(const double* q, const double* velocity, bool is_damped);
  void find_force(const double* q, const double* velocity);
  void find_mass(bool is_damped);
  bool is_damping_stiff();

  const Model& model_;
  const double *const efforts_, *const added_damping_;
  std::optional<Articulation> articulation_;
  std::optional<Assembly> mimics_;
  Pose free_pose_;
  std::array<Vec6, 6> free_columns_;
  Vector damped_armature_, force_, acceleration_, factors_;
  std::vector<Vec6> dragged_;     // twists, by dof
  std::vector<Inertia> carried_;  // by each degree of freedom, in world axes
  const double *q_ = nullptr, *previous_v_ = nullptr;
  const std::vector<Push>* pushes_ = nullptr;
  bool has_mass_ = false, is_free_ = true;
};

}  // namespace torquelab
