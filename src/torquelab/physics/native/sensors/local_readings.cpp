#include "sensors/local_readings.hpp"

#include <utility>

namespace torquelab {
namespace {

// How an anchor's body is turned, and its twist and acceleration, in its frame and less gravity.
struct BodyMotion {
  Mat3 axes;
  Vec6 twist, acceleration;
};

Vec3 specific_force(const Anchor& anchor, const BodyMotion& body) {
  const auto& [axes, lever] = anchor.placement;
  return axes.transposed_times(velocity_at(lever, body.acceleration) +
                               cross(angular(body.twist), velocity_at(lever, body.twist)));
}

}  // namespace

void write_local_readings(Trees& trees, double* row) {
  const Model& model = trees.model;
  int placed = -1;
  const auto body_axes = [&](const Anchor& anchor) -> const Mat3& {
    if (std::exchange(placed, anchor.tree) != anchor.tree) trees[placed].follow(row);
    return trees[placed].pose(anchor.body).rotation;
  };
  const auto motion_of = [&](const Anchor& anchor) -> BodyMotion {
    if (anchor.tree < 0) return {Pose{}.rotation, {}, vec6(-model.gravity, {})};
    const Mat3& axes = body_axes(anchor);
    const auto [twist, acceleration] = trees[anchor.tree].own_motion(anchor.body);
    return {axes, twist, acceleration};
  };
  double* reading = row + model.layout.imu.start;
  for (const auto& [gyro, accelerometer] : model.imus) {
    const BodyMotion body = motion_of(gyro);
    Quaternion::of(body.axes * gyro.placement.rotation).put_normalized(reading);
    put(gyro.placement.rotation.transposed_times(angular(body.twist)), reading + 4);
    const bool is_beside = accelerometer.tree == gyro.tree && accelerometer.body == gyro.body;
    put(specific_force(accelerometer, is_beside ? body : motion_of(accelerometer)), reading + 7);
    reading += 10;
  }
  const double* wrench = row + model.layout.report.start + figure_count;
  double *local = row + model.layout.local_wrenches.start,
         *end = row + model.layout.local_wrenches.end();
  for (const Anchor* link = model.links.data(); local < end; ++link, wrench += 6, local += 6) {
    if (wrench[0] == 0 && wrench[1] == 0 && wrench[2] == 0) continue;
    const Mat3 axes = body_axes(*link) * link->placement.rotation;
    for (int half : {0, 3}) put(axes.transposed_times(vec3(wrench + half)), local + half);
  }
}

}  // namespace torquelab
