// What never changes during a run. Steppers on any threads can share a Model.
#pragma once

#include "model/drive.hpp"
#include "model/layout.hpp"
#include "model/linkage.hpp"
#include "model/surfaces.hpp"

namespace torquelab {

struct Shape;

// Friction that differs by direction, as on a wheel with rollers.
struct Grain {
  Anchor frame;          // whose x axis is the direction
  double along, across;  // the coefficients
};

// A shape on a body.
struct Geom {
  std::shared_ptr<const Shape> shape;
  int tree, body;  // both -1 if it never moves
  Pose placement;
  double margin;             // m; the most by which any Surface inflates it
  int robot;                 // the tree of the robot that it is part of, or -1
  int link;                  // among the robots' links that move and can touch, or -1
  int frame;                 // among all of the robots' links, or -1
  std::optional<Vec6> belt;  // the twist of its surface, in its own frame
  std::optional<Grain> grain;
};

struct ForceSensor {
  int tree;
  Anchor anchor;
  std::vector<char> is_beyond;  // by link
  Inertia own_inertia;          // of the links beyond it that are on its own body
  std::vector<int> bodies;      // that are beyond it as a whole
};

struct TouchSensor {
  std::vector<int> geoms;  // rising
  Anchor anchor;
  std::shared_ptr<const Shape> zone;  // at the anchor; with none, it feels all of the geoms
};

struct InertialUnit {
  Anchor gyro, accelerometer;
};

struct Fluid {
  double density = 0, viscosity = 0;  // kg/m³, Pa·s
  Vec3 wind;
};

// What a model is made from, besides its trees.
struct ModelParts {
  double step = 1e-3;  // s
  Vec3 gravity;
  Fluid fluid;
  Integrator integrator = Integrator::semi_implicit_euler;
  bool has_implicit_servos = false;
  int most_iterations = 0;
  double tolerance = 0;  // m/s or rad/s
  std::vector<Geom> geoms;
  Surfaces surfaces;
  std::vector<Motor> motors;
  std::vector<Actuator> actuators;
  std::vector<SharedBound> shared_bounds;
  std::vector<Linkage> linkages;
  std::vector<Anchor> links;  // of the robots, that move and can touch
  std::vector<ForceSensor> force_sensors;
  std::vector<TouchSensor> touch_sensors;
  std::vector<InertialUnit> imus;
};

struct Model : ModelParts {
  // The robots come before the objects.
  Model(ModelParts parts, std::vector<TreeParts> tree_parts);

  // The last degree of freedom that moves a body, among those of all trees, or -1 if none does.
  int last_dof(int tree, int body) const {
    return tree < 0 ? -1 : trees[tree]->first_v + trees[tree]->last_dofs[body];
  }

  std::vector<std::shared_ptr<Tree>> trees;
  Layout layout;
  int nq = 0, nv = 0;
  std::vector<int> tree_of, parent_of;  // by dof; a root's parent is -1
};

// Visits the dofs that move one body against another, with their signs: a Jacobian's columns. Each
// body is given as its last dof.
template <class Visit>
void for_each_dof_between(const Model& model, int first, int second, Visit visit) {
  while (first != second) {
    int& later = first > second ? first : second;
    visit(later, first > second ? 1.0 : -1.0);
    later = model.parent_of[later];
  }
}

}  // namespace torquelab
