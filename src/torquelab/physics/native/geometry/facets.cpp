#include "geometry/facets.hpp"

#include "geometry/grid.hpp"

namespace torquelab {
namespace {

// Each kind of facet gives its neighbours: the far corner beyond the edge that is opposite one of
// its own, and the vertices around one of its own.
struct MeshFacet {
  MeshFacet(const TriangleMesh& mesh, int number)
      : mesh(mesh), face(mesh.faces[number]), corners(mesh.triangle(number)), normal(face.normal) {}

  bool is_two_sided() const { return !mesh.is_closed; }
  bool is_ridge(int corner) const { return face.ridges >> corner & 1; }
  bool is_outwards(Vec3) const { return true; }
  template <class Visit>
  void across(int corner, Visit visit) const {
    if (face.across[corner] >= 0) visit(mesh.vertex(face.across[corner]));
  }
  template <class Visit>
  void around(int corner, Visit visit) const {
    for (int vertex : mesh.graph.neighbours(face.corners[corner])) visit(mesh.vertex(vertex));
  }

  const TriangleMesh& mesh;
  const TriangleMesh::Face& face;
  Triangle corners;
  Vec3 normal;
};

struct GridFacet {
  GridFacet(const Grid& grid, const Grid::Face& face)
      : grid(grid),
        face(face),
        corners(grid.triangle(face)),
        normal(normalized(area_of(corners))) {}

  bool is_two_sided() const { return false; }
  bool is_ridge(int corner) const {
    bool found = false;
    across(corner, [&](Vec3 far) { found = dot(normal, far - corners[corner]) < -1e-9; });
    return found;
  }
  template <class Visit>
  void across(int corner, Visit visit) const {
    const Grid::Vertex own = face[corner], u = face[(corner + 1) % 3], v = face[(corner + 2) % 3];
    visit(grid.at({u.row - own.row + v.row, u.column - own.column + v.column}));
  }
  template <class Visit>
  void around(int corner, Visit visit) const {
    for (int way : {-1, 1})
      for (Grid::Vertex step : {Grid::Vertex{1, 0}, {0, 1}, {1, 1}})
        visit(
            grid.at({face[corner].row + way * step.row, face[corner].column + way * step.column}));
  }
  bool is_outwards(Vec3 direction) const { return direction.z > -1e-3; }

