// How far a ray goes before it meets a shape.
#pragma once

#include "geometry/triangles.hpp"

namespace torquelab {

struct Ray {
  Vec3 origin, direction;  // the second is a unit vector

  Vec3 at(double distance) const { return origin + distance * direction; }
  Ray seen_from(const Pose& pose) const {
    return {pose.seeing(origin), pose.rotation.transposed_times(direction)};
  }
};

class RayCaster {
 public:
  // The ray is in the shape's frame. Returns 0 from inside a solid, and infinity past `reach`.
  double distance(const Ray& ray, const Shape& shape, double reach) {
    double found = INFINITY;
    if (shape.kind == Shape::plane) {
      if (ray.origin.z <= 0) return 0;
      if (ray.direction.z < 0) found = -ray.origin.z / ray.direction.z;
    } else if (shape.kind == Shape::heightfield) {
      found = to_field(ray, shape.field, reach);
    } else if (const auto [near, far] = within(ray, shape.bounds, reach); near <= far) {
      found = shape.mesh ? to_mesh(ray, *shape.mesh, near, far) : to_convex(ray, shape, near, far);
    }
    return found <= reach ? found : INFINITY;
  }

 private:
  static constexpr double precision = 1e-7;  // m

  // The stretch of the ray that is inside a box.
  static std::pair<double, double> within(const Ray& ray, const Bounds& bounds, double reach) {
    const Vec6 line = vec6(ray.origin - bounds.centre, ray.direction);
    const Vec6 half = vec6(bounds.widened(1e-4).half, {});
    double near = 0, far = reach;
    for (int i = 0; i < 3; ++i) {
      const double a = (-half[i] - line[i]) / line[3 + i], b = (half[i] - line[i]) / line[3 + i];
      near = std::fmax(near, std::fmin(a, b)), far = std::fmin(far, std::fmax(a, b));
    }
    return {near, far};
  }

  // It can always go as far as the plane that parts it from the shape.
  double to_convex(const Ray& ray, const Shape& shape, double along, double far) {
    for (int step = 0; step < 50 && along <= far; ++step) {
      Pose pose;
      pose.position = ray.at(along);
      const ContactPoint touch = separation_.between(tip_, pose, shape, {}, {0, 0});
      const double gap = touch.gap + tip_.half_thickness,
                   closing = -dot(touch.normal, ray.direction);
      if (gap < precision) return along;
      if (closing <= 0) break;
      along += gap / closing;
    }
    return INFINITY;
  }

  static double to_triangle(const Ray& ray, const Triangle& triangle) {
    const auto [a, b, c] = triangle;
    const auto [u, v, along] = Mat3{b - a, c - a, -ray.direction}.solve(ray.origin - a);
    return u >= -1e-9 && v >= -1e-9 && u + v <= 1 + 1e-9 && along >= 0 ? along : INFINITY;
  }

  static double to_mesh(const Ray& ray, const TriangleMesh& mesh, double near, double far) {
    constexpr int pieces = 16;  // whose boxes hold far fewer triangles than the whole ray's
    double found = INFINITY;
    for (int piece = 0; piece < pieces; ++piece) {
      const double end = near + (far - near) * (piece + 1) / pieces;
      const Vec3 from = ray.at(end - (far - near) / pieces), to = ray.at(end);
      mesh.for_each_near(Bounds::between(lesser(from, to), greater(from, to)).widened(precision),
                         {}, [&](const Corners& corners) {
                           found = std::min(found, to_triangle(ray, mesh.triangle(corners)));
                         });
      if (found <= end) break;
    }
    return found;
  }

  // Cell by cell. Past its edges the field goes on, but is followed only for as far again.
  static double to_field(const Ray& ray, const Heightfield& field, double reach) {
    const GridSurface surface{field};
    if (surface.below(ray.origin).gap <= 0) return 0;
    const Vec3 half{field.columns * field.cell_x, field.rows * field.cell_y, field.summit};
    const auto [near, far] = within(ray, {{}, half}, reach);
    const double stride = std::min(field.cell_x, field.cell_y) /
                          std::max(std::hypot(ray.direction.x, ray.direction.y), 1e-9);
    double found = INFINITY;
    for (double along = near; along <= std::min(far, found); along += stride) {
      const Vec3 from = ray.at(along), to = ray.at(std::min(along + stride, far));
      const auto low = surface.cell_under(lesser(from, to)),
                 high = surface.cell_under(greater(from, to));
      for (int row = low.row; row <= high.row; ++row)
        for (int column = low.column; column <= high.column; ++column)
          for (bool upper : {false, true}) {
            const auto [a, b, c] = GridSurface::half_of({row, column}, upper);
            found =
                std::min(found, to_triangle(ray, {surface.at(a), surface.at(b), surface.at(c)}));
          }
    }
    return found;
  }

  Separation separation_;
  const Shape tip_ = Shape::primitive(Shape::sphere, {1e-3, 1e-3, 1e-3});
};

}  // namespace torquelab
