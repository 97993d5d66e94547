// Pinocchio's kinematics and dynamics of one tree. articulation.cpp is the only file that includes
// it. It calls the library as compiled: compiling just our kinds of joint here gains at most 3%,
// and doubles the build. Each tree has a model of its own, as a workspace is cubic in the joints.
#pragma once

#include <memory>

#include "model/tree.hpp"

namespace torquelab {

// Each copy has its own workspace.
class Articulation {
 public:
  Articulation(const Tree& tree, Vec3 gravity);
  Articulation(const Articulation& other);
  ~Articulation();

  // Takes the inertias and the armatures again.
  void renew(const Tree& tree);
  // With it, the acceleration is that under damping at the end of the step.
  void set_damped_armature(const Vector& armature);

  // Each of these four also finds the poses and the columns.
  void place(const double* q);
  const double* accelerate(const double* q, const double* v, const double* force, bool is_damped);
  // The forces that an acceleration takes, with no armature. A repeat of the last call is free.
  const double* find_forces(const double* q, const double* v, const double* acceleration);
  // Their slopes with q, v and the acceleration, by columns. The last has only its upper triangle.
  std::array<const double*, 3> differentiate_forces(const double* q, const double* v,
                                                    const double* acceleration);

  const Pose& pose(int body) const { return poses_[body]; }
  const Vec6* columns() const { return columns_; }  // the twist that each degree of freedom gives
  // After `find_forces`: a body's twist, and its acceleration less gravity, in its own frame.
  std::pair<Vec6, Vec6> own_motion(int body) const;

 private:
  struct Workspace;

  template <class Data>
  void view(const Data& data);

  std::unique_ptr<Workspace> workspace_;
  const Pose* poses_ = nullptr;
  const Vec6* columns_ = nullptr;
};

const char* pinocchio_version();

}  // namespace torquelab
