description: A two-link leg swings freely
robot: {model: leg2}
initial: {q: [0.3, -0.4], v: [0.5, 0.3]}
controllers:
  passive: {type: passive}
duration: 1.0
expect: {energy_drift: {min: -0.05, max: 0.05}}
