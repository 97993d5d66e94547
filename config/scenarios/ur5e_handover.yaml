description: One UR5e takes a bar from a belt, and hands it to another that puts it down
world:
  ground: {type: plane, position: [0, 0, -0.7]}
  objects:
    table: {box: [1.6, 1.8, 0.04], position: [0, 0, -0.02], fixed: true}
    belt:
      box: [0.8, 0.36, 0.04]
      position: [-0.35, 0.15, 0.02]
      fixed: true
      friction: 0.5
      surface_velocity: [0.25, 0, 0]
      color: [0.2, 0.2, 0.22]
    # The belt squares the bar against this.
    fence: {box: [0.02, 0.36, 0.01], position: [0.03, 0.15, 0.045], fixed: true, friction: 0.1}
    bar: {box: [0.04, 0.26, 0.05], mass: 0.1, position: [-0.45, 0.15, 0.065], rpy: [0, 0, 0.15]}
robots:
  left:
    robot: {model: ur5e_gripper, tool: grasp}
    initial:
      base: {position: [0, 0.7, 0], rpy: [0, 0, -1.57079633]}
      q: [-0.29, -1.7, 1.9, -1.77, -1.57, -0.29, 0.04]
    reference:
      type: waypoints
      points:
        - {at: 2.0, pose: {frame: grasp, position: [0, 0.23, 0.2], rpy: [3.14159265, 0, 3.14159265]}}
        - {at: 3.0, pose: {frame: grasp, position: [0, 0.23, 0.075]}, path: line}
        - {at: 3.6, target: {finger_joint: 0}}
        - {at: 4.6, pose: {frame: grasp, position: [0, 0.23, 0.25]}, path: line}
        - {at: 5.6, pose: {frame: grasp, position: [0, 0.08, 0.25]}}
        - {at: 7.4, target: {finger_joint: 0}}
        - {at: 8.0, target: {finger_joint: 0.04}}
        - {at: 8.8, pose: {frame: grasp, position: [0, 0.12, 0.37]}, path: line}
    controllers: &controllers
      arm: {type: computed_torque, joints: ["shoulder_*", "elbow_*", "wrist_*"], rate: 250, kp: 900, kd: 60}
      # The bar keeps each finger 2 cm from its target, which makes a grip of 20 N.
      hand: {type: pd, joints: [finger_joint], rate: 100, kp: 2000, kd: 10}
  right:
    robot: {model: ur5e_gripper, tool: grasp}
    initial:
      base: {position: [0, -0.7, 0], rpy: [0, 0, 1.57079633]}
      q: [-0.29, -1.7, 1.9, -1.77, -1.57, -0.29, 0.04]
    reference:
      type: waypoints
      points:
        - {at: 4.0, target: {finger_joint: 0.04}}
        - {at: 5.8, pose: {frame: grasp, position: [0, -0.08, 0.35], rpy: [3.14159265, 0, 0]}}
        - {at: 6.8, pose: {frame: grasp, position: [0, -0.08, 0.25]}, path: line}
        - {at: 7.4, target: {finger_joint: 0}}
        - {at: 8.8, target: {finger_joint: 0}}
        - {at: 10.2, pose: {frame: grasp, position: [0.35, -0.3, 0.15]}}
        - {at: 11.2, pose: {frame: grasp, position: [0.35, -0.3, 0.036]}, path: line}
        - {at: 11.8, target: {finger_joint: 0.04}}
        - {at: 12.6, pose: {frame: grasp, position: [0.35, -0.3, 0.15]}, path: line}
    controllers: *controllers
duration: 13.0
expect:
  final_objects.bar.position.0: {min: 0.34, max: 0.36}
  final_objects.bar.position.1: {min: -0.26, max: -0.18}
  final_objects.bar.position.2: {min: 0.024, max: 0.026}
