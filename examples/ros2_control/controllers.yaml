controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    by_position: {type: joint_trajectory_controller/JointTrajectoryController}
    by_effort: {type: joint_trajectory_controller/JointTrajectoryController}
    wrist_broadcaster: {type: force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster}
    wheels: {type: diff_drive_controller/DiffDriveController}
    imu_broadcaster: {type: imu_sensor_broadcaster/IMUSensorBroadcaster}

by_position:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    interpolate_from_desired_state: true

by_effort:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    command_interfaces: [effort]
    state_interfaces: [position, velocity]
    interpolate_from_desired_state: true
    gains:
      shoulder_pan_joint: {p: 2000.0, d: 100.0}
      shoulder_lift_joint: {p: 4000.0, d: 150.0}
      elbow_joint: {p: 3000.0, d: 80.0}
      wrist_1_joint: {p: 400.0, d: 10.0}
      wrist_2_joint: {p: 400.0, d: 10.0}
      wrist_3_joint: {p: 400.0, d: 10.0}

wrist_broadcaster:
  ros__parameters: {sensor_name: wrist, frame_id: tool0}

wheels:
  ros__parameters:
    left_wheel_names: [left_wheel_joint]
    right_wheel_names: [right_wheel_joint]
    wheel_separation: 0.4
    wheel_radius: 0.1
    cmd_vel_timeout: 100.0

imu_broadcaster:
  ros__parameters: {sensor_name: imu, frame_id: base_link}
