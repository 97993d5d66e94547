#include "geometry/mesh_pair.hpp"

#include "geometry/separation.hpp"

namespace torquelab {
namespace {

// The sine by which a surface may rise beside a point that counts. It allows for a step's turning,
// and for the gaps between the prisms over a curved surface's facets.
constexpr double most_rise = 0.3;

// The sine by which an offset rises along a normal, or zero if it falls away.
double rise_of(Vec3 offset, Vec3 normal) {
  const double rise = dot(offset, normal);
  return rise > 0 ? rise / norm(offset) : 0;
}

// How steeply the surface rises about a vertex, along a direction in its mesh's frame. A tip has
// none.
double rise_about(const TriangleMesh& mesh, int vertex, Vec3 direction) {
  if (mesh.is_closed && dot(mesh.outwards[vertex], direction) <= 0) return 1;
  double rise = 0;
  for (int other : mesh.graph.neighbours(vertex))
    rise = std::max(rise, rise_of(mesh.vertex(other) - mesh.vertex(vertex), direction));
  return rise;
}

// The sum of the normals on both sides of the edge that lies opposite a face's corner.
Vec3 ridge_normal(const TriangleMesh& mesh, const TriangleMesh::Face& face, int corner) {
  if (face.across[corner] < 0) return face.normal;
  const auto vertex = [&](int after) { return mesh.vertex(face.corners[(corner + after) % 3]); };
  return face.normal +
         normalized(area_of({vertex(2), vertex(1), mesh.vertex(face.across[corner])}));
}

// How steeply the surface rises beside that edge.
double rise_beside(const TriangleMesh& mesh, const TriangleMesh::Face& face, int corner,
                   Vec3 direction) {
  const Vec3 from = mesh.vertex(face.corners[(corner + 1) % 3]);
  const Vec3 along = normalized(mesh.vertex(face.corners[(corner + 2) % 3]) - from);
  double rise = 0;
  for (int wing : {face.corners[corner], face.across[corner]}) {
    if (wing < 0) continue;
    const Vec3 offset = mesh.vertex(wing) - from;
    rise = std::max(rise, rise_of(offset - dot(offset, along) * along, direction));
  }
  const bool faces_away = rise <= most_rise && mesh.is_closed &&
                          !(dot(ridge_normal(mesh, face, corner), direction) > -1e-3);
  return faces_away ? 1 : rise;
}

// Whether two sheets meet along a normal, by how they rise along it and against it. Only their bend
// can tell that they have crossed, so those that lie flat on each other meet only while apart.
bool sheets_meet(double rise, double opposite_rise, double gap) {
  const auto stands_out = [](double one, double other) {
    return one <= most_rise && 4 * one + 1e-3 < other;
  };
  return stands_out(rise, opposite_rise) || (gap > flush && !stands_out(opposite_rise, rise));
}

bool may_be_in(const TriangleMesh& mesh, Vec3 point) {
  return !mesh.is_closed || mesh.contains(point) || mesh.nearest(point, flush);
}

// Negative if the plane cuts the box.
double off_plane(const Bounds& box, Vec3 on_plane, Vec3 normal) {
  return std::abs(dot(normal, box.centre - on_plane)) - dot(absolute(normal), box.half);
}

// How far two triangles must move to part, by the separating axes, or zero if they are apart.
double crossing_depth(const Triangle& a, const Triangle& b, double least) {
  double depth = INFINITY;
  const auto is_parted_by = [&](Vec3 axis) {
    const double overlap =
        std::min(reach_of(a, axis) + reach_of(b, -axis), reach_of(b, axis) + reach_of(a, -axis));
    depth = std::fmin(depth, overlap / norm(axis));
    return depth <= least;
  };
  if (is_parted_by(area_of(a)) || is_parted_by(area_of(b))) return 0;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j)
      if (is_parted_by(cross(a[(i + 1) % 3] - a[i], b[(j + 1) % 3] - b[j]))) return 0;
  return depth < INFINITY ? depth : 0;
}

}  // namespace

