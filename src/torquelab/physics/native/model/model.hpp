// What never changes during a run, and all that does. Steppers on any threads can share a Model.
#pragma once

#include <functional>

#include "dynamics/articulation.hpp"
#include "dynamics/fluid.hpp"
#include "geometry/narrow_phase.hpp"
#include "math/sparse_matrix.hpp"
#include "model/layout.hpp"
#include "model/linkage.hpp"
#include "model/surfaces.hpp"

namespace torquelab {

enum class Integrator { semi_implicit_euler, explicit_euler, rk4 };

struct Dof {
  double armature, damping, dry_friction, stiffness, rest;
  // It moves `scale` times as fast as the tree's independent velocity numbered `leader`.
  int leader;
  double scale;
};

struct JointLimit {
  int dof;
  double lower, upper;
  SpringDamper recovery;
};

// A force at a point of a body, and a torque, both in world axes.
struct Push {
  int tree, body;
  int link;  // among all of the robot's links, or -1
  Vec3 point, force, torque;
};

// The robot, or an object that can move.
struct Tree {
  Tree(std::vector<Body> tree_bodies, std::vector<Dof> tree_dofs,
       std::vector<JointLimit> tree_ranges, std::vector<Push> steady_pushes,
       std::vector<DragBox> boxes, Vec3 gravity, double step, Integrator integrator, bool is_robot)
      : bodies(std::move(tree_bodies)),
        dofs(std::move(tree_dofs)),
        ranges(std::move(tree_ranges)),
        pushes(std::move(steady_pushes)),
        drag_boxes(std::move(boxes)) {
    for (const Body& body : bodies) {
      if (body.joint == Body::ball) first_ball_dofs.push_back(parents.size());
      for (int i = 0; i < body.dof_count(); ++i) {
        parents.push_back(i > 0             ? parents.size() - 1
                          : body.parent < 0 ? -1
                                            : last_dofs[body.parent]);
        slots.push_back(nq++);
      }
      nq += body.joint == Body::ball;
      last_dofs.push_back(parents.size() - 1);
    }
    sparsity = Sparsity::of_tree(parents);
    Vector armature;
    bool is_plain = integrator == Integrator::semi_implicit_euler;
    for (const Dof& dof : dofs) {
      armature.push_back(dof.armature);
      damped_armature.push_back(dof.armature + step * dof.damping);
      independent_count = std::max(independent_count, dof.leader + 1);
      has_springs |= dof.stiffness != 0;
      is_plain &= damped_armature.back() == 0 && dof.dry_friction == 0;
    }
    for (int dof = 0; dof < size() && independent_count < size(); ++dof) {
      const auto leads = [&](const Dof& d) { return d.leader == dofs[dof].leader && d.scale == 1; };
      const int leader = std::find_if(dofs.begin(), dofs.end(), leads) - dofs.begin();
      if (leader != dof && leader < size()) followers.emplace_back(dof, leader);
    }
    is_lone = is_plain && floats() && bodies.size() == 2;
    if (!is_lone || is_robot) articulation.emplace(bodies, gravity, armature, damped_armature);
  }

  int size() const { return dofs.size(); }
  bool floats() const { return !bodies.empty() && bodies[0].joint == Body::translation; }

  const std::vector<Body> bodies;
  const std::vector<Dof> dofs;
  const std::vector<JointLimit> ranges;
  const std::vector<Push> pushes;  // that always act, as where a link's weight is compensated
  const std::vector<DragBox> drag_boxes;
  std::vector<int> parents;    // by dof
  std::vector<int> slots;      // by dof, in q; a ball's three start at its quaternion's x
  std::vector<int> last_dofs;  // by body
  std::vector<int> first_ball_dofs;
  std::vector<std::pair<int, int>> followers;  // each with the dof that it follows
  Vector damped_armature;
  Sparsity sparsity;
  std::optional<Articulation> articulation;  // a lone object needs none
  int nq = 0, independent_count = 0;
  int number = 0, first_q = 0, first_v = 0, first_range = 0;  // among those of all trees
  bool has_springs = false;
  bool is_lone;  // one free body, with nothing in its joint
};

// A shape on a body.
struct Geom {
  std::shared_ptr<const Shape> shape;
  int tree, body;  // both -1 if it never moves
  Pose placement;
  double margin;  // m; the most by which any Surface inflates it
  bool is_robot;
  int link;   // among the robot's links that move and can touch, or -1
  int frame;  // among all of the robot's links, or -1
};

struct Interval {
  double lower, upper;
};

struct Motor {
  int dof, linkage;        // it acts on one of the two, and the other is -1
  bool has_length;         // its linkage is a tendon
  int position, velocity;  // where those that its servo sees are in a row
  int ball_axis;           // -1 on any other joint
  int delay, first_order;  // in steps, and where its ring is
  double servo_kp, servo_kd;
  double setpoint_retained, retained;   // after one step, of a setpoint and an effort that lag
  double stall, back_emf;               // its effort is within ±stall - back_emf * velocity
  Interval demand, activation, effort;  // before the lag, within it, and after it
  Interval shared;                      // of its effort together with gravity compensation
  double efficiency, brake;
};

// What a command asks of one motor.
struct Order {
  double effort = 0, position = 0, velocity = 0, kp = 0, kd = 0;
};

struct ForceSensor {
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

struct Link {
  int body;
  Pose placement;
};

struct Model {
  void add(std::shared_ptr<Tree> tree) {
    tree->number = trees.size();
    tree->first_q = nq, tree->first_v = nv, tree->first_range = range_count;
    nq += tree->nq, nv += tree->size(), range_count += tree->ranges.size();
    if (trees.empty())
      layout.q.size = nq += linked_motor_count, robot_nv = nv += linked_motor_count;
    trees.push_back(std::move(tree));
  }

