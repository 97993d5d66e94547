// The touches between one pair of shapes, in the frame of the second.
#pragma once

#include <optional>
#include <utility>

#include "geometry/triangles.hpp"

namespace torquelab {

// What the last look at a pair found, to start the next from.
struct PairCache {
  Vec3 normal;  // zero if there is none
  double gap = 0;
  std::array<int, 2> hints{};
  // The true surfaces of concave shapes were at least this far apart, with the first at this pose.
  double clearance = 0;
  Pose clear_pose;
  bool were_touching = false;
  bool is_on_face = false;  // the nearest touch lay on a flat face of either
};

class NarrowPhase {
 public:
  // The second shape is concave if either is, and unbounded if either is. A touch with no normal is
  // where a shape crosses a concave mesh, with no telling which way is out.
  const ContactPoints& find(const Shape& first, const Pose& pose, const Shape& second, double reach,
                            double tilt, bool uses_hulls, PairCache& cache) {
    touches_.clear();
    const PlacedConvex own{first, pose, cache.hints[0], tilt};
    if (second.kind == Shape::plane) {
      if (own.support({0, 0, -1}).z < reach)
        add_points_over(own.feature({0, 0, -1}), {}, {0, 0, 1}, reach, touches_);
    } else if (second.kind == Shape::heightfield) {
      add_heightfield_touches(own, second.field, reach, separation_, touches_);
      if (first.mesh && !uses_hulls) keep_to_mesh(own, GridSurface{second.field}, reach);
    } else {
      const PlacedConvex other{second, {}, cache.hints[1], tilt};
      if (add_convex_touches(own, other, reach, cache) && second.mesh && !uses_hulls &&
          !hulls_serve(own, second))
        find_true_touches(own, other, reach, cache);
    }
    return touches_;
  }

  bool keeps_grazes = false;  // which would trip what slides, but do tell a distance

 private:
  // Returns whether the shapes, or their hulls, are within reach.
  bool add_convex_touches(const PlacedConvex& own, const PlacedConvex& other, double reach,
                          PairCache& cache) {
    const bool is_known = dot(cache.normal, cache.normal) > 0;
    const bool was_on_face = std::exchange(cache.is_on_face, false);
    if (is_known && (cache.gap = gap_along(own, other, cache.normal)) >= reach) return false;
    std::optional<ContactPoint> nearest;
    if (is_known && was_on_face) nearest = add_same_patch(own, other, reach, cache);
    if (!nearest) {
      nearest = find_nearest(own, other, cache);
      if (!(nearest->gap < reach)) return false;
      if (own.shape.kind == Shape::sphere || other.shape.kind == Shape::sphere) {
        touches_.push_back(*nearest);
      } else if (const Meeting meeting = add_patch(own, other, *nearest, reach, touches_);
                 meeting == Meeting::graze) {
        cache.normal = {};
        if (keeps_grazes) touches_.push_back(*nearest);
      } else {
        cache.is_on_face = meeting == Meeting::face;
      }
    }
    const auto& [point, normal, gap] = *nearest;
    if (own.shape.kind != Shape::sphere && !other.shape.mesh && !touches_.empty())
      add_centre_guard(own, point - gap * normal, normal, reach, touches_);
    return true;
  }

  // The distance is at least this.
  static double gap_along(const PlacedConvex& own, const PlacedConvex& other, Vec3 normal) {
    return dot(normal, own.support(-normal) - other.support(normal));
  }

  // What lay on a face in the last step most often still does. If a point of its patch is as near
  // as the lower bound, nothing is nearer, and that point is returned.
  std::optional<ContactPoint> add_same_patch(const PlacedConvex& own, const PlacedConvex& other,
                                             double reach, PairCache& cache) {
    if (cache.gap > -most_lift &&
        add_facing_points(own, other, cache.normal, reach, touches_) == Meeting::face &&
        !touches_.empty()) {
      const ContactPoint nearest = *std::min_element(touches_.begin(), touches_.end(), is_deeper);
      if (nearest.gap < gap_along(own, other, nearest.normal) + 1e-6) {
        cache.normal = nearest.normal, cache.gap = nearest.gap, cache.is_on_face = true;
        return nearest;
      }
    }
    touches_.clear();
    return {};
  }

