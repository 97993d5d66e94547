// A robot, or an object that can move: rigid bodies on joints.
#pragma once

#include <memory>

#include "math/sparse_matrix.hpp"
#include "math/spatial.hpp"
#include "model/softness.hpp"

namespace torquelab {

class Articulation;

enum class Integrator { semi_implicit_euler, explicit_euler, rk4 };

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

struct Dof {
  double armature, damping, dry_friction, stiffness, rest;
  // It moves `scale` times as fast as the tree's independent velocity numbered `leader`.
  int leader;
  double scale;
};

struct JointLimit {
  int dof;
  double lower, upper;
  Softness softness;
};

// A frame on a body.
struct Anchor {
  int tree, body;  // both -1 if it never moves
  int link;        // among all of the robots' links, or -1
  Pose placement;
};

// A force at a point of a body, and a torque, both in world axes.
struct Push {
  int tree, body;
  int link;  // as in an Anchor
  Vec3 point, force, torque;
};

// A link in a fluid, as the box that has its mass and inertia.
struct DragBox {
  int body, link;
  Pose placement;  // at the centre of mass, along the principal axes
  Vec3 sides;
};

// What a tree is made from.
struct TreeParts {
  std::vector<Body> bodies;
  std::vector<Dof> dofs;
  std::vector<JointLimit> limits;
  std::vector<Push> pushes;  // that always act, as where a link's weight is compensated
  std::vector<DragBox> drag_boxes;
  // A robot may have drives and sensors. It never sleeps, and a state keeps its last velocity.
  bool is_robot = false;
  // A motor on a tendon has a place for its position and velocity after the tree's own.
  int linked_motor_count = 0;
};

struct Tree : TreeParts {
  Tree(TreeParts parts, Vec3 gravity, double step, Integrator integrator);

  // Call when the dofs have changed.
  void sum_up_dofs(double step);

  int size() const { return dofs.size(); }
  bool floats() const { return !bodies.empty() && bodies[0].joint == Body::translation; }
  bool has_followers() const { return independent_count < size(); }

  std::vector<int> parents;    // by dof
  std::vector<int> slots;      // by dof, in q; a ball's three start at its quaternion's x
  std::vector<int> last_dofs;  // by body
  std::vector<int> first_ball_dofs;
  std::vector<std::pair<int, int>> followers;  // each with the dof that it follows
  Vector damped_armature;
  Sparsity sparsity;
  std::shared_ptr<const Articulation> articulation;  // to be copied; a lone object needs none
  int nq = 0, independent_count = 0;
  int number = 0, first_q = 0, first_v = 0;  // among those of all trees
  bool has_springs = false;
  bool is_lone;  // one free body, with nothing in its joint
};

}  // namespace torquelab
