description: The UR5e carries 3 kg that only one of its controllers knows of
robot:
  model: ur5e
  payload: {link: tool0, mass: 3.0, position: [0, 0, 0.05]}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
reference:
  type: sine
  offset: [0, -1.5, 1.5, -1.5, -1.5, 0]
  amplitude: [0.5, 0.3, 0.3, 0.2, 0.2, 0.5]
  frequency: [0.2, 0.3, 0.25, 0.35, 0.4, 0.15]
controllers:
  # All have a bandwidth of 20 rad/s: the PD gains are 400 and 40 times each joint's inertia.
  pd: &pd {type: pd, kp: [500, 1000, 370, 50, 42, 40], kd: [50, 100, 37, 5, 4.2, 4]}
  pd_gravity: {<<: *pd, type: pd_gravity, model: {payload: false}}
  computed_torque: {type: computed_torque, kp: 400, kd: 40, model: {payload: false}}
  informed: {type: computed_torque, kp: 400, kd: 40}
duration: 10.0
expect: {final_error: {max: 0.1}}  # PD sags under the load
