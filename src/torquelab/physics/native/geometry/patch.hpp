// Widens the one point that coal finds between two convex shapes into a patch.
//
// coal's own patches have a single depth. A stack settles only if each corner has its own gap.
#pragma once

#include "geometry/contact_point.hpp"
#include "geometry/convex.hpp"

namespace torquelab {

// rad; the least by which a shape is taken to be about to turn.
inline constexpr double least_tilt = 0.005;

// The part of `feature` that lies over or under a flat face.
Feature clipped(Feature feature, const Feature& face);

// Adds the points of the first shape that are within `reach` of a flat face of the second.
void add_points_over(const Feature& points, Vec3 on_face, Vec3 normal, double reach,
                     ContactPoints& found);

// A fast shape that an impact sets spinning can swing through a thin wall between its points. This
// one keeps its centre on its own side of a plane, however it turns.
void add_centre_guard(const PlacedConvex& convex, Vec3 on_plane, Vec3 normal, double reach,
                      ContactPoints& found);
// The same for the smaller of two shapes.
void add_centre_guard(const PlacedConvex& first, const PlacedConvex& second,
                      const ContactPoint& nearest, double reach, ContactPoints& found);

// How two shapes meet. Faces that share only a rim graze, and have no points. Those on a face have
// the face's own normal.
enum class Meeting { graze, face, edges };

// `other` is what the second shape shows along the normal. A triangle has no `second`.
Meeting add_facing_points(const PlacedConvex& first, const PlacedConvex* second, Feature other,
                          Vec3 normal, double reach, ContactPoints& found);
// Likewise, and it makes sure of a point that is as near as the nearest.
Meeting add_patch(const PlacedConvex& first, const PlacedConvex* second, const Feature& other,
                  const ContactPoint& nearest, double reach, ContactPoints& found);

// A point that is still some way off stands for the plane through it. What passes close by an edge
// would strike that plane, and never the edge. So the first shape is advanced along its path, up to
// one plane after another, until it meets the second or a plane lets it pass (conservative
// advancement). `measure` gives the nearest points at a pose. Returns the one on the second shape.
template <class Measure>
Vec3 look_along_path(const PlacedConvex& first, ContactPoint& nearest, Measure measure) {
  Vec3 on_second = nearest.on_second();
  const Vec3 path = velocity_at(nearest.point, first.motion);
  for (int advance = 0; advance < 6; ++advance) {
    const double closing = -dot(nearest.normal, path);
    if (nearest.gap <= flush || closing <= nearest.gap) break;
    const Vec3 shift = (nearest.gap - flush / 2) / closing * path;
    const ContactPoint ahead = measure(Pose{first.pose.rotation, first.pose.position + shift});
    if (!(ahead.has_normal() && ahead.gap > 0)) break;
    on_second = ahead.on_second();
    nearest = {ahead.point - shift, ahead.normal, ahead.gap - dot(ahead.normal, shift)};
    if (ahead.gap < flush) break;
  }
  return on_second;
}

// Of the points that share a normal, keeps those that would be deepest after a slight tilt.
void thin_out(ContactPoints& points, double tilt);

}  // namespace torquelab
