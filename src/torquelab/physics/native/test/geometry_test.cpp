// The narrow phase and the meshes, against closed forms and exhaustive search.
#include <doctest/doctest.h>

#include <random>

#include "geometry/mesh_pair.hpp"
#include "geometry/narrow_phase.hpp"

using namespace torquelab;
using doctest::Approx;

namespace {

struct Drawn {
  std::vector<Vec3> vertices;
  std::vector<Corners> triangles;
};

// About z, with the corners of its bore at `inner`, and from z = 0 up.
Drawn ring(double inner, double outer, double height, int sides) {
  Drawn drawn;
  for (auto [radius, z] : {std::pair(inner, 0.0), {outer, 0.0}, {outer, height}, {inner, height}})
    for (int i = 0; i < sides; ++i)
      drawn.vertices.push_back(
          {radius * std::cos(2 * M_PI * i / sides), radius * std::sin(2 * M_PI * i / sides), z});
  for (int here = 0; here < 4 * sides; here += sides)
    for (int a = 0, there = (here + sides) % (4 * sides); a < sides; ++a) {
      const int b = (a + 1) % sides;
      drawn.triangles.insert(drawn.triangles.end(),
                             {{here + a, here + b, there + b}, {here + a, there + b, there + a}});
    }
  return drawn;
}

TriangleMesh mesh_of(const Drawn& drawn) { return {drawn.vertices, drawn.triangles}; }

ContactPoints points_of(const Shape& first, const Pose& pose, const Shape& second,
                        Vec6 motion = {}) {
  PairCache cache;
  return NarrowPhase().find({first, second, pose, 0.01, least_tilt, false, motion}, cache);
}

Pose at(Vec3 position, Vec3 rotation_vector = {}) {
  return {Quaternion::of(rotation_vector).matrix(), position};
}
double least_gap(const ContactPoints& points) {
  return std::min_element(points.begin(), points.end(), is_deeper)->gap;
}

}  // namespace

TEST_CASE("a tilted box has its own gap at each corner") {
  const Shape box = Shape::primitive(Shape::box, {0.1, 0.1, 0.1}),
              floor = Shape::primitive(Shape::box, {1, 1, 1});
  const ContactPoints points = points_of(box, at({0, 0, 1.101}, {0, 0.004, 0}), floor);
  REQUIRE(points.size() == 4);
  for (const ContactPoint& each : points) {
    CHECK(each.normal.z == Approx(1));
    CHECK(each.gap == Approx(each.point.z - 1).epsilon(1e-12));
  }
  CHECK(least_gap(points) ==
        Approx(0.101 - 0.1 * (std::sin(0.004) + std::cos(0.004))).epsilon(1e-12));
}

TEST_CASE("cubes that share a face, an edge or a corner never overlap") {
  const Shape cube = Shape::primitive(Shape::box, {0.05, 0.05, 0.05});
  for (double x : {-0.1, 0.0, 0.1})
    for (double y : {-0.1, 0.0, 0.1})
      for (double z : {-0.1, 0.1})
        for (const ContactPoint& each : points_of(cube, at({x, y, z}), cube))
          CHECK(each.gap > -1e-9);
}

TEST_CASE("a ball that will miss an edge is given a plane that lets it pass") {
  const Shape ball = Shape::primitive(Shape::sphere, {0.01, 0.01, 0.01}),
              block = Shape::primitive(Shape::box, {1, 1, 1});
  const Vec3 path{0, 0, -0.008};
  const ContactPoints points = points_of(ball, at({1.0101, 0, 1.006}), block, vec6(path, {}));
  REQUIRE(points.size() == 1);
  CHECK(points[0].gap + dot(points[0].normal, path) >= 0);
}

TEST_CASE("a ring contains its wall and not its bore, however it is wound") {
  std::mt19937 random(0);
  std::uniform_real_distribution<double> anywhere(-2.5, 2.5);
  for (double turned : {0.0, 0.5, 1.0}) {
    Drawn drawn = ring(1, 2, 1, 200);
    for (Corners& corners : drawn.triangles)
      if (std::bernoulli_distribution(turned)(random)) std::swap(corners[0], corners[1]);
    const TriangleMesh mesh = mesh_of(drawn);
    REQUIRE(mesh.is_closed);
    for (int i = 0; i < 300; ++i) {
      const Vec3 point{anywhere(random), anywhere(random), anywhere(random) / 2};
      const double radius = std::hypot(point.x, point.y);
      const double depth = std::min({radius - 1, 2 - radius, point.z, 1 - point.z});
      if (std::abs(depth) < 1e-3) continue;  // within the facets' sagitta
      CHECK(mesh.contains(point) == (depth > 0));
      if (depth > 0) CHECK(norm(*mesh.nearest(point, 9) - point) == Approx(depth).epsilon(3e-4));
    }
  }
}

TEST_CASE("a mesh with a triangle missing has no inside") {
  Drawn drawn = ring(1, 2, 1, 8);
  drawn.triangles.pop_back();
  CHECK_FALSE(mesh_of(drawn).contains({1.5, 0.1, 0.5}));
}

TEST_CASE("the hierarchy finds the distance that a search of all triangles does") {
  const TriangleMesh first = mesh_of(ring(0.3, 0.5, 0.2, 7)), second = mesh_of(ring(1, 2, 1, 9));
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (int i = 0; i < 20; ++i) {
    const Pose pose = at({normal(random), normal(random), 1 + normal(random)},
                         {normal(random), normal(random), 0});
    double least = INFINITY;
    for (int a = 0; a < int(first.faces.size()); ++a)
      for (int b = 0; b < int(second.faces.size()); ++b)
        least =
            std::min(least, Separation::between(pose * first.triangle(a), second.triangle(b)).gap);
    CHECK(MeshPair(first, pose, second).nearest(9, 1).gap == Approx(least).epsilon(1e-12));
  }
}

TEST_CASE("a square tube in a square bore has the gap that was drawn, of either sign") {
  const double flats = std::sqrt(0.5), play = 2e-5;
  const TriangleMesh tube = mesh_of(ring(0.005, 0.01, 0.02, 4)),
                     plate = mesh_of(ring(0.01 + play / flats, 0.05, 0.03, 4));
  for (double shift : {0.0, 1e-5, 5e-5, 3e-4}) {
    ContactPoints points;
    MeshPair(tube, at({shift * flats, shift * flats, 0.02}), plate).add_points(1e-4, {}, 0, points);
    const auto is_on_wall = [&](const ContactPoint& each) {
      return dot(each.normal, {-flats, -flats, 0}) > 0.999 &&
             std::abs(each.gap - (play - shift)) < 1e-12;
    };
    CHECK(std::count_if(points.begin(), points.end(), is_on_wall) >= 2);
  }
}

TEST_CASE("two thin plates that lie on each other do not hold each other by their far sides") {
  const TriangleMesh washer = mesh_of(ring(0.01, 0.02, 1e-4, 6));
  ContactPoints points;
  MeshPair(washer, at({0.001, 0, 1.5e-4}), washer).add_points(1e-3, {}, 1e-3, points);
  REQUIRE_FALSE(points.empty());
  CHECK(least_gap(points) == Approx(5e-5).epsilon(1e-12));
}
