description: The humanoid balances on a 10° slope
robot: {model: humanoid}
world:
  ground:
    type: plane
    slope: 0.17453292519943295
    friction: 0.9
    torsional_friction: 0.2
    time_constant: 0.001
    damping_ratio: 2
sensors:
  std: {effort: 0.001, gyro: 0.005, accelerometer: 0.005, orientation: 0.001, base_position: 0.001}
initial:
  q: {"*_hip_pitch_joint": -0.3, "*_knee_joint": 0.6, "*_ankle_pitch_joint": -0.47453292519943295}
controllers:
  balance: {type: balance, rate: 500}
events:
  - {at: 3.0, push: {link: torso, force: [-40, 0, 0], duration: 0.1}}
duration: 6.0
expect: {fell: false, final_error: {max: 0.05}}
