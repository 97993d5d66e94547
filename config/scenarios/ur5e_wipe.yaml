description: A UR5e finds a table by touch, and wipes it with 10 N
robot: {model: ur5e_gripper, tool: grasp, lock: {finger_joint: 0.002}}
world:
  ground: {type: plane, position: [0, 0, -0.5]}
  objects:
    table: {box: [0.5, 0.8, 0.04], position: [0.55, 0.1, 0.1], fixed: true, friction: 0.3}
sensors:
  force_torque: {wrist: {frame: tool0, std: [0.03, 0.03, 0.03, 0.002, 0.002, 0.002]}}
initial: {q: [-0.0066, -1.4619, 1.9113, -2.0202, -1.5708, -0.0066]}
controllers:
  wipe:
    type: impedance
    frame: grasp
    stiffness: 3000
    rotational_stiffness: 100
    force: {z: -10}
    target:
      rpy: [3.04, 0.1, -1.571]  # tilted, so that it rides on one corner of a finger
      waypoints:
        - {at: 3.0}
        - {at: 4.5, position: [0.5, -0.1, 0]}
        - {at: 5.5, position: [0.6, -0.1, 0]}
        - {at: 7.5, position: [0.6, 0.2, 0]}
duration: 8.0
expect:
  signals.wipe/wrench.final.2: {min: -10.3, max: -9.7}
