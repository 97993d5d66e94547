description: The arm falls limp; set physics.integrator and compare the energy drift
robot: {model: sample_arm, joint_limits: false}
physics: {integrator: semi_implicit_euler}
initial: {q: {shoulder2_joint: 1.0471975511965976}}
controllers:
  passive: {type: passive}
duration: 4.0
expect: {energy_drift: {min: -0.1, max: 0.1}}
