description: 1 N·m on the shoulder tips the upright arm over
robot: {model: sample_arm, joint_limits: false}
controllers:
  constant: {type: constant, effort: {shoulder1_joint: 1.0}}
duration: 2.0
expect: {energy_drift: {min: 1.0, max: 1.1}}
