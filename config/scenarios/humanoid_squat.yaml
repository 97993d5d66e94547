description: The humanoid squats and rises under balance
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
reference:
  type: sine
  offset: {"*_hip_pitch_joint": -0.55, "*_knee_joint": 1.1, "*_ankle_pitch_joint": -0.55}
  amplitude: {"*_hip_pitch_joint": -0.25, "*_knee_joint": 0.5, "*_ankle_pitch_joint": -0.25}
  frequency: 0.4
  phase: -1.5707963267948966  # start at the top and at rest
controllers:
  balance: {type: balance, rate: 500}
duration: 7.5
expect: {fell: false, final_error: {max: 0.05}}
