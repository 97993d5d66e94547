// What the last look at a pair of shapes found, to start the next from.
#pragma once

#include "math/spatial.hpp"

namespace torquelab {

struct PairCache {
  // Of the shapes or their hulls.
  Vec3 normal;  // zero if there is none
  double gap = 0;
  std::array<int, 2> hints{};
  bool is_on_face = false;  // the nearest point lay on a flat face of either

  double clearance = 0;  // m that they were apart at least, with the first at this pose
  Pose clear_pose;

  // Of the true surfaces of concave shapes.
  double depth = 0;  // m by which they overlapped
  bool were_touching = false;
  bool is_outside = false;  // neither is known to lie within the other
};

}  // namespace torquelab
