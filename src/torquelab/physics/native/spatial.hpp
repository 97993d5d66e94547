// Small fixed-size vectors. A spatial vector is linear part first, in world axes and about the
// world's origin, as in Pinocchio's Jacobians.
#pragma once

#include <array>
#include <cmath>

namespace torquelab {

struct Vec3 {
  double x = 0, y = 0, z = 0;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double norm(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 normalized(Vec3 a) { return (1 / norm(a)) * a; }
inline Vec3 vec3(const double* p) { return {p[0], p[1], p[2]}; }
inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Mat3 {
  Vec3 x, y, z;  // columns

  Vec3 operator*(Vec3 v) const { return v.x * x + v.y * y + v.z * z; }
  Vec3 transposed_times(Vec3 v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
  Mat3 operator*(const Mat3& m) const { return {*this * m.x, *this * m.y, *this * m.z}; }
  Mat3 transposed() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }
};

inline Mat3 mat3(const double* columns) {
  return {vec3(columns), vec3(columns + 3), vec3(columns + 6)};
}

struct Pose {
  Mat3 rotation;
  Vec3 position;

  Vec3 operator*(Vec3 point) const { return rotation * point + position; }
  // A point or a pose as seen from this pose.
  Vec3 seeing(Vec3 point) const { return rotation.transposed_times(point - position); }
  Pose seeing(const Pose& other) const {
    return {rotation.transposed() * other.rotation, seeing(other.position)};
  }
};

using Vec6 = std::array<double, 6>;
using Mat6 = std::array<Vec6, 6>;

inline Vec6 vec6(Vec3 a, Vec3 b) { return {a.x, a.y, a.z, b.x, b.y, b.z}; }
inline Vec3 linear(const Vec6& v) { return vec3(v.data()); }
inline Vec3 angular(const Vec6& v) { return vec3(v.data() + 3); }
inline Vec6 force_at(Vec3 point, Vec3 force) { return vec6(force, cross(point, force)); }
inline Vec3 velocity_at(Vec3 point, const Vec6& twist) {
  return linear(twist) + cross(angular(twist), point);
}

inline double dot(const Vec6& a, const Vec6& b) {
  return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) + (a[4] * b[4] + a[5] * b[5]);
}

// These take `v` by value, which tells the compiler that it is no part of `sum`.
inline void add_scaled(Vec6& sum, double scale, Vec6 v) {
  for (int i = 0; i < 6; ++i) sum[i] += scale * v[i];
}

inline void add_outer(Mat6& sum, double scale, Vec6 v) {
  for (int i = 0; i < 6; ++i) add_scaled(sum[i], scale * v[i], v);
}

}  // namespace torquelab
