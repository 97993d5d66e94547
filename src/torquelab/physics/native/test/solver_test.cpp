// The solver on rows and patches that are written out here, against closed forms and its own laws.
#include "solver/solver.hpp"

#include <doctest/doctest.h>

#include <random>

#include "constraints/spring_damper.hpp"

using namespace torquelab;
using doctest::Approx;

namespace {

constexpr double step = 1e-3, gravity = 9.81;

TreeParts free_body(double mass) {
  TreeParts tree;
  const double moment = 0.004 * mass;
  tree.bodies = {
      {-1, Body::translation, {}, {}, {}},
      {0, Body::ball, {}, {}, {mass, {}, {{moment, 0, 0}, {0, moment, 0}, {0, 0, moment}}}}};
  for (int dof = 0; dof < 6; ++dof) tree.dofs.push_back({0, 0, 0, 0, 0, dof, 1});
  return tree;
}

Model model_of(const Vector& masses) {
  ModelParts parts{step, {0, 0, -gravity}};
  parts.most_iterations = 100, parts.tolerance = 1e-9;
  std::vector<TreeParts> trees;
  for (double mass : masses) trees.push_back(free_body(mass));
  return {parts, trees};
}

// Free bodies at the origin, of which the first has a velocity.
struct Bench {
  explicit Bench(const Vector& masses, Vec3 velocity = {})
      : model(model_of(masses)), row(model.layout.width) {
    for (const auto& tree : model.trees) row[tree->first_q + 6] = 1;
    put(velocity, &row[model.layout.v.start]);
    for (TreeState* each : trees.all) {
      each->predict(row.data(), pushes, false);
      each->find_twists(trees.predicted, trees.predicted_twists);
    }
  }

  // A second of -1 is the ground.
  void touch(int first, int second, const std::vector<Vec3>& points, Vec3 normal, double friction,
             Softness softness = {}) {
    const int start = problem.contacts.size();
    const Vec3 relative = vec3(trees[first].v) - (second < 0 ? Vec3{} : vec3(trees[second].v));
    for (Vec3 point : points) {
      Contact& contact = problem.contacts.emplace_back();
      contact.point = point, contact.normal = force_at(point, normal);
      contact.friction_axes[0] = force_at(point, perpendicular(normal));
      contact.friction_axes[1] = force_at(point, cross(normal, perpendicular(normal)));
      contact.friction_coefficient = friction, contact.friction.axes = friction > 0 ? 2 : 0;
      contact.push = SpringDamper(softness, step).push(0, dot(normal, relative));
    }
    problem.patches.push_back(
        {model.last_dof(first, 1), model.last_dof(second, 1), start, int(problem.contacts.size())});
  }

  void solve() {
    solver.solve(problem, Sleep(model.trees.size()), true);
    solver.bounce();
    REQUIRE(solver.convergence.residual <= model.tolerance);
  }

  Model model;
  Vector row;
  std::vector<Push> pushes;
  Trees trees{model};
  Solver solver{trees};
  Problem problem;
};

const std::vector<Vec3> corners{{0.1, 0.1, 0}, {-0.1, 0.1, 0}, {-0.1, -0.1, 0}, {0.1, -0.1, 0}};

}  // namespace

TEST_CASE("a sparse matrix is solved as it multiplies") {
  const Sparsity sparsity({{}, {0}, {}, {2}, {1, 3}, {0, 4}});
  std::mt19937 random(0);
  std::uniform_real_distribution<double> entry(-1, 1);
  Vector values(sparsity.entry_count()), x(6), product(6);
  for (double& each : values) each = entry(random);
  for (int i = 0; i < 6; ++i) values[sparsity.diagonal(i)] = 6, x[i] = entry(random);
  sparsity.multiply(values.data(), x.data(), product.data());
  sparsity.factor(values.data());
  sparsity.solve(values.data(), product.data());
  for (int i = 0; i < 6; ++i) CHECK(product[i] == Approx(x[i]).epsilon(1e-13));
}

