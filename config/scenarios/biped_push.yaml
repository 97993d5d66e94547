description: The biped recovers from pushes of 20, 50 and 100 N
robot: {model: biped}
world:
  ground: {type: plane, friction: 0.9}
initial:
  q: {"*_hip_joint": -0.25, "*_knee_joint": 0.5, "*_ankle_joint": -0.25}
controllers:
  balance: {type: balance, rate: 500}
  pd: {type: pd, kp: 1500, kd: {"*": 40, "*_ankle_joint": 20}}
events:
  - {at: 1.0, push: {link: torso, force: [20, 0, 0], duration: 0.1}}
  - {at: 3.0, push: {link: torso, force: [50, 0, 0], duration: 0.1}}
  - {at: 5.0, push: {link: torso, force: [100, 0, 0], duration: 0.1}}
duration: 8.0
expect: {fell: false, distance: {max: 0.01}}
