#include "sensors/ray_sensor.hpp"

#include <numeric>

namespace torquelab {
namespace {

constexpr int smallest_bundle = 16;
constexpr double ray_margin = 1e-6;  // m, for rounding

}  // namespace

RaySensor::RaySensor(Mount mount, const std::vector<Ray>& rays)
    : mount_(mount), places_(rays.size()) {
  std::iota(places_.begin(), places_.end(), 0);
  Vec3 low = rays.at(0).origin, high = low;
  for (const Ray& ray : rays) {
    const Vec3 end = ray.at(std::min(mount.reach, 1e9));
    low = lesser(low, lesser(ray.origin, end)), high = greater(high, greater(ray.origin, end));
  }
  seen_ = Bounds::between(low, high).widened(ray_margin);
  bundle(rays, 0, rays.size());
  for (int place : places_) rays_.push_back(rays[place]);
}

// Halves them along the axis on which they have spread most after a metre.
void RaySensor::bundle(const std::vector<Ray>& rays, int first, int end) {
  const Range<int> own{places_.data() + first, places_.data() + end};
  Vec3 origins, directions, low = rays[places_[first]].at(1), high = low;
  for (int i : own) {
    origins = origins + rays[i].origin, directions = directions + rays[i].direction;
    low = lesser(low, rays[i].at(1)), high = greater(high, rays[i].at(1));
  }
  const Ray axis{(1.0 / (end - first)) * origins,
                 norm(directions) > 1e-6 ? normalized(directions) : Vec3{0, 0, 1}};
  double radius = 0, cosine = 1;
  for (int i : own) {
    radius = std::max(radius, norm(rays[i].origin - axis.origin));
    cosine = std::min(cosine, dot(rays[i].direction, axis.direction) - 1e-12);
  }
  const int number = bundles_.size(), middle = (first + end) / 2;
  const double sine = std::sqrt(std::max(1 - cosine * cosine, 0.0));
  bundles_.push_back({axis, radius + ray_margin, cosine, sine, first, end, 0});
  if (end - first > smallest_bundle) {
    const Vec3 spread = high - low;
    const Vec3 widest = spread.x >= std::max(spread.y, spread.z) ? Vec3{1, 0, 0}
                        : spread.y >= spread.z                   ? Vec3{0, 1, 0}
                                                                 : Vec3{0, 0, 1};
    std::nth_element(own.begin(), places_.data() + middle, own.end(), [&](int a, int b) {
      return dot(widest, rays[a].at(1)) < dot(widest, rays[b].at(1));
    });
    bundle(rays, first, middle), bundle(rays, middle, end);
  }
  bundles_[number].next = bundles_.size();
}

void RaySensor::cast(const Trees& trees, double* distances) const {
  Pose eye = trees.pose_of(mount_.anchor);
  if (mount_.is_level)
    eye.rotation =
        Quaternion::of(Vec3{0, 0, std::atan2(eye.rotation.x.y, eye.rotation.x.x)}).matrix();
  const double beyond = std::nextafter(mount_.reach, INFINITY);
  Vector nearest(rays_.size(), beyond);
  std::vector<std::pair<const Shape*, Pose>> targets;
  std::vector<std::pair<float, int>> order;  // the nearest first, as they hide the others
  targets.reserve(trees.model.geoms.size()), order.reserve(trees.model.geoms.size());
  for (const Geom& geom : trees.model.geoms) {
    if (geom.robot == mount_.robot && (mount_.is_level || geom.body == mount_.anchor.body))
      continue;
    const Pose pose = eye.seeing(trees.pose_of({geom.tree, geom.body, -1, geom.placement}));
    const Bounds bounds = geom.shape->bounds.at(pose);
    if (geom.shape->is_bounded() && !bounds.overlaps(seen_)) continue;
    order.emplace_back(geom.shape->is_bounded() ? dot(bounds.centre, bounds.centre) : 0,
                       targets.size());
    targets.emplace_back(geom.shape.get(), pose);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [_, i] : order) meet(*targets[i].first, targets[i].second, nearest.data());
  for (int i = 0; i < size(); ++i)
    distances[places_[i]] = nearest[i] < beyond ? nearest[i] : INFINITY;
}

void RaySensor::meet(const Shape& shape, const Pose& pose, double* nearest) const {
  const auto shorten = [&](int first, int end) {
    shorten_at(shape, pose, {rays_.data() + first, rays_.data() + end}, nearest + first);
  };
  if (!shape.is_bounded()) return shorten(0, size());
  const Vec3 centre = pose * shape.bounds.centre;
  const double radius = norm(shape.bounds.half);
  for (std::size_t i = 0; i < bundles_.size();) {
    const Bundle& bundle = bundles_[i];
    const Vec3 way = centre - bundle.axis.origin;
    const double along = dot(way, bundle.axis.direction), wide = radius + bundle.radius;
    const double squared = dot(way, way), aside = std::sqrt(std::max(squared - along * along, 0.0));
    // Whether the shape's ball is within reach, and meets the bundle's cone.
    bool is_near =
        along - wide <= mount_.reach &&
        (squared <= wide * wide || (aside * bundle.cosine - along * bundle.sine <= wide &&
                                    (along >= -wide || bundle.cosine < 0)));
    if (is_near && 4 * wide * wide > squared) {  // a wall's ball is far larger than the wall
      const double far = std::min(std::sqrt(squared) + wide, mount_.reach);
      const double stray = bundle.radius + far * std::sqrt(2 - 2 * bundle.cosine);
      const auto [from, to] = bundle.axis.seen_from(pose).within(shape.bounds.widened(stray), far);
      is_near = from <= to;
    }
    if (is_near && bundle.next == int(i) + 1) shorten(bundle.first, bundle.end);
    i = is_near ? i + 1 : bundle.next;
  }
}

}  // namespace torquelab
