// Small fixed-size vectors. A spatial vector is linear part first, in world axes and about the
// world's origin, as in Pinocchio's Jacobians.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace torquelab {

using Vector = std::vector<double>;

struct Vec3 {
  double x = 0, y = 0, z = 0;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double norm(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 normalized(Vec3 a) { return (1 / norm(a)) * a; }
inline Vec3 vec3(const double* p) { return {p[0], p[1], p[2]}; }
inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Vec3 times(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline Vec3 absolute(Vec3 a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
inline Vec3 lesser(Vec3 a, Vec3 b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}
inline Vec3 greater(Vec3 a, Vec3 b) { return -lesser(-a, -b); }
inline void put(Vec3 a, double* p) { p[0] = a.x, p[1] = a.y, p[2] = a.z; }

// A unit vector at right angles to the unit vector `n`.
inline Vec3 perpendicular(Vec3 n) {
  return normalized(cross(n, std::abs(n.x) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
}

struct Mat3 {
  Vec3 x, y, z;  // columns

  Vec3 operator*(Vec3 v) const { return v.x * x + v.y * y + v.z * z; }
  Vec3 transposed_times(Vec3 v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
  Mat3 operator*(const Mat3& m) const { return {*this * m.x, *this * m.y, *this * m.z}; }
  Mat3 transposed() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }
  Vec3 solve(Vec3 v) const {
    return (1 / dot(x, cross(y, z))) *
           Vec3{dot(v, cross(y, z)), dot(v, cross(z, x)), dot(v, cross(x, y))};
  }
};

inline Mat3 mat3(const double* columns) {
  return {vec3(columns), vec3(columns + 3), vec3(columns + 6)};
}

struct Pose {
  Mat3 rotation{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Vec3 position;

  Vec3 operator*(Vec3 point) const { return rotation * point + position; }
  Pose operator*(const Pose& p) const { return {rotation * p.rotation, *this * p.position}; }
  // A point or a pose as seen from this pose.
  Vec3 seeing(Vec3 point) const { return rotation.transposed_times(point - position); }
  Pose seeing(const Pose& other) const {
    return {rotation.transposed() * other.rotation, seeing(other.position)};
  }
};

// A box along the axes.
struct Bounds {
  Vec3 centre, half;

  static Bounds between(Vec3 low, Vec3 high) { return {0.5 * (low + high), 0.5 * (high - low)}; }
  Bounds widened(double by) const { return {centre, half + Vec3{by, by, by}}; }
  double reach(Vec3 direction) const {
    return dot(direction, centre) + dot(absolute(direction), half);
  }
  double distance_to(const Bounds& other) const {
    return norm(greater(absolute(centre - other.centre) - half - other.half, {}));
  }
  bool overlaps(const Bounds& other) const {
    const Vec3 apart = absolute(centre - other.centre) - half - other.half;
    return apart.x <= 0 && apart.y <= 0 && apart.z <= 0;
  }
  // The bounds of this box once it is at `pose`.
  Bounds at(const Pose& pose) const {
    const Mat3& r = pose.rotation;
    return {pose * centre,
            half.x * absolute(r.x) + half.y * absolute(r.y) + half.z * absolute(r.z)};
  }
};

struct Quaternion {
  Vec3 vector;
  double scalar = 1;

  static Quaternion at(const double* xyzw) { return {vec3(xyzw), xyzw[3]}; }
  static Quaternion of(Vec3 rotation_vector) {
    const double angle = norm(rotation_vector);
    return {(angle > 0 ? std::sin(angle / 2) / angle : 0) * rotation_vector, std::cos(angle / 2)};
  }
  // From its largest component, which keeps the others exact.
  static Quaternion of(const Mat3& r) {
    const double fours[] = {1 + r.x.x + r.y.y + r.z.z, 1 + r.x.x - r.y.y - r.z.z,
                            1 - r.x.x + r.y.y - r.z.z, 1 - r.x.x - r.y.y + r.z.z};
    const Vec3 skew{r.y.z - r.z.y, r.z.x - r.x.z, r.x.y - r.y.x};
    const double xy = r.x.y + r.y.x, xz = r.x.z + r.z.x, yz = r.y.z + r.z.y;
    const Quaternion scaled[] = {{skew, fours[0]},
                                 {{fours[1], xy, xz}, skew.x},
                                 {{xy, fours[2], yz}, skew.y},
                                 {{xz, yz, fours[3]}, skew.z}};
    const int largest = std::max_element(fours, fours + 4) - fours;
    const double scale = 0.5 / std::sqrt(fours[largest]);
    return {scale * scaled[largest].vector, scale * scaled[largest].scalar};
  }
  Quaternion inverse() const { return {-vector, scalar}; }
  Quaternion operator*(const Quaternion& b) const {
    return {scalar * b.vector + b.scalar * vector + cross(vector, b.vector),
            scalar * b.scalar - dot(vector, b.vector)};
  }
  Vec3 rotation_vector() const {
    const double sine = norm(vector);
    return (sine > 0 ? std::copysign(2 * std::atan2(sine, std::abs(scalar)), scalar) / sine : 0) *
           vector;
  }
  Mat3 matrix() const {
    const auto turned = [&](Vec3 v) {
      return v + 2 * cross(vector, cross(vector, v) + scalar * v);
    };
    return {turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1})};
  }
  void put_normalized(double* xyzw) const {
    const double length = std::sqrt(dot(vector, vector) + scalar * scalar);
    for (double part : {vector.x, vector.y, vector.z, scalar}) *xyzw++ = part / length;
  }
};

struct Inertia {
  double mass = 0;
  Vec3 centre;
  Mat3 about_centre;

  Inertia at(const Pose& pose) const {
    return {mass, pose * centre, pose.rotation * about_centre * pose.rotation.transposed()};
  }

  // Takes `other` on, as one rigid body.
  void absorb(const Inertia& other) {
    const double share = other.mass > 0 ? other.mass / (mass + other.mass) : 0;
    const Vec3 d = other.centre - centre, moment = mass * share * d;
    const double polar = dot(moment, d);
    about_centre.x = about_centre.x + other.about_centre.x + Vec3{polar, 0, 0} - d.x * moment;
    about_centre.y = about_centre.y + other.about_centre.y + Vec3{0, polar, 0} - d.y * moment;
    about_centre.z = about_centre.z + other.about_centre.z + Vec3{0, 0, polar} - d.z * moment;
    centre = centre + share * d;
    mass += other.mass;
  }
};

using Vec6 = std::array<double, 6>;
using Mat6 = std::array<Vec6, 6>;

inline Vec6 vec6(Vec3 a, Vec3 b) { return {a.x, a.y, a.z, b.x, b.y, b.z}; }
inline Vec3 linear(const Vec6& v) { return vec3(v.data()); }
inline Vec3 angular(const Vec6& v) { return vec3(v.data() + 3); }
inline Vec6 force_at(Vec3 point, Vec3 force) { return vec6(force, cross(point, force)); }
inline Vec6 wrench_at(Vec3 point, Vec3 force, Vec3 torque) {
  return vec6(force, cross(point, force) + torque);
}
inline Vec6 cross(const Vec6& twist, const Vec6& other) {
  return vec6(cross(angular(twist), linear(other)) + cross(linear(twist), angular(other)),
              cross(angular(twist), angular(other)));
}
inline Vec3 velocity_at(Vec3 point, const Vec6& twist) {
  return linear(twist) + cross(angular(twist), point);
}

inline Vec6 momentum_of(const Inertia& body, const Vec6& twist) {
  const Vec3 linear = body.mass * velocity_at(body.centre, twist);
  return vec6(linear, body.about_centre * angular(twist) + cross(body.centre, linear));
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
