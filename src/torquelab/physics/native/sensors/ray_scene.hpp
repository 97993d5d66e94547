// Many rays at once, through a hierarchy of boxes round the geoms that are within reach.
#pragma once

#include "dynamics/trees.hpp"
#include "geometry/rays.hpp"

namespace torquelab {

struct RaySensor {
  int robot;
  Anchor anchor;
  std::vector<Ray> rays;  // in the anchor's frame
  double reach;           // m
  // Then its rays only turn about the vertical, and pass through the whole robot. Otherwise they
  // pass through the body that it is on.
  bool is_level;
};

class RayScene {
 public:
  // The trees must be placed. A distance is infinite where nothing is within reach.
  void cast(const Trees& trees, const RaySensor& sensor, double* distances);

 private:
  // Poses and bounds are in the sensor's frame.
  struct Target {
    const Shape* shape;
    Pose pose;
    Bounds bounds;
  };
  // Its first child follows it. A ray that misses it goes on at `next`.
  struct Node {
    Vec3 low, high;
    int next, target;  // only a leaf has the second
  };

  void build(int first, int end);
  double nearest(const Ray& ray, double reach) const;

  std::vector<Target> bounded_, unbounded_;
  std::vector<Node> nodes_;
};

}  // namespace torquelab
