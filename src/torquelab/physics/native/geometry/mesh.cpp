#include "geometry/mesh.hpp"

#include <tuple>
#include <utility>

#include "geometry/separation.hpp"

namespace torquelab {
namespace {

// One face's edge.
struct Side {
  int low, high, face;  // the first two are its vertices
  bool rises;           // the face runs along it from the lower number to the higher

  bool operator<(const Side& o) const {
    return std::tie(low, high, face) < std::tie(o.low, o.high, o.face);
  }
};

// Visits the sides of each edge.
template <class Visit>
void for_each_edge(const std::vector<Side>& sides, Visit visit) {
  for (const Side *first = sides.data(), *end = first + sides.size(), *last = first; first < end;
       first = last) {
    while (last < end && last->low == first->low && last->high == first->high) ++last;
    visit(Range<const Side>(first, last));
  }
}

double volume_under(const TriangleMesh& mesh, int face) {
  const Triangle triangle = mesh.triangle(face);
  return dot(triangle[0] - mesh.vertex(0), area_of(triangle));
}

// Returns which faces to turn over, so that neighbours agree. A shell that was wound at random is
// made to face out. One that was wound alike is left so, as it may be a cavity.
std::vector<char> disagreeing(const TriangleMesh& mesh, const std::vector<Side>& sides) {
  std::vector<std::vector<std::pair<int, bool>>> neighbours(mesh.faces.size());
  for_each_edge(sides, [&](Range<const Side> edge) {
    for (int i = 0; i < 2 && edge.size() == 2; ++i)
      neighbours[edge[i].face].emplace_back(edge[1 - i].face, edge[0].rises == edge[1].rises);
  });
  std::vector<char> is_turned(mesh.faces.size()), is_seen(is_turned);
  std::vector<int> shell;
  for (int start = 0; start < int(mesh.faces.size()); ++start) {
    if (std::exchange(is_seen[start], true)) continue;
    shell = {start};
    double volume = 0;
    bool is_mixed = false;
    for (std::size_t i = 0; i < shell.size(); ++i) {
      const int face = shell[i];
      volume += (is_turned[face] ? -1 : 1) * volume_under(mesh, face);
      is_mixed |= is_turned[face];
      for (auto [other, differs] : neighbours[face])
        if (!std::exchange(is_seen[other], true))
          is_turned[other] = is_turned[face] != differs, shell.push_back(other);
    }
    if (is_mixed && volume < 0)
      for (int face : shell) is_turned[face] ^= 1;
  }
  return is_turned;
}

int corner_off(const Corners& corners, const Side& side) {
  return std::find_if(corners.begin(), corners.end(),
                      [&](int v) { return v != side.low && v != side.high; }) -
         corners.begin();
}

}  // namespace

TriangleMesh::TriangleMesh(std::vector<Vec3> vertices, const std::vector<Corners>& triangles)
    : graph(std::move(vertices), triangles) {
  assert(!triangles.empty());
  for (const Corners& corners : triangles) faces.push_back({corners});
  connect();
  find_features();
  std::vector<std::pair<Vec3, int>> centres;
  for (int face = 0; face < int(faces.size()); ++face)
    centres.emplace_back(bounds_of(triangle(face)).centre, face);
  nodes.reserve(2 * faces.size());
  build(centres);
}

void TriangleMesh::connect() {
  std::vector<Side> sides;
  for (int face = 0; face < int(faces.size()); ++face)
    for (int i = 0; i < 3; ++i) {
      const int from = faces[face].corners[i], to = faces[face].corners[(i + 1) % 3];
      sides.push_back({std::min(from, to), std::max(from, to), face, from < to});
    }
  std::sort(sides.begin(), sides.end());
  const std::vector<char> is_turned = disagreeing(*this, sides);
  double volume = 0;
  for (int face = 0; face < int(faces.size()); ++face)
    volume += (is_turned[face] ? -1 : 1) * volume_under(*this, face);
  for (int face = 0; face < int(faces.size()); ++face) {
    if (is_turned[face] != (volume < 0)) std::swap(faces[face].corners[1], faces[face].corners[2]);
    const Vec3 area = area_of(triangle(face));
    faces[face].normal = dot(area, area) > 0 ? normalized(area) : Vec3{};
  }
  is_closed = true;
  for_each_edge(sides, [&](Range<const Side> edge) {
    int balance = 0;
    for (const Side& side : edge) balance += side.rises != is_turned[side.face] ? 1 : -1;
    is_closed &= balance == 0;
    for (int i = 0; i < 2 && edge.size() == 2; ++i) {
      const Corners& other = faces[edge[1 - i].face].corners;
      Face& own = faces[edge[i].face];
      own.across[corner_off(own.corners, edge[i])] = other[corner_off(other, edge[i])];
    }
  });
}

void TriangleMesh::find_features() {
  constexpr double least_bend = 1e-5;  // rad, above a file's rounding
  std::vector<char> is_tip(graph.vertices.size());
  outwards.resize(graph.vertices.size());
  for (Face& face : faces)
    for (int i = 0; i < 3; ++i) {
      const int own = face.corners[i], from = face.corners[(i + 1) % 3],
                to = face.corners[(i + 2) % 3];
      const Vec3 a = vertex(from) - vertex(own), b = vertex(to) - vertex(own);
      outwards[own] = outwards[own] + std::atan2(norm(cross(a, b)), dot(a, b)) * face.normal;
      if (const int far = face.across[i]; far >= 0) {
        const Vec3 beyond = vertex(far) - vertex(from), along = normalized(b - a);
        const double fall = -dot(face.normal, beyond) / norm(cross(along, beyond));
        // A face with no area has no normal, and may hide a ridge.
        const bool is_sound = dot(face.normal, face.normal) > 0 && !std::isnan(fall);
        if (is_sound && (is_closed ? fall : std::abs(fall)) < least_bend) continue;
      }
      face.ridges |= 1 << i;
      if (face.across[i] < 0 || own < face.across[i]) face.own_ridges |= 1 << i;
      for (int end : {(i + 1) % 3, (i + 2) % 3})
        if (!std::exchange(is_tip[face.corners[end]], true)) face.own_tips |= 1 << end;
    }
}

// Splits at the median, along the longest side.
void TriangleMesh::build(Range<std::pair<Vec3, int>> centres) {
  const int node = nodes.size();
  if (centres.size() == 1)
    return nodes.push_back({bounds_of(triangle(centres[0].second)), -1, centres[0].second});
  nodes.push_back({{}, -1, -1});
  Vec3 low = centres[0].first, high = low;
  for (const auto& [centre, _] : centres) low = lesser(low, centre), high = greater(high, centre);
  const Vec3 size = high - low;
  const auto axis = size.x >= std::max(size.y, size.z) ? &Vec3::x
                    : size.y >= size.z                 ? &Vec3::y
                                                       : &Vec3::z;
  const auto middle = centres.begin() + centres.size() / 2;
  std::nth_element(centres.begin(), middle, centres.end(),
                   [&](const auto& a, const auto& b) { return a.first.*axis < b.first.*axis; });
  build({centres.begin(), middle});
  nodes[node].second_child = nodes.size();
  build({middle, centres.end()});
  const Bounds &a = nodes[node + 1].bounds, &b = nodes[nodes[node].second_child].bounds;
  nodes[node].bounds = Bounds::between(lesser(a.centre - a.half, b.centre - b.half),
                                       greater(a.centre + a.half, b.centre + b.half));
}

// A ray from inside leaves more often than it enters, even where shells overlap.
bool TriangleMesh::contains(Vec3 point) const {
  if (!is_closed) return false;
  const Ray ray{point, normalized({0.5377, 0.3188, 0.7806})};  // along nothing that people draw
  int exits = 0;
  for_each(
      [&](const Bounds& bounds) {
        const auto [near, far] = ray.within(bounds, INFINITY);
        return near <= far;
      },
      [&](int face) {
        if (ray.distance_to(triangle(face), 0) < INFINITY)
          exits += dot(faces[face].normal, ray.direction) > 0 ? 1 : -1;
      });
  return exits > 0;
}

std::optional<Vec3> TriangleMesh::nearest(Vec3 point, double reach) const {
  std::optional<Vec3> found;
  search(
      reach,
      [&](const Bounds& bounds) {
        return bounds.distance_to({point, {}});
      },
      [&](int face) {
        const Vec3 on_face = nearest_on(triangle(face), point);
        if (const double distance = norm(on_face - point); distance < reach)
          found = on_face, reach = distance;
      });
  return found;
}

double TriangleMesh::distance_along(const Ray& ray, double reach) const {
  double found = INFINITY;
  search(
      found,
      [&](const Bounds& bounds) {
        const auto [near, far] = ray.within(bounds, reach);
        return near <= far ? near : INFINITY;
      },
      [&](int face) { found = std::min(found, ray.distance_to(triangle(face))); });
  return found <= reach ? found : INFINITY;
}

}  // namespace torquelab