TEST_CASE("a row gives its spring's impulse, within its bounds") {
  const int dofs[] = {0, 6};
  const double slopes[] = {1, -1};
  for (double bound : {0.1, double(INFINITY)}) {
    Bench bench({2, 3}, {1, 0, 0});
    bench.problem.rows.push_back({{dofs, dofs + 2}, slopes, {0.2, 0.5, 0, -bound, bound}});
    bench.solve();
    const double impulse = std::max((0.2 - 1) / (0.5 + 1.0 / 2 + 1.0 / 3), -bound);
    CHECK(bench.trees.next[0] == Approx(1 + impulse / 2).epsilon(1e-9));
    CHECK(bench.trees.next[6] == Approx(-impulse / 3).epsilon(1e-9));
  }
}

TEST_CASE("four corners share a load evenly, whatever they carried before") {
  Bench bench({2});
  bench.touch(0, -1, corners, {0, 0, 1}, 0);
  bench.problem.contacts[0].push.impulse = bench.problem.contacts[2].push.impulse = gravity * step;
  bench.solve();
  for (const Contact& each : bench.problem.contacts)
    CHECK(each.push.impulse / (2 * gravity * step) == Approx(0.25).epsilon(1e-3));
}

TEST_CASE("what slides loses mu g h along its way and stays down, and what is slower stops") {
  for (double speed : {1.0, 0.004}) {
    Bench bench({2}, speed * Vec3{0.6, 0.8, 0});
    bench.touch(0, -1, corners, {0, 0, 1}, 0.5);
    bench.solve();
    const Vec3 expected = std::max(speed - 0.5 * gravity * step, 0.0) * Vec3{0.6, 0.8, 0};
    CHECK(norm(vec3(bench.trees[0].next) - expected) < 2e-7);  // the give of a stiff contact
  }
}

TEST_CASE("sweeps and Newton's method give one answer") {
  Bench bench({1, 2, 0.5}, {0.3, 0, -0.2});
  bench.touch(0, 1, corners, {0, 0, 1}, 0.3), bench.touch(1, 2, corners, {0, 0, 1}, 0.3);
  bench.touch(2, -1, corners, {0, 0, 1}, 0.8);
  bench.solve();
  const Vector by_newton = bench.trees.next;
  Island& island = bench.solver.islands[0];
  island.for_each_contact([](Contact& each) { each.push.impulse = 0, each.friction.impulse = {}; });
  Sweeps sweeps(bench.trees);
  for (int round = 0; round < 10; ++round) sweeps.solve(island, 0);
  for (std::size_t dof = 0; dof < by_newton.size(); ++dof)
    CHECK(std::abs(bench.trees.next[dof] - by_newton[dof]) < 1e-4);
}

TEST_CASE("an impact passes along a row of balls") {
  const Softness bouncy{0, 1e-9};
  Bench bench({1, 1, 1, 1}, {1, 0, 0});
  for (int ball = 0; ball < 3; ++ball) bench.touch(ball + 1, ball, {{}}, {1, 0, 0}, 0, bouncy);
  bench.solve();
  for (int ball = 0; ball < 4; ++ball) {
    CHECK(bench.trees[ball].next[0] == Approx(ball == 3).epsilon(1e-4));
    CHECK(bench.solver.drift(bench.trees[ball])[0] == Approx(0.25).epsilon(1e-4));
  }
}

TEST_CASE("a soft stop with an empty tank holds its load and does not lift it") {
  const SpringDamper spring({0.02, 1, Impedance{0.9, 0.95, 1e-3, 0.5, 2, 1}}, step);
  Law law = spring.push(-0.01, 0);
  law.impulse = 0.01;
  REQUIRE(law.target - law.compliance * law.impulse > 0.01);
  spring.limit_by_tank(law, 0, law.impulse);
  CHECK(law.target - law.compliance * law.impulse == Approx(0));
}