// Visits the pairs of faces whose boxes are nearer than `within`, which may fall meanwhile.
template <class Visit>
void MeshPair::for_each_pair(const double& within, int own, int other, Visit& visit) const {
  const TriangleMesh::Node &a = first_.nodes[own], &b = second_.nodes[other];
  // Each box is tight in its own axes, and loose in the other's.
  const auto is_near = [&](const Bounds& box, const Bounds& turned) {
    const Vec3 apart = greater(absolute(box.centre - turned.centre) - box.half - turned.half, {});
    return dot(apart, apart) < within * within;
  };
  if (!is_near(b.bounds, a.bounds.at(pose_)) || !is_near(a.bounds, b.bounds.at(inverse_))) return;
  if (b.face >= 0) {
    const TriangleMesh::Face& face = second_.faces[b.face];
    const Vec3 corner = inverse_ * second_.vertex(face.corners[0]);
    if (off_plane(a.bounds, corner, inverse_.rotation * face.normal) >= within) return;
  }
  if (a.face >= 0) {
    const Triangle placed = pose_ * first_.triangle(a.face);
    const Bounds bounds = bounds_of(placed);
    const Vec3 normal = pose_.rotation * first_.faces[a.face].normal;
    const auto bound = [&](const Bounds& box) {
      return std::max(box.distance_to(bounds), off_plane(box, placed[0], normal));
    };
    if (bound(b.bounds) < within)
      second_.search(
          within, bound, [&](int face) { visit(a.face, placed, normal, face); }, other);
    return;
  }
  const bool splits_own =
      b.face >= 0 || dot(a.bounds.half, a.bounds.half) > dot(b.bounds.half, b.bounds.half);
  std::pair near(own + splits_own, other + !splits_own);
  std::pair far(splits_own ? a.second_child : own, splits_own ? other : b.second_child);
  const auto apart = [&](std::pair<int, int> nodes) {
    const Vec3 offset =
        pose_ * first_.nodes[nodes.first].bounds.centre - second_.nodes[nodes.second].bounds.centre;
    return dot(offset, offset);
  };
  if (apart(far) < apart(near)) std::swap(near, far);
  for_each_pair(within, near.first, near.second, visit);
  for_each_pair(within, far.first, far.second, visit);
}

ContactPoint MeshPair::nearest(double reach, double share) const {
  ContactPoint best{{}, {}, reach};
  double within = share * reach;
  auto visit = [&](int own, const Triangle& placed, Vec3, int other) {
    const Triangle corners = second_.triangle(other);
    const Vec3 normal = second_.faces[other].normal;
    const double level = dot(normal, corners[0]);
    if (std::max(level - reach_of(placed, normal), -reach_of(placed, -normal) - level) >= within)
      return;
    const ContactPoint found = Separation::between(placed, corners);
    if (found.gap < best.gap)
      best = found, best.triangles = {own, other}, within = share * found.gap;
  };
  for_each_pair(within, 0, 0, visit);
  return best;
}

