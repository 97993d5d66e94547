#include "geometry/shape.hpp"

#include <coal/BVH/BVH_model.h>
#include <coal/internal/intersect.h>
#include <coal/narrowphase/narrowphase.h>
#include <coal/shape/convex.h>

#include <numeric>

namespace torquelab {
namespace {

coal::Vec3s to_coal(Vec3 v) { return {v.x, v.y, v.z}; }
Vec3 from_coal(const coal::Vec3s& v) { return vec3(v.data()); }

std::vector<coal::Vec3s> to_coal(const std::vector<Vec3>& vertices) {
  std::vector<coal::Vec3s> converted;
  for (Vec3 vertex : vertices) converted.push_back(to_coal(vertex));
  return converted;
}

std::vector<coal::Triangle> to_coal(const std::vector<Corners>& triangles) {
  std::vector<coal::Triangle> converted;
  for (const auto& [a, b, c] : triangles) converted.emplace_back(a, b, c);
  return converted;
}

std::shared_ptr<coal::ShapeBase> polytope(const std::vector<Vec3>& vertices,
                                          const std::vector<Corners>& triangles) {
  return std::make_shared<coal::Convex<coal::Triangle>>(
      std::make_shared<std::vector<coal::Vec3s>>(to_coal(vertices)), vertices.size(),
      std::make_shared<std::vector<coal::Triangle>>(to_coal(triangles)), triangles.size());
}

// Not coal::Box: the first search of one in a process settles whether all are inflated by 1e-10,
// so a run would depend on what came before it.
std::shared_ptr<coal::ShapeBase> cuboid(Vec3 half) {
  std::vector<Vec3> corners;
  for (double z : {-half.z, half.z})
    for (double y : {-half.y, half.y})
      for (double x : {-half.x, half.x}) corners.push_back({x, y, z});
  const std::array<int, 4> faces[] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                      {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
  std::vector<Corners> triangles;
  for (const auto& [a, b, c, d] : faces) triangles.insert(triangles.end(), {{a, b, c}, {a, c, d}});
  return polytope(corners, triangles);
}

}  // namespace

const char* coal_version() { return COAL_VERSION; }

VertexGraph::VertexGraph(std::vector<Vec3> points, const std::vector<Corners>& triangles)
    : vertices(std::move(points)), starts_(vertices.size() + 1) {
  std::vector<std::pair<int, int>> edges;
  for (const Corners& corners : triangles)
    for (int i = 0; i < 3; ++i) {
      edges.emplace_back(corners[i], corners[(i + 1) % 3]);
      edges.emplace_back(corners[(i + 1) % 3], corners[i]);
    }
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const auto& [from, to] : edges) {
    ++starts_[from + 1];
    neighbours_.push_back(to);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

Shape Shape::primitive(Kind kind, Vec3 size) {
  Shape shape;
  shape.kind = kind;
  shape.bounds.half = size + Vec3{0, 0, kind == capsule ? size.x : 0};
  const Vec3 half = shape.bounds.half;
  if (shape.is_bounded()) shape.half_thickness = std::min({half.x, half.y, half.z});
  if (kind == sphere) shape.solid = std::make_shared<coal::Sphere>(size.x);
  if (kind == ellipsoid) shape.solid = std::make_shared<coal::Ellipsoid>(to_coal(size));
  if (kind == capsule) shape.solid = std::make_shared<coal::Capsule>(size.x, 2 * size.z);
  if (kind == cylinder) shape.solid = std::make_shared<coal::Cylinder>(size.x, 2 * size.z);
  if (kind == box) shape.solid = cuboid(size);
  return shape;
}

// Not by coal's own convexHull, since ROS builds coal without Qhull.
Shape Shape::convex_hull(std::vector<Vec3> vertices, const std::vector<Corners>& triangles) {
  Shape shape;
  shape.kind = hull;
  Vec3 low = vertices[0], high = low;
  for (Vec3 vertex : vertices) low = lesser(low, vertex), high = greater(high, vertex);
  shape.bounds = Bounds::between(low, high);
  shape.solid = polytope(vertices, triangles);
  shape.graph = VertexGraph(std::move(vertices), triangles);
  const std::vector<Vec3>& points = shape.graph.vertices;
  for (const auto& [a, b, c] : triangles) {
    const Vec3 n = normalized(cross(points[b] - points[a], points[c] - points[a]));
    const Vec3 across = points[shape.graph.farthest(n, a)] - points[shape.graph.farthest(-n, a)];
    shape.half_thickness = std::fmin(shape.half_thickness, dot(n, across) / 2);
  }
  return shape;
}

struct TriangleMesh::Hierarchy : coal::BVHModel<coal::AABB> {};

TriangleMesh::TriangleMesh(std::vector<Vec3> vertices, std::vector<Corners> triangles,
                           double tolerance)
    : graph(std::move(vertices), triangles),
      tolerance(tolerance),
      triangles_(std::move(triangles)) {}

TriangleMesh::~TriangleMesh() = default;

void TriangleMesh::for_each_near(const Bounds& bounds, const HalfSpace& side,
                                 const std::function<void(const Corners&)>& visit) const {
  std::call_once(built_, [&] {
    auto hierarchy = std::make_unique<Hierarchy>();
    hierarchy->beginModel(triangles_.size(), graph.vertices.size());
    hierarchy->addSubModel(to_coal(graph.vertices), to_coal(triangles_));
    hierarchy->endModel();
    hierarchy_ = std::move(hierarchy);
  });
  const auto descend = [&](auto& self, int index) -> void {
    const auto& node = hierarchy_->getBV(index);
    const Bounds own = Bounds::between(from_coal(node.bv.min_), from_coal(node.bv.max_));
    if (!own.overlaps(bounds) || own.reach(side.normal) < side.offset) return;
    if (node.isLeaf()) return visit(triangles_[node.primitiveId()]);
    self(self, node.leftChild());
    self(self, node.rightChild());
  };
  descend(descend, 0);
}

bool TriangleMesh::passes_through(Vec3 point) const {
  const Bounds near = Bounds{point, {}}.widened(tolerance);
  const auto passes = [&](const Corners& corners) {
    const auto [a, b, c] = triangle(corners);
    if (!bounds_of({a, b, c}).overlaps(near)) return false;
    const double squared =
        coal::Project::projectTriangle(to_coal(a), to_coal(b), to_coal(c), to_coal(point))
            .sqr_distance;
    return squared >= 0 && squared <= tolerance * tolerance;
  };
  if (const Corners* last = last_passed_; last && passes(*last)) return true;
  const Corners* found = nullptr;
  // Wider, lest rounding hide from the search a triangle that would pass when tried first.
  for_each_near(near.widened(1e-9), {}, [&](const Corners& corners) {
    if (!found && passes(corners)) found = &corners;
  });
  if (found) last_passed_ = found;
  return found;
}

struct Separation::Solver : coal::GJKSolver {};

Separation::Separation() : solver_(std::make_unique<Solver>()) {
  solver_->gjk_initial_guess = coal::GJKInitialGuess::CachedGuess;
  solver_->gjk_tolerance = 1e-8;
  solver_->epa_tolerance = 1e-7;
  solver_->epa_max_iterations = 128;
}

Separation::~Separation() = default;

ContactPoint Separation::solve(const coal::ShapeBase& first, const Pose& pose,
                               const coal::ShapeBase& second, Vec3 guess,
                               std::array<int, 2> hints) {
  const coal::Transform3s placed(coal::Matrix3s::Map(&pose.rotation.x.x), to_coal(pose.position));
  // The second shape goes first, so that the guess is in its frame.
  solver_->cached_guess = dot(guess, guess) > 0 ? to_coal(-guess) : coal::Vec3s(0.6, 0, -0.8);
  solver_->support_func_cached_guess = {hints[1], hints[0]};
  coal::Vec3s on_second, on_first, normal;
  const double gap = solver_->shapeDistance(second, coal::Transform3s(), first, placed, true,
                                            on_second, on_first, normal);
  return {from_coal(on_first), from_coal(normal), gap};
}

ContactPoint Separation::between(const Shape& first, const Pose& pose, const Shape& second,
                                 Vec3 guess, std::array<int, 2> hints) {
  return solve(*first.solid, pose, *second.solid, guess, hints);
}

ContactPoint Separation::between(const Shape& first, const Pose& pose, const Triangle& second,
                                 Vec3 guess, int hint) {
  const coal::TriangleP triangle(to_coal(second[0]), to_coal(second[1]), to_coal(second[2]));
  return solve(*first.solid, pose, triangle, guess, {hint, 0});
}

ContactPoint Separation::between(const Triangle& first, const Triangle& second) {
  const coal::Vec3s s[] = {to_coal(first[0]), to_coal(first[1]), to_coal(first[2])};
  const coal::Vec3s t[] = {to_coal(second[0]), to_coal(second[1]), to_coal(second[2])};
  coal::Vec3s on_first, on_second;
  const double gap = std::sqrt(coal::TriangleDistance::sqrTriDistance(s, t, on_first, on_second));
  return {from_coal(on_first), gap > 0 ? from_coal((on_first - on_second) / gap) : Vec3{}, gap};
}

}  // namespace torquelab
