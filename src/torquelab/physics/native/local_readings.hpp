// What the sensors that ride on the robot's links feel of a finished step, in their own axes.
#pragma once

#include "model.hpp"

namespace torquelab {

// It follows only the chains that lead to the IMU and to the links that touch, which costs far less
// than placing the whole tree again.
class LocalReadings {
 public:
  explicit LocalReadings(const Model& model)
      : model_(model), tree_(*model.trees[0]), rotations_(tree_.bodies.size()) {}

  void write(double* row) {
    row_ = row;
    std::fill(rotations_.begin(), rotations_.end(), std::nullopt);
    if (model_.imu_anchor) write_imu(*model_.imu_anchor, row + model_.imu());
    const double* wrench = row + model_.report() + figure_count;
    double* local = row + model_.local_wrenches();
    for (int link = 0; local < row + model_.width(); ++link, wrench += 6, local += 6) {
      if (std::none_of(wrench, wrench + 3, [](double force) { return force != 0; })) continue;
      const Mat3 axes = rotation(model_.links[link].body) * model_.links[link].placement.rotation;
      for (int half : {0, 3}) put(axes.transposed_times(vec3(wrench + half)), local + half);
    }
  }

 private:
  // Of a body's origin, in world axes.
  struct Rates {
    Vec3 spin, spin_rate, acceleration;

    Vec3 acceleration_at(Vec3 lever) const {
      return acceleration + cross(spin_rate, lever) + cross(spin, cross(spin, lever));
    }
  };

  void write_imu(const Anchor& anchor, double* reading) {
    const Rates own = rates(anchor.body);
    const Mat3 carrier = rotation(anchor.body), axes = carrier * anchor.placement.rotation;
    const Vec3 acceleration = own.acceleration_at(carrier * anchor.placement.position);
    Quaternion::of(axes).put_normalized(reading);
    put(axes.transposed_times(own.spin), reading + 4);
    put(axes.transposed_times(acceleration - model_.gravity), reading + 7);
  }

  int first_dof(int body) const {
    return tree_.last_dofs[body] + 1 - tree_.bodies[body].dof_count();
  }

  Mat3 rotation(int index) {
    if (index < 0) return Pose{}.rotation;
    if (rotations_[index]) return *rotations_[index];
    const Body& body = tree_.bodies[index];
    const double* q = row_ + tree_.slots[first_dof(index)];
    Mat3 found = rotation(body.parent) * body.placement.rotation;
    if (body.joint == Body::ball) found = found * Quaternion::at(q).matrix();
    if (body.joint == Body::revolute) found = found * Quaternion::of(*q * body.axis).matrix();
    return *(rotations_[index] = found);
  }

  Rates rates(int index) {
    if (index < 0) return {};
    const Body& body = tree_.bodies[index];
    const int dof = first_dof(index);
    const auto along_joint = [&, axes = rotation(index)](const double* values) {
      return axes * (body.dof_count() == 3 ? vec3(values) : *values * body.axis);
    };
    const Vec3 velocity = along_joint(row_ + model_.v() + dof);
    const Vec3 change =
        (1 / model_.step) * (velocity - along_joint(row_ + model_.previous_v() + dof));
    const Rates carried = rates(body.parent);
    const Vec3 lever = rotation(body.parent) * body.placement.position;
    const Vec3 swept = cross(carried.spin, velocity);
    if (body.joint == Body::ball || body.joint == Body::revolute)
      return {carried.spin + velocity, carried.spin_rate + change + swept,
              carried.acceleration_at(lever)};
    const Vec3 travel = along_joint(row_ + tree_.slots[dof]);
    return {carried.spin, carried.spin_rate,
            carried.acceleration_at(lever + travel) + change + 2 * swept};
  }

  const Model& model_;
  const Tree& tree_;
  const double* row_ = nullptr;
  std::vector<std::optional<Mat3>> rotations_;  // by body
};

}  // namespace torquelab
