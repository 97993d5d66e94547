// Many rays at once. They never move in their sensor's frame, so it is they that are sorted into a
// hierarchy, once. Each shape then meets only the bundles of rays that pass near it.
#pragma once

#include "dynamics/trees.hpp"
#include "geometry/rays.hpp"

namespace torquelab {

class RaySensor {
 public:
  struct Mount {
    int robot;
    Anchor anchor;
    double reach;  // m
    // Then its rays only turn about the vertical, and pass through the whole robot. Otherwise they
    // pass through the body that it is on.
    bool is_level;
  };

  // The rays are in the anchor's frame.
  RaySensor(Mount mount, const std::vector<Ray>& rays);

  int size() const { return rays_.size(); }
  // The trees must be placed. A distance is infinite where nothing is within reach.
  void cast(const Trees& trees, double* distances) const;

 private:
  // Its first half follows it. A shape that it misses goes on at `next`.
  struct Bundle {
    Ray axis;
    double radius;        // m within which its rays start
    double cosine, sine;  // of the widest angle from its axis
    int first, end, next;
  };

  void bundle(const std::vector<Ray>& rays, int first, int end);
  void meet(const Shape& shape, const Pose& pose, double* nearest) const;

  Mount mount_;
  std::vector<int> places_;  // of each ray, among those that it was given
  std::vector<Ray> rays_;
  std::vector<Bundle> bundles_;
  Bounds seen_;  // which no ray leaves; for one ring it is flat
};

}  // namespace torquelab
