description: A planar biped stands on bent knees under PD
robot: {model: biped}
world:
  ground: {type: plane, friction: 0.9}
initial:
  q: {"*_hip_joint": -0.25, "*_knee_joint": 0.5, "*_ankle_joint": -0.25}
controllers:
  pd: {type: pd, kp: 1500, kd: {"*": 40, "*_ankle_joint": 20}}
  balance: {type: balance, rate: 500}
duration: 5.0
expect: {fell: false, final_error: {max: 0.02}}