void MeshPair::add_points(double reach, const Vec6& motion, double depth, ContactPoints& found) {
  auto visit = [&](int own, const Triangle& placed, Vec3 normal, int other) {
    add_points({first_, pose_, own, placed, normal},
               {second_, unmoved_, other, second_.triangle(other), second_.faces[other].normal});
  };
  const auto size = [](const TriangleMesh& mesh) { return norm(mesh.nodes[0].bounds.half); };
  const auto grain = [&](const TriangleMesh& mesh) {
    return size(mesh) / std::sqrt(mesh.faces.size());
  };
  // Past a few triangles' width, the pairs are too many, and buried vertices show the way out.
  const double deepest = flush + std::min({size(first_) / 2, size(second_) / 2,
                                           3 * std::max(grain(first_), grain(second_))});
  reach_ = reach, motion_ = motion, most_depth_ = std::min(flush + 2 * depth, deepest),
  found_ = &found;
  // To look deep is slow. So it looks deeper only while triangles cross with no point to show for
  // it.
  for (const std::size_t start = found.size();; found.resize(start)) {
    crossing_ = {};
    const double within = std::max(reach, most_depth_);
    for_each_pair(within, 0, 0, visit);
    // A corner just outside a sheet looks like one that came through it, but nothing crosses.
    if (crossing_.gap == 0 && !first_.is_closed && !second_.is_closed)
      found.erase(std::remove_if(found.begin() + start, found.end(),
                                 [](const ContactPoint& each) { return each.gap < -flush; }),
                  found.end());
    const auto is_as_deep = [&](const ContactPoint& each) { return each.gap <= crossing_.gap / 2; };
    if (crossing_.gap == 0 || std::any_of(found.begin() + start, found.end(), is_as_deep)) return;
    if (most_depth_ >= deepest) return found.push_back(crossing_);
    most_depth_ = std::min(std::max(4 * most_depth_, -1.5 * crossing_.gap), deepest);
  }
}

void MeshPair::add_points(const Side& own, const Side& other) {
  const double level = dot(other.normal, other.corners[0]);
  const double lowest = -reach_of(own.corners, -other.normal) - level;
  const double highest = reach_of(own.corners, other.normal) - level;
  if (std::max(lowest, -highest) > std::max(reach_, most_depth_)) return;
  const std::size_t start = found_->size();
  add_tips(own, other, true);
  add_tips(other, own, false);
  add_ridges(own, other);
  for (std::size_t i = start; i < found_->size(); ++i)
    (*found_)[i].triangles = {own.number, other.number};
  const double least = std::max(flush, -crossing_.gap);
  if (std::min(-lowest, highest) > least)
    if (const double depth = crossing_depth(own.corners, other.corners, least); depth > 0)
      crossing_ = {own.corners[0], {}, -depth};
}

// How far the first mesh goes there until the gap closes, if that is within about a step.
Vec3 MeshPair::shift_to_meet(const ContactPoint& point) const {
  const Vec3 path = velocity_at(point.point, motion_);
  const double closing = -dot(point.normal, path);
  return point.gap > 0 && point.gap < 1.5 * closing ? point.gap / closing * path : Vec3{};
}

void MeshPair::add_tips(const Side& tips, const Side& face, bool is_first) {
  for (int corner = 0; corner < 3 && dot(face.normal, face.normal) > 0; ++corner) {
    if (!(tips.face().own_tips >> corner & 1)) continue;
    const Vec3 tip = tips.corners[corner];
    const double height = dot(face.normal, tip - face.corners[0]);
    for (double sign : {1.0, -1.0}) {
      const Vec3 normal = sign * face.normal;
      const double gap = sign * height;
      if ((sign < 0 && face.mesh.is_closed) || !is_in_range(gap)) continue;
      const ContactPoint point = is_first ? ContactPoint{tip, normal, gap}
                                          : ContactPoint{tip - gap * normal, -normal, gap};
      // Under a valley, the prisms of two faces leave a wedge between them.
      const double slack = std::max(-gap, 0.0);
      const Vec3 shift = (is_first ? 1 : -1) * shift_to_meet(point);
      if (!face.covers(tip, slack, sign) &&
          !(dot(shift, shift) > 0 && face.covers(tip + shift, 0, sign)))
        continue;
      const int vertex = tips.face().corners[corner];
      const Vec3 outwards = tips.pose.rotation.transposed_times(-normal);
      const double rise = rise_about(tips.mesh, vertex, outwards);
      if (rise > most_rise || (!tips.mesh.is_closed && !face.mesh.is_closed &&
                               !sheets_meet(rise, rise_about(tips.mesh, vertex, -outwards), gap)))
        continue;
      // The way out leads through the solid, and not across a hollow to some far face.
      const auto is_buried = [&](double share) {
        return may_be_in(face.mesh, face.pose.seeing(tip - share * gap * normal));
      };
      if (gap > -flush || (is_buried(0) && is_buried(0.5))) found_->push_back(point);
    }
  }
}

