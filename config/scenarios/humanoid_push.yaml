description: Balance takes over from PD, and the humanoid is pushed from three sides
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
  q:
    "*_hip_pitch_joint": -0.3
    "*_knee_joint": 0.6
    "*_ankle_pitch_joint": -0.3
    left_shoulder_roll_joint: 0.2
    right_shoulder_roll_joint: -0.2
controllers:
  pd: {type: pd, kp: 300, kd: 5}
  balance: {type: balance, rate: 500}
events:
  - {at: 1.0, switch: balance}
  - {at: 3.0, push: {link: torso, force: [70, 0, 0], duration: 0.1}}
  - {at: 5.5, push: {link: torso, force: [0, 80, 0], duration: 0.1}}
  - {at: 8.0, push: {link: torso, force: [-60, 0, 0], duration: 0.1}}
duration: 10.0
expect: {fell: false, final_error: {max: 0.05}}
