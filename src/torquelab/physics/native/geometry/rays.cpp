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

double to_shape(const Ray& ray, const Shape& shape, double reach) {
  const auto [o, d] = ray;
  const Vec3 half = shape.bounds.half;
  switch (shape.kind) {
    case Shape::sphere:
    case Shape::ellipsoid:
      return to_ellipsoid(o, d, half);
    case Shape::capsule: {
      const Vec3 end{0, 0, half.z - half.x}, radii{half.x, half.x, half.x};
      return std::min({to_cylinder(ray, half.x, end.z), to_ellipsoid(o - end, d, radii),
                       to_ellipsoid(o + end, d, radii)});
    }
    case Shape::cylinder:
      return to_cylinder(ray, half.x, half.z);
    case Shape::box:
      return first_in_all({within_slab(o.x, d.x, half.x), within_slab(o.y, d.y, half.y),
                           within_slab(o.z, d.z, half.z)});
    case Shape::hull:
      if (shape.mesh) return shape.mesh->get().distance_along(ray, reach);
      if (shape.bounds.overlaps({o, {}}) && shape.facets->get().contains(o)) return 0;
      return shape.facets->get().distance_along(ray, reach);
    case Shape::heightfield:
      return to_field(ray, shape.field, reach);
    default:
      return o.z <= 0 ? 0 : d.z < 0 ? -o.z / d.z : INFINITY;
  }
}

}  // namespace

double distance_along(const Ray& ray, const Shape& shape, double reach) {
  const double found = to_shape(ray, shape, reach);
  return found <= reach ? found : INFINITY;
}

}  // namespace torquelab
