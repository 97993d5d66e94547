// Contact with a surface of triangles, which is a heightfield or a concave mesh. All is in its
// frame.
//
// A triangle alone has edges all round, and a shape that slid over a flat seam would trip on them.
// So a normal counts only where the whole surface, and not just the one triangle, falls away from
// it.
#pragma once

#include "geometry/patch.hpp"

namespace torquelab {

struct MeshSurface {
  using Vertex = int;
  static constexpr bool is_two_sided = true;

  Vec3 at(Vertex vertex) const { return mesh.graph.vertices[vertex]; }
  template <class Visit>
  void for_each_neighbour(Vertex vertex, Visit visit) const {
    mesh.graph.for_each_neighbour(vertex, visit);
  }
  // Visits the far corner of each other triangle at the edge from `u` to `v`.
  template <class Visit>
  void for_each_across(Vertex u, Vertex v, Vertex own, Visit visit) const {
    for_each_neighbour(u, [&](Vertex far) {
      if (far != own)
        for_each_neighbour(v, [&](Vertex other) {
          if (other == far) visit(far);
        });
    });
  }

  const TriangleMesh& mesh;
};

struct GridSurface {
  struct Vertex {
    int row, column;
  };
  static constexpr bool is_two_sided = false;

  double height(Vertex v) const {
    return field.heights[std::clamp(v.row, 0, field.rows - 1) * field.columns +
                         std::clamp(v.column, 0, field.columns - 1)];
  }
  Vec3 at(Vertex v) const {
    return {(v.column - 0.5 * (field.columns - 1)) * field.cell_x,
            (v.row - 0.5 * (field.rows - 1)) * field.cell_y, height(v)};
  }
  Vertex cell_under(Vec3 point) const {
    const auto index = [](double cells) {
      return int(std::floor(std::fmin(std::fmax(cells, -1e9), 1e9)));
    };
    return {index(point.y / field.cell_y + 0.5 * (field.rows - 1)),
            index(point.x / field.cell_x + 0.5 * (field.columns - 1))};
  }
  // Anticlockwise from above. Cells are split along the same diagonal as in MuJoCo.
  static std::array<Vertex, 3> half_of(Vertex cell, bool upper) {
    const Vertex far{cell.row + 1, cell.column + 1};
    if (upper) return {cell, far, {cell.row + 1, cell.column}};
    return {cell, {cell.row, cell.column + 1}, far};
  }
  // Against the plane of the triangle straight below.
  ContactPoint below(Vec3 point) const {
    const Vertex cell = cell_under(point);
    const Vec3 offset = point - at(cell);
    const auto [a, b, c] = half_of(cell, offset.y * field.cell_x > offset.x * field.cell_y);
    const Vec3 normal = normalized(cross(at(b) - at(a), at(c) - at(a)));
    return {point, normal, dot(normal, offset)};
  }
  template <class Visit>
  void for_each_neighbour(Vertex v, Visit visit) const {
    for (int way : {-1, 1})
      for (Vertex step : {Vertex{1, 0}, Vertex{0, 1}, Vertex{1, 1}})
        visit(Vertex{v.row + way * step.row, v.column + way * step.column});
  }
  template <class Visit>
  void for_each_across(Vertex u, Vertex v, Vertex own, Visit visit) const {
    visit(Vertex{u.row - own.row + v.row, u.column - own.column + v.column});
  }

  const Heightfield& field;
};

template <class Surface>
class Facet {
 public:
  using Vertices = std::array<typename Surface::Vertex, 3>;

  Facet(const Surface& surface, const Vertices& vertices)
      : triangle{{surface.at(vertices[0]), surface.at(vertices[1]), surface.at(vertices[2])}, {}},
        surface_(surface),
        vertices_(vertices) {
    const auto& [a, b, c] = triangle.corners;
    area_ = cross(b - a, c - a);
    triangle.normal = normalized(area_);
  }

