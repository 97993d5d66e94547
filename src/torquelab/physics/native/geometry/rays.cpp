#include "geometry/rays.hpp"

#include "geometry/grid.hpp"

namespace torquelab {
namespace {

// Cell by cell. Past its edges the field goes on, but is followed only for as far again.
double to_field(const Ray& ray, const Heightfield& field, double reach) {
  const Grid grid{field};
  if (grid.below(ray.origin).gap <= 0) return 0;
  const Vec3 half{field.columns * field.cell_x, field.rows * field.cell_y, field.summit};
  const auto [near, far] = ray.within({{}, half}, reach);
  const double stride = std::min(field.cell_x, field.cell_y) /
                        std::max(std::hypot(ray.direction.x, ray.direction.y), 1e-9);
  double found = INFINITY;
  for (double along = near; along <= std::min(far, found); along += stride) {
    const Vec3 from = ray.at(along), to = ray.at(std::min(along + stride, far));
    grid.for_each_face(lesser(from, to), greater(from, to), [&](const Grid::Face& face) {
      found = std::min(found, ray.distance_to(grid.triangle(face)));
    });
  }
  return found;
}

// Where a line is within a unit of the origin: from the first to the second, if at all.
std::pair<double, double> within_unit(Vec3 origin, Vec3 direction) {
  const double a = dot(direction, direction), b = dot(origin, direction),
               c = dot(origin, origin) - 1;
  if (a == 0) return {c <= 0 ? -INFINITY : INFINITY, INFINITY};
  if (b * b < a * c) return {INFINITY, INFINITY};
  const double root = std::sqrt(b * b - a * c);
  return {(-b - root) / a, (-b + root) / a};
}

std::pair<double, double> within_slab(double origin, double direction, double half) {
  const double a = (-half - origin) / direction, b = (half - origin) / direction;
  return {std::fmin(a, b), std::fmax(a, b)};
}

// The start of what some stretches of a ray have in common.
double first_in_all(std::initializer_list<std::pair<double, double>> stretches) {
  double near = 0, far = INFINITY;
  for (const auto& [from, to] : stretches) near = std::fmax(near, from), far = std::fmin(far, to);
  return near <= far ? near : INFINITY;
}

double to_ellipsoid(Vec3 origin, Vec3 direction, Vec3 radii) {
  const Vec3 scale{1 / radii.x, 1 / radii.y, 1 / radii.z};
  return first_in_all({within_unit(times(origin, scale), times(direction, scale))});
}

double to_cylinder(const Ray& ray, double radius, double half_length) {
  const Vec3 scale{1 / radius, 1 / radius, 0};
  return first_in_all({within_unit(times(ray.origin, scale), times(ray.direction, scale)),
                       within_slab(ray.origin.z, ray.direction.z, half_length)});
}

// Visits the function that gives a ray's distance within a reach, so that a loop chooses it once.
template <class Visit>
void with_distance_to(const Shape& shape, Visit visit) {
  const Vec3 half = shape.bounds.half;
  switch (shape.kind) {
    case Shape::sphere:
    case Shape::ellipsoid:
      return visit([=](Ray ray, double) { return to_ellipsoid(ray.origin, ray.direction, half); });
    case Shape::capsule:
      return visit([=](Ray ray, double) {
        const Vec3 end{0, 0, half.z - half.x}, radii{half.x, half.x, half.x};
        // Where it enters the endless cylinder tells which end it can meet.
        const double side = to_cylinder(ray, half.x, INFINITY);
        if (side == INFINITY) return side;
        const double height = ray.at(side).z;
        if (std::abs(height) <= end.z) return side;
        return to_ellipsoid(ray.origin - std::copysign(1.0, height) * end, ray.direction, radii);
      });
    case Shape::cylinder:
      return visit([=](Ray ray, double) { return to_cylinder(ray, half.x, half.z); });
    case Shape::box:
      return visit([=](Ray ray, double) {
        const auto [o, d] = ray;
        return first_in_all({within_slab(o.x, d.x, half.x), within_slab(o.y, d.y, half.y),
                             within_slab(o.z, d.z, half.z)});
      });
    case Shape::hull:
      return visit([&](Ray ray, double reach) {
        if (shape.mesh) return shape.mesh->get().distance_along(ray, reach);
        const TriangleMesh& facets = shape.facets->get();
        if (shape.bounds.overlaps({ray.origin, {}}) && facets.contains(ray.origin)) return 0.0;
        return facets.distance_along(ray, reach);
      });
    case Shape::heightfield:
      return visit([&](Ray ray, double reach) { return to_field(ray, shape.field, reach); });
    default:
      return visit([](Ray ray, double) -> double {
        const double height = ray.origin.z, rise = ray.direction.z;
        return height <= 0 ? 0 : rise < 0 ? -height / rise : INFINITY;
      });
  }
}

}  // namespace

double distance_along(const Ray& ray, const Shape& shape, double reach) {
  double found;
  with_distance_to(shape, [&](auto distance) { found = distance(ray, reach); });
  return found <= reach ? found : INFINITY;
}

void shorten_at(const Shape& shape, const Pose& placed, Range<const Ray> rays, double* lengths) {
  const Pose pose = placed;  // which the lengths then cannot overlap
  const Vec3 centre = pose * shape.bounds.centre;
  const double radius = norm(shape.bounds.half) + 1e-6;
  const bool is_bounded = shape.is_bounded();
  with_distance_to(shape, [&](auto distance) {
    for (const Ray& ray : rays) {
      double& length = *lengths++;
      if (is_bounded) {
        const Vec3 way = centre - ray.origin;
        const double along = dot(way, ray.direction);
        if (along - radius > length || dot(way, way) - along * along > radius * radius) continue;
      }
      length = std::fmin(length, distance(ray.seen_from(pose), length));
    }
  });
}

}  // namespace torquelab
