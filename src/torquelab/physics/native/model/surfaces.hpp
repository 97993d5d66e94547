// Which geoms may touch, and with what friction and softness each such pair does.
#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "model/softness.hpp"

namespace torquelab {

using Couple = std::pair<int, int>;      // the lower number first
using Friction = std::array<double, 3>;  // sliding, and then torsional and rolling in m

// The settings of an MJCF's geom or pair, as MuJoCo means them.
struct MjcfContact {
  int condim = 3;
  double margin = 0;
  Friction friction{1, 0.005, 0.0001};
  std::array<double, 2> solref{};
  std::array<double, 5> solimp{};
};

struct MjcfGeom {
  int file, number, body;
  int copy;  // of a robot, where several are from one file; -1 for all else in that file
  int weld, weld_parent;  // a weld is the first of some bodies that are rigidly joined
  int contype, conaffinity, priority;
  MjcfContact contact;
};

// What an MJCF says of contact besides each geom's own settings.
struct MjcfFile {
  enum Mix { greater, lesser, geometric };

  std::map<Couple, MjcfContact> pairs;  // by the geoms' numbers in the file
  std::set<Couple> excludes;            // of bodies
  bool spares_parents;
  Mix friction_mix;
  std::optional<double> pyramid_impratio;  // none with the elliptic cone
};

// What a URDF or the scenario states of a geom. NaN is left to the other geom of a pair.
struct StatedSurface {
  double condim;
  Friction friction;
  double time_constant, damping_ratio;
};

struct Material {
  int entity;  // the robot or object that it belongs to, or -1 for the ground
  int link;    // among those of all entities
  bool meets_own_entity;
  double inverse_mass;
  StatedSurface stated;
  std::optional<MjcfGeom> mjcf;
};

// How two geoms meet.
struct Surface {
  int condim;  // 1 frictionless, 3 with sliding friction, 4 with torsional too, 6 with rolling
  Friction friction;
  double margin;  // m by which they are inflated
  Softness softness;
  bool uses_hulls;  // of meshes that are concave

  int friction_axes() const { return friction[0] > 0 ? condim - 1 : 0; }
};

struct Surfaces {
  // An MJCF's geoms follow its masks, pairs and excludes.
  bool may_touch(int first, int second) const;
  // What either states counts before what an MJCF gave. Of two values, the lower friction and the
  // softer or bouncier recovery count.
  Surface between(int first, int second) const;

  std::vector<Material> materials;  // by geom
  std::vector<MjcfFile> files;
  std::set<Couple> apart;  // links that pass through each other
};

}  // namespace torquelab
