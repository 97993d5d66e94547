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

}  // namespace

double RayCaster::distance(const Ray& ray, const Shape& shape, double reach) {
  double found = INFINITY;
  if (shape.kind == Shape::plane) {
    if (ray.origin.z <= 0) return 0;
    if (ray.direction.z < 0) found = -ray.origin.z / ray.direction.z;
  } else if (shape.kind == Shape::heightfield) {
    found = to_field(ray, shape.field, reach);
  } else if (const auto [near, far] = ray.within(shape.bounds.widened(1e-4), reach); near <= far) {
    found = shape.mesh ? shape.mesh->get().distance_along(ray, reach)
                       : to_convex(ray, shape, near, far);
  }
  return found <= reach ? found : INFINITY;
}

// It can always go as far as the plane that parts it from the shape.
double RayCaster::to_convex(const Ray& ray, const Shape& shape, double along, double far) {
  constexpr double precision = 1e-7;  // m
  for (int step = 0; step < 50 && along <= far; ++step) {
    Pose pose;
    pose.position = ray.at(along);
    const ContactPoint nearest = separation_.between(tip_, pose, shape, {}, {0, 0});
    const double gap = nearest.gap + tip_.half_thickness,
                 closing = -dot(nearest.normal, ray.direction);
    if (gap < precision) return along;
    if (closing <= 0) break;
    along += gap / closing;
  }
  return INFINITY;
}

}  // namespace torquelab
