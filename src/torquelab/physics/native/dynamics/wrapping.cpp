#include "dynamics/wrapping.hpp"

#include <complex>

namespace torquelab {
namespace planar {

using Point = std::complex<double>;

double cross(Point a, Point b) { return (std::conj(a) * b).imag(); }
double length(Point a) { return std::sqrt(std::norm(a)); }

// Through a ring, which it touches where it makes equal angles with the radius.
Arc<Point> through(Point from, Point to, double radius) {
  Point low = from / length(from), high = to / length(to), middle;
  for (int halving = 0; halving < 40; ++halving) {
    middle = (low + high) / length(low + high);
    const Point back = from - radius * middle, on = to - radius * middle;
    const double pull = cross(middle, back / length(back) + on / length(on));
    (pull * cross(from, to) > 0 ? low : high) = middle;
  }
  return {radius * middle, radius * middle, 0};
}

// `turn` is +1 to pass anticlockwise, and -1 clockwise. The length is negative if that is clear.
Arc<Point> around(Point from, Point to, double radius, double turn) {
  const auto tangent = [&](Point end, double way) {
    return end * radius / std::norm(end) *
           Point(radius, way * std::sqrt(std::norm(end) - radius * radius));
  };
  const double sweep = turn * std::arg(std::conj(from) * to);
  const double angle = (sweep < 0 ? sweep + 2 * M_PI : sweep) - std::acos(radius / length(from)) -
                       std::acos(radius / length(to));
  return {tangent(from, turn), tangent(to, -turn), radius * angle};
}

// The circle is about the origin.
std::optional<Arc<Point>> wrap(Point from, Point to, double radius, std::optional<Point> side,
                               bool is_ring) {
  if (std::min(length(from), length(to)) <= radius || std::norm(to - from) < 1e-15) return {};
  const double short_way = cross(from, to) < 0 ? -1 : 1;
  // It is as if laid over the side site and then pulled tight.
  const bool is_behind =
      side && !is_ring && short_way * cross(*side, from) > 0 && short_way * cross(to, *side) > 0;
  const auto arc = around(from, to, radius, is_behind ? -short_way : short_way);
  if (is_ring) return arc.length < 0 ? std::optional(through(from, to, radius)) : std::nullopt;
  return arc.length > 0 ? std::optional(arc) : std::nullopt;
}

}  // namespace planar

std::optional<Arc<Vec3>> wrap(Vec3 from, Vec3 to, double radius, bool is_sphere,
                              std::optional<Vec3> side) {
  Vec3 x{1, 0, 0}, y{0, 1, 0};
  if (is_sphere) {
    if (norm(from) <= radius) return {};
    x = normalized(from);
    const Vec3 across = to - dot(to, x) * x;
    y = norm(across) > 1e-12 ? normalized(across) : perpendicular(x);
  }
  const auto flat = [&](Vec3 point) { return planar::Point(dot(point, x), dot(point, y)); };
  const auto arc =
      planar::wrap(flat(from), flat(to), radius, side ? std::optional(flat(*side)) : std::nullopt,
                   side && norm(*side) < radius);
  if (!arc) return {};
  // On a cylinder it climbs evenly along the whole way.
  const double before = planar::length(arc->first - flat(from));
  const double whole = before + arc->length + planar::length(arc->last - flat(to));
  const double climb = is_sphere ? 0 : (to.z - from.z) / whole;
  const auto lifted = [&](planar::Point point, double along) {
    return point.real() * x + point.imag() * y + Vec3{0, 0, is_sphere ? 0 : from.z + climb * along};
  };
  return Arc<Vec3>{lifted(arc->first, before), lifted(arc->last, before + arc->length),
                   arc->length * std::sqrt(1 + climb * climb)};
}

}  // namespace torquelab
