description: The quarter turn as a ramp, which needs far less effort than a step
robot: {model: sample_arm, effort_limits: false, joint_limits: false}
reference: {type: ramp, target: {shoulder1_joint: 1.5707963267948966}, duration: 1.0}
controllers:
  pd: {type: pd, kp: 200, kd: 40}
  pd_gravity: {type: pd_gravity, kp: 200, kd: 40}
  computed_torque: {type: computed_torque, kp: 200, kd: 40}
duration: 2.0
expect: {final_error: {max: 0.16}}
