#include "sensors/local_readings.hpp"

#include <utility>

namespace torquelab {
namespace {

// `twist` and `acceleration` are those of the anchor's body, in its frame and less gravity.
void write_imu(const Anchor& anchor, const Mat3& body_axes, const Vec6& twist,
               const Vec6& acceleration, double* reading) {
  const auto& [axes, lever] = anchor.placement;
  const Vec3 specific_force =
      velocity_at(lever, acceleration) + cross(angular(twist), velocity_at(lever, twist));
  Quaternion::of(body_axes * axes).put_normalized(reading);
  put(axes.transposed_times(angular(twist)), reading + 4);
  put(axes.transposed_times(specific_force), reading + 7);
}

}  // namespace

void write_local_readings(Trees& trees, double* row) {
  const Model& model = trees.model;
  int placed = -1;
  const auto body_axes = [&](const Anchor& anchor) -> const Mat3& {
    if (std::exchange(placed, anchor.tree) != anchor.tree) trees[placed].follow(row);
    return trees[placed].pose(anchor.body).rotation;
  };
  double* reading = row + model.layout.imu.start;
  for (const Anchor& imu : model.imus) {
    if (imu.tree < 0) {
      write_imu(imu, Pose{}.rotation, {}, vec6(-model.gravity, {}), reading);
    } else {
      const Mat3& axes = body_axes(imu);
      const auto [twist, acceleration] = trees[imu.tree].own_motion(imu.body);
      write_imu(imu, axes, twist, acceleration, reading);
    }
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
