// What the sensors that ride on the robot's links feel of a finished step, in their own axes.
//
// It places the robot at the new state, where the next step finds that work done.
#pragma once

#include "dynamics/motion.hpp"

namespace torquelab {

// `twist` and `acceleration` are those of the anchor's body, in its frame and less gravity.
inline void write_imu(const Anchor& anchor, const Mat3& carrier, const Vec6& twist,
                      const Vec6& acceleration, double* reading) {
  const auto& [axes, lever] = anchor.placement;
  const Vec3 specific_force =
      velocity_at(lever, acceleration) + cross(angular(twist), velocity_at(lever, twist));
  Quaternion::of(carrier * axes).put_normalized(reading);
  put(axes.transposed_times(angular(twist)), reading + 4);
  put(axes.transposed_times(specific_force), reading + 7);
}

inline void write_local_readings(const Model& model, TreeDynamics& robot, double* row) {
  bool is_placed = false;
  const auto rotation = [&](int body) -> const Mat3& {
    if (!std::exchange(is_placed, true))
      robot.follow(row, row + model.layout.v.start, row + model.layout.previous_v.start);
    return robot.pose(body).rotation;
  };
  if (const auto& imu = model.imu_anchor; imu && imu->body < 0) {
    write_imu(*imu, Pose{}.rotation, {}, vec6(-model.gravity, {}), row + model.layout.imu.start);
  } else if (imu) {
    const Mat3& carrier = rotation(imu->body);
    const auto [twist, acceleration] = robot.own_motion(imu->body);
    write_imu(*imu, carrier, twist, acceleration, row + model.layout.imu.start);
  }
  const double* wrench = row + model.layout.report.start + figure_count;
  double *local = row + model.layout.local_wrenches.start, *end = row + model.layout.width;
  for (const Link* link = model.links.data(); local < end; ++link, wrench += 6, local += 6) {
    if (wrench[0] == 0 && wrench[1] == 0 && wrench[2] == 0) continue;
    const Mat3 axes = rotation(link->body) * link->placement.rotation;
    for (int half : {0, 3}) put(axes.transposed_times(vec3(wrench + half)), local + half);
  }
}

}  // namespace torquelab
