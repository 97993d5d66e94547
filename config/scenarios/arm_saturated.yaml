description: The quarter turn on 10 N·m motors, which cannot hold the arm up
robot: {model: sample_arm, effort_limits: true, joint_limits: false}
reference: {type: step, target: {shoulder1_joint: 1.5707963267948966}}
controllers:
  pd: {type: pd, kp: 200, kd: 40}
  pd_gravity: {type: pd_gravity, kp: 200, kd: 40}
  computed_torque: {type: computed_torque, kp: 200, kd: 40}
duration: 2.0
expect: {status: finished}
