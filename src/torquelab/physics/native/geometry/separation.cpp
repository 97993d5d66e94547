#include "geometry/separation.hpp"

#include <coal/internal/intersect.h>
#include <coal/narrowphase/gjk.h>

namespace torquelab {
namespace {

coal::Vec3s to_coal(Vec3 v) { return {v.x, v.y, v.z}; }
Vec3 from_coal(const coal::Vec3s& v) { return vec3(v.data()); }

Vec3 core_support(const Shape& shape, Vec3 direction, int& hint) {
  hint = shape.better_hint(direction, hint);
  return shape.core_support(direction, hint);
}

Vec3 core_support(const Triangle& corners, Vec3 direction, int&) {
  return *std::max_element(corners.begin(), corners.end(),
                           [&](Vec3 a, Vec3 b) { return dot(direction, a) < dot(direction, b); });
}

// Two shapes as coal sees them: by our own supports. Its own clear a flag for every vertex of a
// hull in each call, and its first search of a box in a process settles whether all are inflated,
// so that a run would depend on what came before it. The second is its shape 0, whose frame it
// works in.
template <class Second>
struct Difference : coal::details::MinkowskiDiff {
  Difference(const Shape& first, const Pose& pose, const Second& second, double second_skin)
      : first(first), pose(pose), second(second) {
    swept_sphere_radius << second_skin, first.skin();
    getSupportFunc = [](const MinkowskiDiff& base, const coal::Vec3s& direction,
                        coal::Vec3s& on_second, coal::Vec3s& on_first,
                        coal::support_func_guess_t& hints, coal::details::ShapeSupportData*) {
      const auto& self = static_cast<const Difference&>(base);
      const Vec3 d = from_coal(direction), own = self.pose.rotation.transposed_times(-d);
      on_second = to_coal(core_support(self.second, d, hints[0]));
      on_first = to_coal(self.pose * core_support(self.first, own, hints[1]));
    };
  }

  const Shape& first;
  const Pose& pose;
  const Second& second;
};

}  // namespace

const char* coal_version() { return COAL_VERSION; }

Vec3 nearest_on(const Triangle& triangle, Vec3 point) {
  const auto [a, b, c] = triangle;
  const auto found =
      coal::Project::projectTriangle(to_coal(a), to_coal(b), to_coal(c), to_coal(point));
  const auto* shares = found.parameterization;
  return found.sqr_distance < 0 ? Vec3{NAN, NAN, NAN}
                                : shares[0] * a + shares[1] * b + shares[2] * c;
}

struct Separation::Solver {
  ContactPoint solve(const coal::details::MinkowskiDiff& shapes, Vec3 guess,
                     std::array<int, 2> hints) {
    const coal::Vec3s start = dot(guess, guess) > 0 ? to_coal(-guess) : coal::Vec3s(0.6, 0, -0.8);
    coal::Vec3s on_second, on_first, normal;
    double gap;
    if (gjk.evaluate(shapes, start, {hints[1], hints[0]}) != gjk.Collision) {
      gjk.getWitnessPointsAndNormal(shapes, on_second, on_first, normal);
      gap = gjk.distance;
    } else if (epa.evaluate(gjk, -start) != epa.FallBack) {
      epa.getWitnessPointsAndNormal(shapes, on_second, on_first, normal);
      gap = std::min(0.0, -epa.depth);
    } else {
      return {{}, {}, -INFINITY};
    }
    return {from_coal((on_second + on_first + gap * normal) / 2), from_coal(normal), gap};
  }

  coal::details::GJK gjk{128, 1e-8};  // the most iterations, and the tolerance in m
  coal::details::EPA epa{128, 1e-7};
};

Separation::Separation() : solver_(std::make_unique<Solver>()) {}

Separation::~Separation() = default;

ContactPoint Separation::between(const Shape& first, const Pose& pose, const Shape& second,
                                 Vec3 guess, std::array<int, 2> hints) {
  return solver_->solve(Difference(first, pose, second, second.skin()), guess, hints);
}

ContactPoint Separation::between(const Shape& first, const Pose& pose, const Triangle& second,
                                 Vec3 guess, int hint) {
  return solver_->solve(Difference(first, pose, second, 0), guess, {hint, 0});
}

ContactPoint Separation::between(const Triangle& first, const Triangle& second) {
  const coal::Vec3s s[] = {to_coal(first[0]), to_coal(first[1]), to_coal(first[2])};
  const coal::Vec3s t[] = {to_coal(second[0]), to_coal(second[1]), to_coal(second[2])};
  coal::Vec3s on_first, on_second;
  const double gap = std::sqrt(coal::TriangleDistance::sqrTriDistance(s, t, on_first, on_second));
  return {from_coal(on_first), gap > 0 ? from_coal((on_first - on_second) / gap) : Vec3{}, gap};
}

}  // namespace torquelab