  // The share of a corner in the point's projection on the triangle's plane.
  double weight(int corner, Vec3 point) const {
    const Vec3 from = triangle.corners[(corner + 1) % 3], to = triangle.corners[(corner + 2) % 3];
    return dot(area_, cross(to - from, point - from)) / dot(area_, area_);
  }

  bool covers(Vec3 point) const {
    return weight(0, point) >= 0 && weight(1, point) >= 0 && weight(2, point) >= 0;
  }

  bool has_convex_edge() const {
    bool found = false;
    for (int i = 0; i < 3; ++i) {
      int count = 0;
      surface_.for_each_across(
          vertices_[(i + 1) % 3], vertices_[(i + 2) % 3], vertices_[i], [&](auto far) {
            ++count;
            found |= dot(triangle.normal, surface_.at(far) - triangle.corners[i]) < -1e-9;
          });
      found |= count == 0;
    }
    return found;
  }

  // Whether no neighbour of the edge or corner at `point` stands out farther along `normal`.
  bool is_outermost(Vec3 point, Vec3 normal) const {
    int idle[3], count = 0;
    for (int i = 0; i < 3; ++i)
      if (weight(i, point) < 1e-4) idle[count++] = i;
    bool holds = true;
    const auto test = [&](auto vertex) {
      const Vec3 offset = surface_.at(vertex) - point;
      holds &= dot(normal, offset) <= 1e-3 * norm(offset);
    };
    if (count == 1)
      surface_.for_each_across(vertices_[(idle[0] + 1) % 3], vertices_[(idle[0] + 2) % 3],
                               vertices_[idle[0]], test);
    if (count == 2) surface_.for_each_neighbour(vertices_[3 - idle[0] - idle[1]], test);
    return holds;
  }

  PlacedTriangle triangle;

