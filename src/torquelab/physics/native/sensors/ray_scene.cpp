#include "sensors/ray_scene.hpp"

namespace torquelab {

void RayScene::cast(const Trees& trees, const RaySensor& sensor, double* distances) {
  Pose eye = trees.pose_of(sensor.anchor);
  if (sensor.is_level)
    eye.rotation =
        Quaternion::of(Vec3{0, 0, std::atan2(eye.rotation.x.y, eye.rotation.x.x)}).matrix();
  // No ray leaves this box, which for a camera or a lidar is far less than all around it.
  Vec3 low = sensor.rays.at(0).origin, high = low;
  for (const Ray& ray : sensor.rays) {
    const Vec3 end = ray.at(std::min(sensor.reach, 1e9));
    low = lesser(low, lesser(ray.origin, end)), high = greater(high, greater(ray.origin, end));
  }
  const Bounds seen = Bounds::between(low, high);
  bounded_.clear(), unbounded_.clear(), nodes_.clear();
  for (const Geom& geom : trees.model.geoms) {
    if (geom.robot == sensor.robot && (sensor.is_level || geom.body == sensor.anchor.body))
      continue;
    const Pose pose = eye.seeing(trees.pose_of({geom.tree, geom.body, -1, geom.placement}));
    const Target target{geom.shape.get(), pose, geom.shape->bounds.at(pose).widened(1e-6)};
    if (!geom.shape->is_bounded())
      unbounded_.push_back(target);
    else if (target.bounds.overlaps(seen))
      bounded_.push_back(target);
  }
  if (!bounded_.empty()) build(0, bounded_.size());
  for (const Ray& ray : sensor.rays) *distances++ = nearest(ray, sensor.reach);
}

// Halves them along the axis on which they spread most. The half nearer the sensor comes first, so
// that what it hits spares a search of the other.
void RayScene::build(int first, int end) {
  const Range<Target> targets{bounded_.data() + first, bounded_.data() + end};
  Node node{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, -1};
  Vec3 low = node.low, high = node.high;
  for (const auto& [shape, pose, bounds] : targets) {
    node.low = lesser(node.low, bounds.centre - bounds.half);
    node.high = greater(node.high, bounds.centre + bounds.half);
    low = lesser(low, bounds.centre), high = greater(high, bounds.centre);
  }
  const int number = nodes_.size(), middle = (first + end) / 2;
  nodes_.push_back(node);
  if (end - first == 1) {
    nodes_[number].target = first;
  } else {
    const Vec3 spread = high - low;
    Vec3 axis = spread.x >= std::max(spread.y, spread.z) ? Vec3{1, 0, 0}
                : spread.y >= spread.z                   ? Vec3{0, 1, 0}
                                                         : Vec3{0, 0, 1};
    if (dot(axis, low + high) < 0) axis = -axis;
    std::nth_element(targets.begin(), bounded_.data() + middle, targets.end(),
                     [&](const Target& a, const Target& b) {
                       return dot(axis, a.bounds.centre) < dot(axis, b.bounds.centre);
                     });
    build(first, middle), build(middle, end);
  }
  nodes_[number].next = nodes_.size();
}

double RayScene::nearest(const Ray& ray, double reach) const {
  double found = INFINITY;
  const auto try_on = [&](const Target& target) {
    found = std::min(found, distance_along(ray.seen_from(target.pose), *target.shape, reach));
    reach = std::min(reach, found);
  };
  for (const Target& target : unbounded_) try_on(target);
  const Vec3 inverse{1 / ray.direction.x, 1 / ray.direction.y, 1 / ray.direction.z};
  for (std::size_t i = 0; i < nodes_.size();) {
    const Node& node = nodes_[i];
    const Vec3 a = times(node.low - ray.origin, inverse),
               b = times(node.high - ray.origin, inverse);
    const double near = std::fmax(std::fmax(std::fmin(a.x, b.x), std::fmin(a.y, b.y)),
                                  std::fmax(std::fmin(a.z, b.z), 0.0));
    const double far = std::fmin(std::fmin(std::fmax(a.x, b.x), std::fmax(a.y, b.y)),
                                 std::fmin(std::fmax(a.z, b.z), reach));
    if (near <= far && node.target >= 0) try_on(bounded_[node.target]);
    i = near <= far ? i + 1 : node.next;
  }
  return found;
}

}  // namespace torquelab
