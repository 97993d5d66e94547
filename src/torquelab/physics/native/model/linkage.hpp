// What ties degrees of freedom together outside the trees: loops, tendons and the like. Each gives
// one or more coordinates, which are functions of q, and says what acts along them.
#pragma once

#include <variant>

#include "model/tree.hpp"

namespace torquelab {

// Where the second frame is in the first: three distances, and then up to three angles.
struct Loop {
  Anchor first, second;
  int size;  // 3 for a ball, 5 for a hinge about z, 6 for a weld
};

// A tendon's length: a sum over joints, and a path through space.
struct Route {
  struct Joint {
    int tree, dof;
    double coefficient;
  };
  struct Waypoint {
    enum Kind { site, sphere, cylinder, pulley };

    Kind kind;
    Anchor anchor;
    double size;                 // a radius, or what a pulley divides the next branch's length by
    std::optional<Anchor> side;  // on which it passes a sphere or a cylinder
  };

  double offset;
  std::vector<Joint> joints;
  std::vector<Waypoint> path;
};

// One length less a polynomial of another.
struct Gearing {
  Route follower, leader;
  Vector polynomial;
};

// The angle by which a ball joint has turned.
struct Swing {
  int tree, first_dof;
};

// It has no position, but an effort along it is a wrench in the anchor's axes.
struct Thruster {
  Anchor anchor;
  Vec6 wrench;
};

struct Linkage {
  std::variant<Loop, Route, Gearing, Swing, Thruster> geometry;

  // A Loop's and a Gearing's coordinates are held at zero: rigidly, or else by these springs.
  std::vector<Softness> softness;  // of the distances, and of the angles

  double lower, upper;
  Softness stop;
  double stiffness, slack_from, slack_to;  // its spring gives nothing between those two
  double damping, dry_friction;

  bool is_equality() const {
    return std::holds_alternative<Loop>(geometry) || std::holds_alternative<Gearing>(geometry);
  }
  bool is_rigid() const { return is_equality() && softness.empty(); }
};

}  // namespace torquelab
