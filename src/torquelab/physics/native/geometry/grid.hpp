// A heightfield as a surface of triangles, in its frame.
#pragma once

#include "geometry/contact_point.hpp"
#include "geometry/shape.hpp"

namespace torquelab {

struct Grid {
  struct Vertex {
    int row, column;
  };
  using Face = std::array<Vertex, 3>;

  double height(Vertex v) const {
    return field.heights[std::clamp(v.row, 0, field.rows - 1) * field.columns +
                         std::clamp(v.column, 0, field.columns - 1)];
  }
  Vec3 at(Vertex v) const {
    return {(v.column - 0.5 * (field.columns - 1)) * field.cell_x,
            (v.row - 0.5 * (field.rows - 1)) * field.cell_y, height(v)};
  }
  Triangle triangle(const Face& face) const { return {at(face[0]), at(face[1]), at(face[2])}; }
  Vertex cell_under(Vec3 point) const {
    const auto index = [](double cells) {
      return int(std::floor(std::fmin(std::fmax(cells, -1e9), 1e9)));
    };
    return {index(point.y / field.cell_y + 0.5 * (field.rows - 1)),
            index(point.x / field.cell_x + 0.5 * (field.columns - 1))};
  }
  // Anticlockwise from above. Cells are split along the same diagonal as in MuJoCo.
  static Face half_of(Vertex cell, bool upper) {
    const Vertex far{cell.row + 1, cell.column + 1};
    if (upper) return {cell, far, {cell.row + 1, cell.column}};
    return {cell, {cell.row, cell.column + 1}, far};
  }
  // Against the plane of the triangle straight below.
  ContactPoint below(Vec3 point) const {
    const Vertex cell = cell_under(point);
    const Vec3 offset = point - at(cell);
    const Vec3 normal = normalized(
        area_of(triangle(half_of(cell, offset.y * field.cell_x > offset.x * field.cell_y))));
    return {point, normal, dot(normal, offset)};
  }

  // Visits the triangles of the cells under a box.
  template <class Visit>
  void for_each_face(Vec3 low, Vec3 high, Visit visit) const {
    const Vertex first = cell_under(low), last = cell_under(high);
    for (int row = first.row; row <= last.row; ++row)
      for (int column = first.column; column <= last.column; ++column)
        for (bool upper : {false, true}) visit(half_of({row, column}, upper));
  }
  // Whether any corner of those cells passes a test.
  template <class Holds>
  bool any_corner(Vec3 low, Vec3 high, Holds holds) const {
    const Vertex first = cell_under(low), last = cell_under(high);
    for (int row = first.row; row <= last.row + 1; ++row)
      for (int column = first.column; column <= last.column + 1; ++column)
        if (holds(Vertex{row, column})) return true;
    return false;
  }

  const Heightfield& field;
};

}  // namespace torquelab
