// Pinocchio's kinematics and dynamics of one tree. articulation.cpp is the only file that includes
// it.
#pragma once

#include <memory>

#include "spatial.hpp"

namespace torquelab {

// A joint, with the rigid body that it moves.
struct Body {
  // A floating base is a translation and then a ball, so its linear velocity is in world axes.
  enum Joint { revolute, prismatic, ball, translation };

  int dof_count() const { return joint == ball || joint == translation ? 3 : 1; }

  int parent;  // -1 for the world
  Joint joint;
  Vec3 axis;
  Pose placement;  // of the joint, on the parent
  Inertia inertia;
};

// Each copy has its own workspace.
class Articulation {
 public:
  // With `damped_armature`, the acceleration is that under damping at the end of the step.
  Articulation(const std::vector<Body>& bodies, Vec3 gravity, const Vector& armature,
               const Vector& damped_armature);
  Articulation(const Articulation& other);
  ~Articulation();

  void set_damped_armature(const Vector& armature);

  // Both also find the poses and the columns.
  void place(const double* q);
  const double* accelerate(const double* q, const double* v, const double* force, bool is_damped);

  Pose pose(int body) const;
  Inertia inertia(int body) const;  // in the world, as `accelerate` has left it
  const Vec6* columns() const;      // the twist that each degree of freedom gives

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

const char* pinocchio_version();

}  // namespace torquelab
