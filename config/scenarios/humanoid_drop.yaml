description: The humanoid drops 10 cm and lands under PD
robot: {model: humanoid}
world:
  ground:
    type: plane
    friction: 0.9
    torsional_friction: 0.2
    time_constant: 0.001
    damping_ratio: 2
sensors:
  std: {effort: 0.001, gyro: 0.005, accelerometer: 0.005, orientation: 0.001, base_position: 0.001}
initial:
  q: {"*_hip_pitch_joint": -0.3, "*_knee_joint": 0.6, "*_ankle_pitch_joint": -0.3}
  base: {clearance: 0.1}
controllers:
  pd: {type: pd, kp: 300, kd: 5}
duration: 5.0
expect: {fell: false, settling_time: {max: 0.5}}