  ContactPoint find_nearest(const PlacedConvex& own, const PlacedConvex& other, PairCache& cache) {
    const bool is_known = dot(cache.normal, cache.normal) > 0;
    // GJK is quick and exact on shapes that are apart, and EPA is neither on those that just touch.
    // So the first shape is lifted clear along the last normal, unless a round skin does as much.
    const auto skin = [](const Shape& shape) {
      return shape.kind == Shape::sphere || shape.kind == Shape::capsule ? shape.bounds.half.x : 0;
    };
    const double lift = is_known && cache.gap > -most_lift
                            ? std::max(0.0, clear - cache.gap - skin(own.shape) - skin(other.shape))
                            : 0;
    const Pose lifted{own.pose.rotation, own.pose.position + lift * cache.normal};
    ContactPoint nearest =
        separation_.between(own.shape, lifted, other.shape, cache.normal, cache.hints);
    if (!(dot(nearest.normal, nearest.normal) > 0.5))  // as between concentric balls
      nearest = {own.support({0, 0, -1}), {0, 0, 1}, -INFINITY};
    else
      nearest.point = nearest.point - lift * cache.normal;
    // Between parallel faces, GJK's normal can be off by a little that their width makes much of.
    // Each of these three is a lower bound on the gap.
    if (const double gap = gap_along(own, other, nearest.normal);
        !is_known || gap > cache.gap - 1e-6)
      cache.normal = nearest.normal, cache.gap = gap;
    nearest.normal = cache.normal, nearest.gap = std::max(cache.gap, nearest.gap - lift);
    return nearest;
  }

  // Whether the hulls touch only where they are the true surfaces.
  bool hulls_serve(const PlacedConvex& own, const Shape& second) const {
    return !touches_.empty() &&
           std::all_of(touches_.begin(), touches_.end(), [&](const ContactPoint& touch) {
             return touch.gap > -second.mesh->tolerance &&
                    second.mesh->passes_through(touch.point - touch.gap * touch.normal) &&
                    (!own.shape.mesh ||
                     own.shape.mesh->passes_through(own.pose.seeing(touch.point)));
           });
  }

  void find_true_touches(const PlacedConvex& own, const PlacedConvex& other, double reach,
                         PairCache& cache) {
    touches_.clear();
    if (cache.clearance - motion_since(cache.clear_pose, own) > reach) return;
    const Shape &first = own.shape, &second = other.shape;
    const Vec3 n = cache.normal;
    const bool is_known = dot(n, n) > 0;
    // Looking farther than is needed spares the next steps, unless they are in touch anyway.
    const double sight = cache.were_touching ? reach : std::max(reach, foresight);
    if (first.mesh) {
      find_mesh_touches(own, other, n, sight);
    } else {
      const MeshSurface surface{*second.mesh};
      const HalfSpace side = is_known ? HalfSpace{n, dot(n, own.support(-n)) - sight} : HalfSpace{};
      second.mesh->for_each_near(
          first.bounds.at(own.pose).widened(sight), side, [&](const Corners& corners) {
            if (!is_near(own, second.mesh->triangle(corners), sight)) return;
            const Facet facet(surface, corners);
            add_facet_touches(own, facet, sight, separation_, touches_);
            if (!facet.covers(own.centre())) return;
            const auto& [points, normal] = facet.triangle;
            add_centre_guard(own, points[0],
                             std::copysign(1.0, dot(normal, own.centre() - points[0])) * normal,
                             reach, guards_);
          });
    }
    cache.clear_pose = own.pose;
    cache.clearance = sight;
    for (const ContactPoint& touch : touches_)
      cache.clearance = std::min(cache.clearance, touch.gap);
    cache.were_touching = cache.clearance < reach;
    const auto crossing = std::find_if(
        touches_.begin(), touches_.end(),
        [](const ContactPoint& touch) { return dot(touch.normal, touch.normal) == 0; });
    const std::optional<ContactPoint> crossed =
        crossing == touches_.end() ? std::nullopt : std::optional(*crossing);
    drop([&](const ContactPoint& touch) {
      return touch.gap >= reach || dot(touch.normal, touch.normal) == 0;
    });
    thin_out(touches_, own.tilt);
    if (crossed) touches_.push_back(*crossed);
    touches_.insert(touches_.end(), guards_.begin(), guards_.end());
    guards_.clear();
  }

