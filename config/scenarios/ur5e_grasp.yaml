description: A UR5e with a gripper lifts a cube, and its wrist sensor feels the weight
robot: {model: ur5e_gripper, tool: grasp}
world:
  ground: {type: plane, position: [0, 0, -0.5]}
  objects:
    table: {box: [1.2, 1.0, 0.04], position: [0.4, 0, -0.02], fixed: true}
    cube: {box: [0.04, 0.04, 0.04], mass: 0.2, position: [0.5, 0.13, 0.02], friction: 0.8}
sensors:
  force_torque: {wrist: {frame: tool0}}
  touch: {pad: {frame: left_finger}}
initial:
  q: [-0.0066, -1.4619, 1.9113, -2.0202, -1.5708, -0.0066, 0.04]
reference:
  type: waypoints
  points:
    - {at: 1.5, target: [-0.0066, -1.1718, 2.1023, -2.5013, -1.5708, -0.0066, 0.04]}
    - {at: 2.5, target: {finger_joint: 0}}
    - {at: 4.0, target: {shoulder_lift_joint: -1.4619, elbow_joint: 1.9113, wrist_1_joint: -2.0202}}
controllers:
  # The cube keeps each finger 2 cm from its target, which makes a grip of 40 N.
  pd_gravity:
    type: pd_gravity
    kp: [2000, 4000, 1500, 200, 170, 160, 2000]
    kd: [100, 200, 75, 10, 8, 8, 0]
duration: 6.0
settling_band: {"*": 0.1, finger_joint: 0.025}
expect: {final_objects.cube.position.2: {min: 0.19}}
