description: A UR5e tracks a sine wave on every joint
robot: {model: ur5e}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
reference:
  type: sine
  offset: [0, -1.5, 1.5, -1.5, -1.5, 0]
  amplitude: [0.5, 0.3, 0.3, 0.2, 0.2, 0.5]
  frequency: [0.2, 0.3, 0.25, 0.35, 0.4, 0.15]
controllers:
  # All have a bandwidth of 20 rad/s: the PD gains are 400 and 40 times each joint's inertia.
  pd: &pd {type: pd, kp: [500, 1000, 370, 50, 42, 40], kd: [50, 100, 37, 5, 4.2, 4]}
  pd_gravity: {<<: *pd, type: pd_gravity}
  computed_torque: {type: computed_torque, kp: 400, kd: 40}
duration: 10.0
expect: {rms_error: {max: 0.03}}
