description: PD brings a pendulum upright; lower the rate or add delay until it fails
robot: {model: pendulum}
initial: {q: [0.5235987755982988]}
reference: {type: step, target: [0.0]}
controllers:
  pd: {type: pd, rate: 1000, delay: 0.0, kp: 200, kd: 20}
duration: 10.0
expect: {settling_time: {max: 0.2}}
