description: A four-bar linkage, a closed loop, swings freely for a minute
robot: {model: four_bar}
physics: {integrator: rk4}
initial: {q: {crank_joint: 1.0}}
controllers:
  passive: {type: passive}
  crank: {type: constant, effort: {crank_joint: 0.05}}
duration: 60.0
expect: {energy_drift: {min: -0.001, max: 0.001}}
