// What is switched on and off during a run to hold objects.
#pragma once

#include "model/tree.hpp"

namespace torquelab {

// It keeps two frames together.
struct Grip {
  Anchor link, object;
};

// A link pulls on whatever it touches.
struct Suction {
  int link;      // as in an Anchor
  double force;  // N in all
};

struct Holds {
  std::vector<Grip> grips;
  std::vector<Suction> suctions;
  std::vector<int> open_loops;  // among the linkages; they hold nothing
};

}  // namespace torquelab
