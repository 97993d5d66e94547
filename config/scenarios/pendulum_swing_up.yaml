description: MPC swings a pendulum up with half the torque that would lift it
robot:
  model: pendulum
  joints: {hinge_joint: {effort_limit: 6.13125}}  # half of 5 kg × 9.81 m/s² × 0.25 m
initial: {q: [3.141592653589793]}
reference: {type: step, target: [0.0]}
controllers:
  mpc: {type: mpc, rate: 50, delay: 0.0}
duration: 6.0
expect: {settling_time: {max: 5}}