 private:
  const Surface& surface_;
  const Vertices vertices_;
  Vec3 area_;
};

template <class Surface>
void add_facet_touches(const PlacedConvex& convex, Facet<Surface> facet, double reach,
                       Separation& separation, ContactPoints& touches) {
  // Deeper than this behind a triangle's plane, a shape may well be passing beside it.
  constexpr double shallow = 1e-3;  // m
  PlacedTriangle& triangle = facet.triangle;
  const Vec3 corner = triangle.corners[0];
  if (dot(triangle.normal, convex.centre() - corner) < 0) {
    if (!Surface::is_two_sided) return;
    triangle.normal = -triangle.normal;
  }
  const Vec3 normal = triangle.normal, lowest = convex.support(-normal);
  const double height = dot(normal, lowest - corner);
  if (!(height < reach)) return;
  double deepest = -INFINITY;
  if (height < -shallow || (!facet.covers(lowest) && facet.has_convex_edge())) {
    const ContactPoint nearest =
        separation.between(convex.shape, convex.pose, triangle.corners, normal, convex.hint);
    if (!(nearest.gap < reach && nearest.gap > -1e3)) return;
    const bool is_outside = Surface::is_two_sided || nearest.normal.z > -1e-3;
    if (is_outside &&
        facet.is_outermost(nearest.point - nearest.gap * nearest.normal, nearest.normal) &&
        add_patch(convex, triangle, nearest, reach, touches) != Meeting::graze)
      return;
    if (Surface::is_two_sided && nearest.gap < -shallow)
      touches.push_back({nearest.point, {}, nearest.gap});
    deepest = nearest.gap - shallow - std::abs(nearest.gap);
  }
  for (Vec3 point : clipped(convex.feature(-normal), triangle.feature(normal)))
    if (const double gap = dot(normal, point - corner); gap < reach && gap > deepest)
      touches.push_back({point, normal, gap});
}

inline void add_heightfield_touches(const PlacedConvex& convex, const Heightfield& field,
                                    double reach, Separation& separation, ContactPoints& touches) {
  const GridSurface grid{field};
  const Bounds bounds = convex.shape.bounds.at(convex.pose).widened(reach);
  const auto first = grid.cell_under(bounds.centre - bounds.half);
  const auto last = grid.cell_under(bounds.centre + bounds.half);
  const double bottom = bounds.centre.z - bounds.half.z;
  const auto any_corner = [&](auto holds) {
    for (int row = first.row; row <= last.row + 1; ++row)
      for (int column = first.column; column <= last.column + 1; ++column)
        if (holds(GridSurface::Vertex{row, column})) return true;
    return false;
  };
  if (!any_corner([&](auto vertex) { return grid.height(vertex) > bottom; })) return;
  const ContactPoint middle = grid.below(convex.centre());
  const Vec3 on_plane = middle.point - middle.gap * middle.normal;
  const auto is_off_plane = [&](auto vertex) {
    return std::abs(dot(middle.normal, grid.at(vertex) - on_plane)) > 1e-9;
  };
  if (middle.gap < 0 || !any_corner(is_off_plane))
    return add_points_over(convex.feature(-middle.normal), on_plane, middle.normal, reach, touches);
  for (int row = first.row; row <= last.row; ++row)
    for (int column = first.column; column <= last.column; ++column)
      for (bool upper : {false, true}) {
        const auto vertices = GridSurface::half_of({row, column}, upper);
        const auto is_high = [&](auto vertex) { return grid.height(vertex) > bottom; };
        if (std::any_of(vertices.begin(), vertices.end(), is_high))
          add_facet_touches(convex, Facet(grid, vertices), reach, separation, touches);
      }
  thin_out(touches, convex.tilt);
}

// Triangles that cross have no depth, so two meshes are held this far apart.
inline constexpr double mesh_skin = 2e-4;  // m
// Meshes that a lift of this much does not part are taken to be this deep in each other.
inline constexpr double crossing_depth = 2e-3;  // m

// The direction of the shortest move, along either one's normal, that parts `first` from `second`.
// It is zero if they lie in one plane.
inline Vec3 way_out(const Triangle& first, const Triangle& second) {
  Vec3 way;
  double shortest = INFINITY;
  for (const auto& [a, b, c] : {first, second}) {
    const Vec3 normal = normalized(cross(b - a, c - a));
    const auto span = [&](const Triangle& t) {
      return std::minmax({dot(normal, t[0]), dot(normal, t[1]), dot(normal, t[2])});
    };
    const auto [own, other] = std::pair(span(first), span(second));
    const double up = other.second - own.first, down = own.second - other.first;
    if (up + down > 1e-6 && std::min(up, down) < shortest)
      shortest = std::min(up, down), way = up < down ? normal : -normal;
  }
  return way;
}

// `pose` places the first mesh, and `near` and `side` bound its triangles that count, in its frame.
// Returns the sum of the ways out of all crossings.
inline Vec3 add_mesh_touches(const TriangleMesh& first, const Pose& pose, const Bounds& near,
                             const HalfSpace& side, const TriangleMesh& second, double reach,
                             ContactPoints& touches) {
  const MeshSurface own{first}, other{second};
  Vec3 ways_out;
  first.for_each_near(near, side, [&](const Corners& corners) {
    const auto [a, b, c] = first.triangle(corners);
    const Triangle placed{pose * a, pose * b, pose * c};
    const Bounds bounds = bounds_of(placed);
    second.for_each_near(bounds.widened(reach + mesh_skin), {}, [&](const Corners& others) {
      const auto [point, normal, distance] = Separation::between(placed, second.triangle(others));
      if (distance < 1e-9) {
        touches.push_back({point, {}, -crossing_depth});
        ways_out = ways_out + way_out(placed, second.triangle(others));
      } else if (distance < reach + mesh_skin &&
                 Facet(other, others).is_outermost(point - distance * normal, normal) &&
                 Facet(own, corners)
                     .is_outermost(pose.seeing(point), pose.rotation.transposed_times(-normal))) {
        touches.push_back({point, normal, distance - mesh_skin});
      }
    });
  });
  return ways_out;
}

}  // namespace torquelab
