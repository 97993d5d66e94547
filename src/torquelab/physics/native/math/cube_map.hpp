// A value for each direction, kept in square cells on the six faces of a cube.
#pragma once

#include "math/spatial.hpp"

namespace torquelab {

template <class Value>
class CubeMap {
 public:
  CubeMap() = default;
  // Each face has `side` by `side` cells. `value_at` is given a direction through the middle of
  // each.
  template <class ValueAt>
  CubeMap(int side, ValueAt value_at) : side_(side) {
    for (int face = 0; face < 6; ++face)
      for (int cell = 0; cell < side * side; ++cell) {
        double parts[3];
        parts[face / 2] = face % 2 ? -1 : 1;
        parts[(face / 2 + 1) % 3] = (2 * (cell / side) + 1.0) / side - 1;
        parts[(face / 2 + 2) % 3] = (2 * (cell % side) + 1.0) / side - 1;
        values_.push_back(value_at(vec3(parts)));
      }
  }

  bool empty() const { return values_.empty(); }
  // A direction that is zero or NaN gets the value of some cell.
  const Value& at(Vec3 direction) const {
    const Vec3 size = absolute(direction);
    const int axis = size.x >= std::max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    const double parts[] = {direction.x, direction.y, direction.z, direction.x, direction.y};
    const double scale = 0.5 * side_ / std::abs(parts[axis]);
    const auto index = [&](double part) {
      return int(std::fmin(std::fmax(0.5 * side_ + scale * part, 0), side_ - 1));
    };
    const int face = 2 * axis + (parts[axis] < 0);
    return values_[(face * side_ + index(parts[axis + 1])) * side_ + index(parts[axis + 2])];
  }

 private:
  int side_ = 0;
  std::vector<Value> values_;
};

}  // namespace torquelab
