// The part of the narrow phase for shapes that are not their hulls.
#include <functional>

#include "geometry/grid.hpp"
#include "geometry/mesh_pair.hpp"
#include "geometry/narrow_phase.hpp"

namespace torquelab {
namespace {

// Whether a point of a hull, where it faces along `outwards`, is on the true surface.
bool is_on_mesh(const PlacedConvex& hull, Vec3 point, Vec3 outwards) {
  if (!hull.shape.mesh) return true;
  const auto [origin, inwards] = Ray{point, -outwards}.seen_from(hull.pose);
  // A point of its circles stands over a facet.
  const double reach = flush + (hull.rolls_along(inwards) ? hull.shape.axle->sagitta : 0);
  const std::optional<Vec3> nearest = hull.shape.mesh->get().nearest(origin, reach);
  // It must be straight under the point. Beside it, it could be the rim of a hole.
  return nearest &&
         norm(cross(*nearest - origin, inwards)) < flush / 10 + 0.1 * norm(*nearest - origin);
}

double depth_of(const ContactPoints& points) {
  double depth = 0;
  for (const ContactPoint& each : points) depth = std::max(depth, -each.gap);
  return depth;
}

// Adds a way out for each vertex that is buried in the other mesh, of an even sample of them.
void add_buried(const TriangleMesh& own, const Pose& pose, const TriangleMesh& other,
                ContactPoints& found) {
  constexpr std::size_t most = 256;
  const std::vector<Vec3>& vertices = own.graph.vertices;
  for (std::size_t i = 0; i < vertices.size(); i += vertices.size() / most + 1) {
    const Vec3 point = pose * vertices[i];
    if (!other.contains(point)) continue;
    const std::optional<Vec3> exit = other.nearest(point, INFINITY);
    if (const double depth = exit ? norm(*exit - point) : 0; depth > flush)
      found.push_back({point, (1 / depth) * (*exit - point), -depth});
  }
}

bool is_pinched(const ContactPoints& points) {
  if (points.empty()) return false;
  const ContactPoint& deepest = *std::min_element(points.begin(), points.end(), is_deeper);
  return std::any_of(points.begin(), points.end(), [&](const ContactPoint& other) {
    return dot(other.normal, deepest.normal) < -0.9 && other.gap + deepest.gap < 0;
  });
}

}  // namespace

// Whether the hulls touch only where they are the true surfaces, and no deeper than those could.
bool NarrowPhase::hulls_serve(const PlacedConvex& own, const PlacedConvex& other,
                              PairCache& cache) const {
  const auto is_true = [&](const ContactPoint& each) {
    return -each.gap < flush + 2 * cache.depth &&
           is_on_mesh(other, each.on_second(), each.normal) &&
           is_on_mesh(own, each.point, -each.normal);
  };
  if (points_.empty() || !std::all_of(points_.begin(), points_.end(), is_true)) return false;
  cache.depth = depth_of(points_);
  return true;
}

void NarrowPhase::find_true_points(const PlacedConvex& own, const PlacedConvex& other, double reach,
                                   PairCache& cache) {
  constexpr double foresight = 3e-3;  // m; looking farther than is needed spares the next steps
  points_.clear();
  const TriangleMesh& mesh = other.shape.mesh->get();
  const TriangleMesh* own_mesh = own.shape.mesh ? &own.shape.mesh->get() : nullptr;
  ContactPoint nearest{{}, {}, 0};
  cache.clearance = 0, cache.clear_pose = own.pose;
  if (!cache.were_touching) {
    const double sight = std::max(reach, foresight), share = own_mesh && !only_measures_ ? 0.7 : 1;
    nearest = own_mesh ? MeshPair(*own_mesh, own.pose, mesh).nearest(sight / share, share)
                       : nearest_facet(own, mesh, sight, separation_);
    cache.clearance =
        share * nearest.gap - (own.shape.axle && !own_mesh ? own.shape.axle->sagitta : 0);
  }
  if (cache.clearance < reach && !(only_measures_ && nearest.gap > 0))
    add_surface_points(own, mesh, reach, cache);
  if (only_measures_ && nearest.has_normal() && nearest.gap < reach) points_.push_back(nearest);

  const bool is_within =
      own_mesh ? add_ways_out(*own_mesh, own.pose, mesh, cache)
               : (!cache.is_outside || depth_of(points_) > flush) && add_way_out(own, mesh, reach);
  if (is_within) cache.clearance = 0;
  cache.is_outside = !is_within;
  cache.were_touching = !points_.empty(), cache.depth = depth_of(points_);
  reduce(own.tilt);
  if (!is_within && cache.were_touching && own.shape.kind != Shape::sphere)
    add_facet_guards(own, mesh, reach, points_);
}

void NarrowPhase::add_surface_points(const PlacedConvex& own, const TriangleMesh& mesh,
                                     double reach, const PairCache& cache) {
  if (own.shape.mesh)
    return MeshPair(own.shape.mesh->get(), own.pose, mesh)
        .add_points(reach, own.motion, cache.depth, points_);
  const Vec3 n = cache.normal;
  const HalfSpace side =
      dot(n, n) > 0 ? HalfSpace{n, dot(n, own.support(-n)) - reach} : HalfSpace{};
  add_facet_points(own, mesh, side, reach, cache.depth, separation_, points_);
  // A peg is no wheel: its facets may fit where its circles would not.
  if (!own.shape.axle || !is_pinched(points_)) return;
  points_.clear();
  add_facet_points({own.shape, own.pose, own.hint, own.tilt, own.motion, true}, mesh, side, reach,
                   cache.depth, separation_, points_);
}

// If the shape is buried in the mesh, replaces the points by those for the nearest way out.
bool NarrowPhase::add_way_out(const PlacedConvex& own, const TriangleMesh& mesh, double reach) {
  const Vec3 probe = own.centre();
  if (!mesh.contains(probe)) return false;
  const std::optional<Vec3> exit = mesh.nearest(probe, INFINITY);
  if (!exit || norm(*exit - probe) <= flush) return false;
  const Vec3 normal = normalized(*exit - probe);
  points_.clear();
  add_points_over(own.feature(-normal), *exit, normal, reach, points_);
  return true;
}

// Likewise for two meshes, if they cross with no way out or one lies wholly within the other.
bool NarrowPhase::add_ways_out(const TriangleMesh& own, const Pose& pose, const TriangleMesh& other,
                               const PairCache& cache) {
  const Pose inverse = pose.seeing(Pose{});
  const bool is_lost =
      !std::all_of(points_.begin(), points_.end(), std::mem_fn(&ContactPoint::has_normal));
  const bool is_enclosed =
      !cache.is_outside && depth_of(points_) <= flush &&
      (other.contains(pose * own.vertex(0)) || own.contains(inverse * other.vertex(0)));
  if (!is_lost && !is_enclosed) return false;
  const std::size_t start = points_.size();
  add_buried(other, inverse, own, points_);
  for (auto each = points_.begin() + start; each != points_.end(); ++each)
    *each = {pose * each->on_second(), pose.rotation * -each->normal, each->gap};
  add_buried(own, pose, other, points_);
  return points_.size() > start;
}

// A bump may rise into a hollow of the hull. There, the mesh's own vertices meet the ground.
void NarrowPhase::keep_to_mesh(const PlacedConvex& own, const Heightfield& field, double reach) {
  const auto is_off = [&](const ContactPoint& each) {
    return !is_on_mesh(own, each.point, -each.normal);
  };
  const auto end = std::remove_if(points_.begin(), points_.end(), is_off);
  if (end == points_.end()) return;
  points_.erase(end, points_.end());
  const TriangleMesh& mesh = own.shape.mesh->get();
  const Grid grid{field};
  mesh.for_each(
      [&](const Bounds& box) {
        const auto [centre, half] = box.at(own.pose).widened(reach);
        return grid.any_corner(centre - half, centre + half, [&](Grid::Vertex vertex) {
          return grid.height(vertex) > centre.z - half.z;
        });
      },
      [&](int number) {
        const TriangleMesh::Face& face = mesh.faces[number];
        for (int corner = 0; corner < 3; ++corner)
          if (face.own_tips >> corner & 1)
            if (const ContactPoint each = grid.below(own.pose * mesh.vertex(face.corners[corner]));
                each.gap < reach)
              points_.push_back(each);
      });
}

// Keeps the points that matter, and the deepest overlap that has no way out.
void NarrowPhase::reduce(double tilt) {
  const auto lost =
      std::partition(points_.begin(), points_.end(), std::mem_fn(&ContactPoint::has_normal));
  std::optional<ContactPoint> deepest;
  if (lost != points_.end()) deepest = *std::min_element(lost, points_.end(), is_deeper);
  points_.erase(lost, points_.end());
  thin_out(points_, tilt);
  if (deepest) points_.push_back(*deepest);
}

}  // namespace torquelab
