description: A humanoid stands under PD, with noisy sensors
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
controllers:
  pd: {type: pd, kp: 300, kd: 5}
  balance: {type: balance, rate: 500}
duration: 10.0
expect: {fell: false, final_error: {max: 0.05}}
