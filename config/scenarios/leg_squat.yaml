description: A hanging three-link leg bends and straightens as in a squat
robot: {model: leg3}
reference:
  type: sine
  offset: [0.4, -0.8, 0.4]
  amplitude: [0.4, -0.8, 0.4]
  frequency: 0.5
  phase: -1.5707963267948966  # start straight and at rest
controllers:
  pd_gravity: {type: pd_gravity, kp: [300, 200, 20], kd: [30, 10, 1]}
  pd: {type: pd, kp: [300, 200, 20], kd: [30, 10, 1]}
  computed_torque: {type: computed_torque, kp: 400, kd: 40}
duration: 4.0
expect: {rms_error: {max: 0.01}}
