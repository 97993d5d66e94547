// The mass matrix, from the poses and the Jacobian that Pinocchio's ABA has just left behind.
// Pinocchio's own CRBA would work those out again, which takes longer than all of this.
#pragma once

#include <algorithm>

#include "spatial.hpp"
#include "tree_matrix.hpp"

namespace torquelab {

struct Inertia {
  double mass = 0;
  Vec3 centre;
  Mat3 about_centre;

  // Takes `other` on, as one rigid body.
  void absorb(const Inertia& other) {
    const double share = other.mass > 0 ? other.mass / (mass + other.mass) : 0;
    const Vec3 d = other.centre - centre, moment = mass * share * d;
    const double polar = dot(moment, d);
    about_centre.x = about_centre.x + other.about_centre.x + Vec3{polar, 0, 0} - d.x * moment;
    about_centre.y = about_centre.y + other.about_centre.y + Vec3{0, polar, 0} - d.y * moment;
    about_centre.z = about_centre.z + other.about_centre.z + Vec3{0, 0, polar} - d.z * moment;
    centre = centre + share * d;
    mass += other.mass;
  }

  Vec6 momentum(const Vec6& twist) const {
    const Vec3 linear = mass * velocity_at(centre, twist);
    return vec6(linear, about_centre * angular(twist) + cross(centre, linear));
  }
};

// A body's pose, in Pinocchio's own memory.
struct LivePose {
  const double* rotation;
  const double* position;

  Pose now() const { return {mat3(rotation), vec3(position)}; }
};

struct Body {
  int dof;  // the last one that moves it
  LivePose pose;
  Inertia inertia;  // in its own frame

  Inertia in_world() const {
    const Pose frame = pose.now();
    const Mat3 &r = frame.rotation, turned = r * inertia.about_centre;
    return {inertia.mass, frame * inertia.centre, turned * r.transposed()};
  }
};

class Bodies {
 public:
  Bodies(const Vec6* columns, Vector armature)
      : columns_(columns), armature_(std::move(armature)), carried_(armature_.size()) {}

  void add(const Body& body) { bodies_.push_back(body); }

  void find_mass_matrix(TreeMatrix& mass) {
    std::fill(carried_.begin(), carried_.end(), Inertia{});
    for (const Body& body : bodies_) carried_[body.dof] = body.in_world();
    for (int dof = mass.size() - 1; dof >= 0; --dof) {
      const Vec6 momentum = carried_[dof].momentum(columns_[dof]);
      const int depth = mass.depth(dof);
      const int* chain = mass.chain(dof);
      double* row = mass.row(dof);
      for (int level = 0; level <= depth; ++level)
        row[level] = dot(columns_[chain[level]], momentum);
      row[depth] += armature_[dof];
      if (depth > 0) carried_[chain[depth - 1]].absorb(carried_[dof]);
    }
  }

 private:
  const Vec6* const columns_;  // the joint Jacobian, in Pinocchio's own memory
  const Vector armature_;
  std::vector<Body> bodies_;
  std::vector<Inertia> carried_;  // by each degree of freedom, in world axes
};

}  // namespace torquelab
