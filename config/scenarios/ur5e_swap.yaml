description: The UR5e's sine, with two swaps of controller and rate in mid-motion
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
  pd_gravity: {<<: *pd, type: pd_gravity, rate: 400}
  computed_torque: {type: computed_torque, rate: 250, kp: 400, kd: 40}
events:
  - {at: 3.0, switch: pd_gravity}
  - {at: 6.0, switch: computed_torque}
duration: 10.0
expect: {final_error: {max: 0.001}}
