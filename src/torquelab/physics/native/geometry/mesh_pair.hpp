// Two concave meshes, by their exact triangles. All is in the frame of the second.
//
// Polyhedra touch where a vertex meets a face, or a ridge crosses a ridge. Each such pair has a
// normal and a signed gap of its own, so they need no skin between them. It counts if both surfaces
// fall away from that normal there, and they are over each other now or will be when they meet.
// Two thin walls that face away from each other have a negative gap too, so an overlap counts only
// if it is really inside.
#pragma once

#include "geometry/contact_point.hpp"
#include "geometry/mesh.hpp"

namespace torquelab {

class MeshPair {
 public:
  MeshPair(const TriangleMesh& first, const Pose& pose, const TriangleMesh& second)
      : first_(first), second_(second), pose_(pose), inverse_(pose.seeing(Pose{})) {}

  // Its gap is `reach` if nothing is nearer, and zero if they cross. The true distance is at least
  // `share` of that gap, and a share below 1 is far quicker to find.
  ContactPoint nearest(double reach, double share) const;
  // `motion` is the first one's twist over the step, and `depth` how far the two last overlapped.
  void add_points(double reach, const Vec6& motion, double depth, ContactPoints& found);

 private:
  // One of the two, as seen in the second's frame.
  struct Side {
    const TriangleMesh& mesh;
    const Pose& pose;
    int number;  // of a face
    Triangle corners;
    Vec3 normal;

    const TriangleMesh::Face& face() const { return mesh.faces[number]; }
    bool has_valley(int side, double sign) const;
    // Whether a point is over it. `slack` widens it at the valleys of its front, or of its back if
    // `sign` is -1.
    bool covers(Vec3 point, double slack, double sign) const;
  };

  template <class Visit>
  void for_each_pair(const double& within, int own, int other, Visit& visit) const;
  void add_points(const Side& own, const Side& other);
  void add_tips(const Side& tips, const Side& face, bool is_first);
  void add_ridges(const Side& own, const Side& other);
  Vec3 shift_to_meet(const ContactPoint& point) const;
  bool is_in_range(double gap) const { return -most_depth_ < gap && gap < reach_; }

  const TriangleMesh &first_, &second_;
  const Pose pose_, inverse_, unmoved_{};
  // Of the search that is under way.
  double reach_ = 0, most_depth_ = 0;
  Vec6 motion_{};
  ContactPoint crossing_{};  // the deepest of any two triangles
  ContactPoints* found_ = nullptr;
};

}  // namespace torquelab