void MeshPair::add_ridges(const Side& own, const Side& other) {
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3 && own.face().own_ridges >> i & 1; ++j) {
      if (!(other.face().own_ridges >> j & 1)) continue;
      const Vec3 start = own.corners[(i + 1) % 3], a = own.corners[(i + 2) % 3] - start;
      const Vec3 from = other.corners[(j + 1) % 3], b = other.corners[(j + 2) % 3] - from;
      const Vec3 axis = cross(a, b), offset = from - start;
      const double squared = dot(axis, axis);
      if (squared <= 1e-10 * dot(a, a) * dot(b, b)) continue;  // parallel ones meet at their tips
      const Vec3 unit = normalized(axis);
      const double height = -dot(unit, offset);
      if (std::abs(height) >= std::max(reach_, most_depth_)) continue;
      const auto share = [&](Vec3 apart, Vec3 edge) {
        return dot(cross(apart, edge), axis) / squared;
      };
      const auto cross_at = [&](Vec3 apart) {
        return std::max(std::abs(share(apart, b) - 0.5), std::abs(share(apart, a) - 0.5)) <=
               0.5 + 1e-9;
      };
      const double sign = std::copysign(1.0, height);
      const Vec3 nearest = start + std::clamp(share(offset, b), 0.0, 1.0) * a;
      const Vec3 shift = shift_to_meet({nearest, sign * unit, sign * height});
      if (!cross_at(offset) && !(dot(shift, shift) > 0 && cross_at(offset - shift))) continue;
      const auto rise_along = [&](Vec3 normal) {
        const double rise = rise_beside(second_, other.face(), j, normal);
        return std::max(
            rise, rise_beside(first_, own.face(), i, pose_.rotation.transposed_times(-normal)));
      };
      const double along = rise_along(unit), against = rise_along(-unit);
      const auto meet = [&](double rise, double opposite_rise, double gap) {
        return rise <= most_rise &&
               (first_.is_closed || second_.is_closed ? opposite_rise > most_rise
                                                      : sheets_meet(rise, opposite_rise, gap));
      };
      const bool is_along = meet(along, against, height);
      const double gap = is_along ? height : -height;
      if (is_along == meet(against, along, -height) || !is_in_range(gap)) continue;
      if (gap < -flush) {  // the first ridge must pass through the middle of the second's wedge
        const Vec3 middle = cross(b, ridge_normal(second_, other.face(), j));
        if (!may_be_in(second_, start + dot(middle, offset) / dot(middle, a) * a)) continue;
      }
      found_->push_back({nearest, is_along ? unit : -unit, gap});
    }
}

// A sheet's fold is a ridge on one side and a valley on the other.
bool MeshPair::Side::has_valley(int side, double sign) const {
  if (mesh.is_closed) return !(face().ridges >> side & 1);
  const int wing = face().across[side];
  return wing >= 0 &&
         sign * dot(face().normal, mesh.vertex(wing) - mesh.vertex(face().corners[side])) > 0;
}

bool MeshPair::Side::covers(Vec3 point, double slack, double sign) const {
  for (int side = 0; side < 3; ++side) {
    const Vec3 from = corners[(side + 1) % 3],
               inwards = cross(normal, corners[(side + 2) % 3] - from);
    const double within = dot(inwards, point - from),
                 allowed = 1e-9 + (slack > 0 && has_valley(side, sign) ? slack : 0);
    if (within < 0 && within * within > allowed * allowed * dot(inwards, inwards)) return false;
  }
  return true;
}

}  // namespace torquelab