  const Grid& grid;
  Grid::Face face;
  Triangle corners;
  Vec3 normal;
};

// The share of each corner in a point's projection on the triangle's plane.
std::array<double, 3> shares_of(const Triangle& corners, Vec3 point) {
  const Vec3 area = area_of(corners), scaled = (1 / dot(area, area)) * area;
  std::array<double, 3> shares;
  for (int i = 0; i < 3; ++i) {
    const Vec3 from = corners[(i + 1) % 3], to = corners[(i + 2) % 3];
    shares[i] = dot(scaled, cross(to - from, point - from));
  }
  return shares;
}

bool covers(const Triangle& corners, Vec3 point) {
  const auto [a, b, c] = shares_of(corners, point);
  return a >= 0 && b >= 0 && c >= 0;
}

// Whether the surface around `point` stands out nowhere along `normal`, and faces that way.
template <class Facet>
bool is_outermost(const Facet& facet, Vec3 point, Vec3 normal) {
  const std::array<double, 3> shares = shares_of(facet.corners, point);
  int idle[3], count = 0;
  for (int i = 0; i < 3; ++i)
    if (shares[i] < 1e-4) idle[count++] = i;
  bool holds = facet.is_outwards(normal);
  const auto test = [&](Vec3 vertex) {
    holds &= dot(normal, vertex - point) <= 1e-3 * norm(vertex - point);
  };
  if (count == 1 && !facet.is_ridge(idle[0])) return false;
  if (count == 1) facet.across(idle[0], test);
  if (count == 2) facet.around(3 - idle[0] - idle[1], test);
  // At a sharp ridge the way out may lean behind this face, but then the next one gives it.
  return holds && (facet.is_two_sided() || dot(normal, facet.normal) > -1e-3);
}

// Deeper than `shallow` behind a triangle's plane, a shape may well be passing beside it.
template <class Facet>
void add_points_on(const PlacedConvex& convex, Facet facet, double reach, double shallow,
                   Separation& separation, ContactPoints& found) {
  const Vec3 corner = facet.corners[0];
  if (dot(facet.normal, convex.centre() - corner) < 0) {
    if (facet.is_two_sided())
      facet.normal = -facet.normal;
    else if (dot(facet.normal, convex.support(facet.normal) - corner) < 0)
      return;
  }
  const Vec3 normal = facet.normal, lowest = convex.support(-normal);
  const double height = dot(normal, lowest - corner);
  if (!(height < reach)) return;
  Feature face;
  for (Vec3 each : facet.corners) face.add(each);
  face.normal = normal;
  double deepest = -INFINITY;
  if (height < -shallow || (!covers(facet.corners, lowest) &&
                            (facet.is_ridge(0) || facet.is_ridge(1) || facet.is_ridge(2)))) {
    ContactPoint nearest =
        separation.between(convex.shape, convex.pose, facet.corners, normal, convex.hint);
    if (!nearest.has_normal()) nearest = {lowest, {}, std::max(height, 0.0)};
    if (!(nearest.gap < reach)) return;
    // EPA is unsure of what just touches, so its depth is checked along its normal.
    const bool is_true =
        nearest.has_normal() &&
        dot(nearest.normal, convex.support(-nearest.normal)) -
                reach_of(facet.corners, nearest.normal) >
            nearest.gap - flush - (convex.shape.axle ? convex.shape.axle->sagitta : 0);
    const Vec3 on_facet = look_along_path(convex, nearest, [&](const Pose& pose) {
      return separation.between(convex.shape, pose, facet.corners, nearest.normal, convex.hint);
    });
    if (is_true && is_outermost(facet, on_facet, nearest.normal) &&
        add_patch(convex, nullptr, face, nearest, reach, found) != Meeting::graze)
      return;
    if (is_true && nearest.gap < -shallow) found.push_back({nearest.point, {}, nearest.gap});
    deepest = 2 * std::min(is_true ? nearest.gap : 0, 0.0) - shallow;
  }
  for (Vec3 point : clipped(convex.feature(-normal), face))
    if (const double gap = dot(normal, point - corner); gap < reach && gap > deepest)
      found.push_back({point, normal, gap});
}

// In a tilted shape's own frame, its bounds are far tighter than in the mesh's.
double least_distance(const PlacedConvex& convex, const Triangle& triangle) {
  const auto& [a, b, c] = triangle;
  return bounds_of({convex.pose.seeing(a), convex.pose.seeing(b), convex.pose.seeing(c)})
      .distance_to(convex.shape.bounds);
}

}  // namespace

void add_heightfield_points(const PlacedConvex& convex, const Heightfield& field, double reach,
                            Separation& separation, ContactPoints& found) {
  constexpr double shallow = 1e-3;  // m; a heightfield has no thin wall to pass beside
  const Grid grid{field};
  const Bounds bounds = convex.shape.bounds.at(convex.pose).widened(reach);
  const Vec3 low = bounds.centre - bounds.half, high = bounds.centre + bounds.half;
  const auto is_high = [&](Grid::Vertex vertex) { return grid.height(vertex) > low.z; };
  if (!grid.any_corner(low, high, is_high)) return;
  const ContactPoint middle = grid.below(convex.centre());
  const Vec3 on_plane = middle.on_second();
  const auto is_off_plane = [&](Grid::Vertex vertex) {
    return std::abs(dot(middle.normal, grid.at(vertex) - on_plane)) > 1e-9;
  };
  if (middle.gap < 0 || !grid.any_corner(low, high, is_off_plane))
    return add_points_over(convex.feature(-middle.normal), on_plane, middle.normal, reach, found);
  grid.for_each_face(low, high, [&](const Grid::Face& face) {
    if (std::any_of(face.begin(), face.end(), is_high))
      add_points_on(convex, GridFacet(grid, face), reach, shallow, separation, found);
  });
}

void add_facet_points(const PlacedConvex& convex, const TriangleMesh& mesh, const HalfSpace& side,
                      double reach, double depth, Separation& separation, ContactPoints& found) {
  const Bounds near = convex.shape.bounds.at(convex.pose).widened(reach);
  mesh.for_each(
      [&](const Bounds& box) {
        return box.overlaps(near) && box.reach(side.normal) >= side.offset;
      },
      [&](int face) {
        const MeshFacet facet(mesh, face);
        if (dot(facet.normal, facet.normal) == 0 || least_distance(convex, facet.corners) > reach)
          return;
        const std::size_t start = found.size();
        add_points_on(convex, facet, reach, flush + 2 * depth, separation, found);
        for (std::size_t i = start; i < found.size(); ++i) found[i].triangles[1] = face;
      });
}

void add_facet_guards(const PlacedConvex& convex, const TriangleMesh& mesh, double reach,
                      ContactPoints& found) {
  const Vec3 centre = convex.centre();
  const double room = convex.shape.half_thickness / 2;
  // A ring's centre may pass a peg's tip. So a plane must be one that the whole ring lands on.
  const auto lands_on = [&](Vec3 corner, Vec3 normal) {
    return dot(normal, convex.support(-normal) - corner) > -room &&
           std::any_of(found.begin(), found.end(), [&](const ContactPoint& each) {
             return dot(each.normal, normal) > 0.999 &&
                    std::abs(dot(normal, each.on_second() - corner)) < flush;
           });
  };
  const Bounds near = Bounds{centre, {}}.widened(reach + room);
  mesh.for_each([&](const Bounds& box) { return box.overlaps(near); },
                [&](int face) {
                  const MeshFacet facet(mesh, face);
                  const double side = dot(facet.normal, centre - facet.corners[0]);
                  const Vec3 normal = std::copysign(1.0, side) * facet.normal;
                  if ((side > 0 || facet.is_two_sided()) && covers(facet.corners, centre) &&
                      (!convex.shape.mesh || lands_on(facet.corners[0], normal)))
                    add_centre_guard(convex, facet.corners[0], normal, reach, found);
                });
}

ContactPoint nearest_facet(const PlacedConvex& convex, const TriangleMesh& mesh, double reach,
                           Separation& separation) {
  ContactPoint best{{}, {}, reach};
  const Bounds near = convex.shape.bounds.at(convex.pose);
  const Pose inverse = convex.pose.seeing(Pose{});
  mesh.search(
      best.gap,
      [&](const Bounds& box) {
        const double bound =
            std::max(box.distance_to(near), box.at(inverse).distance_to(convex.shape.bounds));
        // The plane that parts it from the best so far most often parts it from this box too.
        const Vec3 n = best.normal;
        return best.has_normal() ? std::max(bound, dot(n, best.point) - box.reach(n)) : bound;
      },
      [&](int face) {
        const Triangle corners = mesh.triangle(face);
        if (least_distance(convex, corners) >= best.gap) return;
        ContactPoint found =
            separation.between(convex.shape, convex.pose, corners, {}, convex.hint);
        if (!(found.gap > 0)) found = {{}, {}, 0};
        if (found.gap < best.gap) best = found, best.triangles[1] = face;
      });
  return best;
}

}  // namespace torquelab
