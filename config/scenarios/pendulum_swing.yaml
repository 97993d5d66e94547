description: A pendulum swings freely from 45° off upright
robot: {model: pendulum}
initial: {q: [0.7853981633974483]}
controllers:
  passive: {type: passive}
duration: 10.0
expect: {energy_drift: {min: -0.1, max: 0.1}}
