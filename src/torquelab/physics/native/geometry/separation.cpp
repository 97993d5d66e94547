#include "geometry/separation.hpp"

// It cannot tell that each of coal's cases sets the distance.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <coal/internal/intersect.h>
#include <coal/narrowphase/narrowphase.h>

namespace torquelab {
namespace {

coal::Vec3s to_coal(Vec3 v) { return {v.x, v.y, v.z}; }
Vec3 from_coal(const coal::Vec3s& v) { return vec3(v.data()); }

// coal counts a vertex's neighbours in a byte. Where there are more, as at the hub of a fan, this
// picks those whose directions differ the most.
std::vector<unsigned> spread_neighbours(const VertexGraph& graph, int vertex) {
  constexpr std::size_t most = 255;
  const Range<const int> all = graph.neighbours(vertex);
  if (std::size_t(all.size()) <= most) return {all.begin(), all.end()};
  const auto direction = [&](int i) {
    return normalized(graph.vertices[all[i]] - graph.vertices[vertex]);
  };
  std::vector<unsigned> picked;
  Vector likeness(all.size(), -1);
  while (picked.size() < most) {
    const int next = std::min_element(likeness.begin(), likeness.end()) - likeness.begin();
    picked.push_back(all[next]);
    for (int i = 0; i < all.size(); ++i)
      likeness[i] = std::max(likeness[i], dot(direction(i), direction(next)));
  }
  return picked;
}

// Not by coal's own convexHull, since ROS builds coal without Qhull.
class Polytope : public coal::ConvexBase {
 public:
  explicit Polytope(const VertexGraph& graph) : lists_(graph.vertices.size()) {
    auto vertices = std::make_shared<std::vector<coal::Vec3s>>();
    for (Vec3 vertex : graph.vertices) vertices->push_back(to_coal(vertex));
    initialize(vertices, vertices->size());
    neighbors = std::make_shared<std::vector<Neighbors>>();
    for (std::vector<unsigned>& list : lists_) {
      list = spread_neighbours(graph, neighbors->size());
      neighbors->push_back({static_cast<unsigned char>(list.size()), list.data()});
    }
    buildSupportWarmStart();
  }

 private:
  std::vector<std::vector<unsigned>> lists_;
};

// Not coal::Box: the first search of one in a process settles whether all are inflated by 1e-10,
// so a run would depend on what came before it.
std::shared_ptr<const coal::ShapeBase> cuboid(Vec3 half) {
  std::vector<Vec3> corners;
  for (double z : {-half.z, half.z})
    for (double y : {-half.y, half.y})
      for (double x : {-half.x, half.x}) corners.push_back({x, y, z});
  const std::array<int, 4> faces[] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                      {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
  std::vector<Corners> triangles;
  for (const auto& [a, b, c, d] : faces) triangles.insert(triangles.end(), {{a, b, c}, {a, c, d}});
  return coal_polytope(VertexGraph(corners, triangles));
}

}  // namespace

const char* coal_version() { return COAL_VERSION; }

std::shared_ptr<const coal::ShapeBase> coal_primitive(Shape::Kind kind, Vec3 size) {
  if (kind == Shape::sphere) return std::make_shared<coal::Sphere>(size.x);
  if (kind == Shape::ellipsoid) return std::make_shared<coal::Ellipsoid>(to_coal(size));
  if (kind == Shape::capsule) return std::make_shared<coal::Capsule>(size.x, 2 * size.z);
  if (kind == Shape::cylinder) return std::make_shared<coal::Cylinder>(size.x, 2 * size.z);
  return cuboid(size);
}

std::shared_ptr<const coal::ShapeBase> coal_polytope(const VertexGraph& graph) {
  return std::make_shared<Polytope>(graph);
}

Vec3 nearest_on(const Triangle& triangle, Vec3 point) {
  const auto [a, b, c] = triangle;
  const auto found =
      coal::Project::projectTriangle(to_coal(a), to_coal(b), to_coal(c), to_coal(point));
  const auto* shares = found.parameterization;
  return found.sqr_distance < 0 ? Vec3{NAN, NAN, NAN}
                                : shares[0] * a + shares[1] * b + shares[2] * c;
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
