description: Separate controllers of a UR5e and its gripper pick a cube up and place it
robot: {model: ur5e_gripper, tool: grasp}
world:
  ground: {type: plane, position: [0, 0, -0.5]}
  objects:
    table: {box: [1.2, 1.0, 0.04], position: [0.4, 0, -0.02], fixed: true}
    cube: {box: [0.04, 0.04, 0.04], mass: 0.1, position: [0.5, 0.13, 0.02], rpy: [0, 0, 0.2], friction: 0.8}
sensors:
  force_torque: {wrist: {frame: tool0}}
initial:
  q: [-0.0066, -1.4619, 1.9113, -2.0202, -1.5708, -0.0066, 0.04]
reference:
  type: waypoints
  points:
    - {at: 2.0, target: {finger_joint: 0.04}}
    - {at: 2.8, target: {finger_joint: 0}}
    - {at: 6.0, target: {finger_joint: 0}}
    - {at: 6.8, target: {finger_joint: 0.04}}
controllers:
  arm:
    type: impedance
    joints: ["shoulder_*", "elbow_*", "wrist_*"]
    rate: 500
    frame: grasp
    stiffness: 4000
    rotational_stiffness: 100
    target:
      waypoints:
        - {at: 1.0, object: cube, position: [0, 0, 0.12], rpy: [3.14159265, 0, -1.57079633]}
        - {at: 2.0, object: cube, position: [0, 0, 0]}
        - {at: 2.8}
        - {at: 3.6, object: cube, position: [0, 0, 0.12]}
        - {at: 5.0, position: [0.45, -0.2, 0.14], rpy: [3.14159265, 0, -1.57079633]}
        - {at: 6.0, position: [0.45, -0.2, 0.02]}
        - {at: 6.8}
        - {at: 7.6, position: [0.45, -0.2, 0.15]}
  # The cube keeps each finger 2 cm from its target, which makes a grip of 20 N.
  hand: {type: pd, joints: [finger_joint], rate: 500, kp: 2000, kd: 10}
duration: 8.0
settling_band: 0.025
expect:
  final_objects.cube.position.0: {min: 0.448, max: 0.452}
  final_objects.cube.position.1: {min: -0.202, max: -0.198}
  final_objects.cube.position.2: {min: 0.018, max: 0.022}
