description: A quarter turn of the shoulder, to compare three controllers
robot: {model: sample_arm, effort_limits: false, joint_limits: false}
reference: {type: step, target: {shoulder1_joint: 1.5707963267948966}}
controllers:
  pd: {type: pd, kp: 200, kd: 40}
  pd_gravity: {type: pd_gravity, kp: 200, kd: 40}
  computed_torque: {type: computed_torque, kp: 200, kd: 40}
duration: 2.0
expect: {final_error: {max: 0.2}}  # PD sags by 0.166 rad under gravity