  void lay_out() {
    const int motor_count = motors.size(), link_count = links.size();
    layout.object_q.size = nq - layout.q.size, layout.object_v.size = nv - robot_nv;
    layout.v.size = layout.previous_v.size = robot_nv;
    layout.demand.size = layout.effort.size = motor_count;
    layout.local_wrenches.size = has_scenery ? 6 * link_count : 0;
    layout.report.size = figure_count + layout.local_wrenches.size;
    layout.hits.size = link_count;
    layout.gauges.size = 6 * force_sensors.size() + touch_sensors.size();
    layout.work.size = 1, layout.imu.size = imu_anchor ? 10 : 0;
    layout.pack();
  }

  Layout layout;
  double step;  // s
  Vec3 gravity;
  Fluid fluid;
  Integrator integrator;
  bool has_implicit_servos;
  int most_iterations;
  double tolerance;  // m/s or rad/s
  Surfaces surfaces;
  std::vector<std::shared_ptr<const Tree>> trees;  // the robot first
  std::vector<Geom> geoms;
  std::vector<Motor> motors;
  std::vector<Linkage> linkages;
  std::vector<Link> links;
  std::vector<ForceSensor> force_sensors;
  std::vector<TouchSensor> touch_sensors;
  std::optional<Anchor> imu_anchor;
  bool has_scenery;  // anything but the robot
  // A motor on a linkage has a place for its position and velocity after the robot's own.
  int linked_motor_count = 0;
  int nq = 0, nv = 0, robot_nv = 0, range_count = 0, order_count = 0;
};

struct ContactMemory {
  Vec3 offset;  // from the first geom's centre, in world axes
  OneSidedMemory normal;
  Vec3 friction, torque;  // impulses
};

struct PairMemory {
  int first, second;  // geoms
  PairCache cache;
  int first_contact = 0, contact_count = 0;
};

// Which objects have come to rest, and are left as they are until something touches or pushes them.
class Sleep {
 public:
  explicit Sleep(int tree_count) : trees_(tree_count) {}

  // What never moves, numbered -1, is asleep too.
  bool holds(int tree) const { return tree < 0 || trees_[tree].still_time >= drowsy_time; }

  void wake(int tree) {
    if (tree < 0 || !holds(tree)) return;
    const int island = trees_[tree].island;
    for (Rest& rest : trees_)
      if (rest.island == island) rest = {};
  }

  // The trees of an island fall asleep together.
  void note(const std::vector<int>& island, bool is_still, double step) {
    double still_time = is_still ? INFINITY : 0;
    for (int tree : island) still_time = std::min(still_time, trees_[tree].still_time + step);
    for (int tree : island) trees_[tree] = {still_time, island[0]};
  }

 private:
  struct Rest {
    double still_time = 0;
    int island = -1;
  };

  static constexpr double drowsy_time = 0.1;  // s

  std::vector<Rest> trees_;
};

struct DriveMemory {
  double excess = 0;                  // of the lagging activation over the effort that it may give
  double position = 0, velocity = 0;  // the filtered setpoints
  bool is_filtering = false;
};

struct Neighbours;

// What the drives, the solver and the collision search start the next step from.
struct WarmStart {
  explicit WarmStart(const Model& model)
      : stops(2 * (model.range_count + model.linkages.size())),
        joint_friction(model.nv + model.linkages.size()),
        drives(model.motors.size()),
        sleep(model.trees.size()) {}

  std::shared_ptr<const Neighbours> neighbours;
  std::vector<PairMemory> pairs;  // in rising order
  std::vector<ContactMemory> contacts;
  std::vector<OneSidedMemory> stops;  // the lower and the upper of each range, and of each linkage
  Vector joint_friction;              // by dof, and by linkage
  std::vector<DriveMemory> drives;
  Sleep sleep;
  bool is_robot_held = false;  // by constraints that are likely to act again
};

// A copy of it takes the same steps, to the bit.
struct State {
  explicit State(const Model& model)
      : row(model.layout.width), warm(model), orders(model.order_count) {}

  Vector row;
  WarmStart warm;
  std::vector<Order> orders;  // on their way to the motors that have a delay, as a ring for each
  std::size_t steps = 0;
  std::vector<Push> pushes;
  bool is_braking = false;
};

}  // namespace torquelab
