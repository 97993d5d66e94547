description: The humanoid goes limp and comes to lie on the floor
robot: {model: humanoid}
world:
  ground:
    type: plane
    friction: 0.9
    torsional_friction: 0.2
    time_constant: 0.001
    damping_ratio: 2
initial:
  q: {"*_hip_pitch_joint": -0.3, "*_knee_joint": 0.6, "*_ankle_pitch_joint": -0.3}
  base: {rpy: [0.05, 0.1, 0]}
controllers:
  passive: {type: passive}
duration: 4.0
expect: {fell: true}
