// Makes surfaces that are flush act as one.
//
// What slides from one block onto the next comes to that block's edge, and its side, before its
// top. Those contacts are ghosts: the plane on which it already slides parts it from the next block
// too. So a contact is dropped if the plane of another, on the same geom, parts its two shapes no
// worse than it parts its own. The two blocks must move alike, so that the plane
// keeps holding for both.
#pragma once

#include "geometry/contact_point.hpp"
#include "math/range.hpp"
#include "model/model.hpp"

namespace torquelab {

class Seams {
 public:
  struct Pair {
    std::array<int, 2> geoms;
    std::array<const Pose*, 2> poses;
    Range<ContactPoint> points;  // in the world
    Vec6 motion;  // the twist by which the first is expected to move against the second in the step
    bool is_convex;               // they are one patch, of the shapes or their hulls
    Vec3 normal;                  // that a convex pair is to have instead of its own, or zero
    Range<ContactPoint> telling;  // the points that speak for it: of a patch, only the deepest
  };

  Seams(const Model& model, const std::vector<int>& body_of) : model_(model), body_of_(body_of) {}

  // Gives each ghost an infinite gap. Returns whether there was any.
  bool mark(std::vector<Pair>& pairs);

 private:
  bool mark(Pair& pair, const Pair& support);
  bool is_ghost(const Pair& pair, const ContactPoint& point, Vec3 normal,
                const ContactPoint& support) const;
  double reach_of(const Pair& pair, const ContactPoint& point, int side, Vec3 direction) const;

  const Model& model_;
  const std::vector<int>& body_of_;
  std::vector<int> starts_;     // by group
  std::vector<Pair*> entries_;  // the pairs of each group in turn
};

}  // namespace torquelab
