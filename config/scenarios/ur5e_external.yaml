description: A UR5e for your own ROS node, or ros2_control, to drive; it runs until stopped
robot: {model: ur5e}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
controllers:
  pd_gravity: {type: pd_gravity, kp: [500, 1000, 370, 50, 42, 40], kd: [50, 100, 37, 5, 4.2, 4]}
  external: {type: external}
  ros2_control:
    type: external
    state_topic: robot_joint_states
    command_topic: robot_joint_commands
expect: {status: finished}