  // In a tilted shape's own frame, its bounds are far tighter than in the mesh's.
  static bool is_near(const PlacedConvex& own, const Triangle& triangle, double sight) {
    const auto& [a, b, c] = triangle;
    return bounds_of({own.pose.seeing(a), own.pose.seeing(b), own.pose.seeing(c)})
        .overlaps(own.shape.bounds.widened(sight));
  }

  // Meshes that cross, as when one is set down exactly on another, are measured lifted clear.
  void find_mesh_touches(const PlacedConvex& own, const PlacedConvex& other, Vec3 n, double sight) {
    const auto measure = [&](Vec3 lift) {
      const Pose pose{own.pose.rotation, own.pose.position + lift};
      const double reach = sight + norm(lift), far = reach + mesh_skin;
      const HalfSpace side = dot(n, n) > 0
                                 ? HalfSpace{pose.rotation.transposed_times(-n),
                                             dot(n, pose.position - other.support(n)) - far}
                                 : HalfSpace{};
      const Bounds near = other.shape.bounds.widened(far).at(pose.seeing(Pose{}));
      return add_mesh_touches(*own.shape.mesh, pose, near, side, *other.shape.mesh, reach,
                              touches_);
    };
    const Vec3 ways_out = measure({});
    if (!(norm(ways_out) > 0.5)) return;
    const ContactPoints crossed = touches_;
    for (double height : {mesh_skin, crossing_depth}) {
      const Vec3 lift = height * normalized(ways_out);
      touches_.clear();
      if (norm(measure(lift)) > 0) continue;
      for (ContactPoint& touch : touches_)
        touch.point = touch.point - lift, touch.gap -= dot(touch.normal, lift);
      return;
    }
    touches_ = crossed;
  }

  // The farthest that any point of the shape has moved.
  static double motion_since(const Pose& then, const PlacedConvex& now) {
    const Bounds& bounds = now.shape.bounds;
    const Mat3 &a = then.rotation, &b = now.pose.rotation;
    return norm(now.centre() - then * bounds.centre) + bounds.half.x * norm(b.x - a.x) +
           bounds.half.y * norm(b.y - a.y) + bounds.half.z * norm(b.z - a.z);
  }

  // A bump may rise into a hollow of the hull. There, the mesh's own vertices meet the ground.
  void keep_to_mesh(const PlacedConvex& own, const GridSurface& grid, double reach) {
    const TriangleMesh& mesh = *own.shape.mesh;
    if (!drop([&](const ContactPoint& touch) {
          return !mesh.passes_through(own.pose.seeing(touch.point));
        }))
      return;
    for (Vec3 vertex : mesh.graph.vertices)
      if (const ContactPoint touch = grid.below(own.pose * vertex); touch.gap < reach)
        touches_.push_back(touch);
    thin_out(touches_, own.tilt);
  }

  // Returns whether there were any.
  template <class Predicate>
  bool drop(Predicate holds) {
    const std::size_t before = touches_.size();
    touches_.erase(std::remove_if(touches_.begin(), touches_.end(), holds), touches_.end());
    return touches_.size() < before;
  }

  static constexpr double clear = 2e-4, most_lift = 2e-3, foresight = 3e-3;  // m

  Separation separation_;
  ContactPoints touches_, guards_;
};

}  // namespace torquelab
