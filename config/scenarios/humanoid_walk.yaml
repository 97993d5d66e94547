description: The humanoid walks, turns and is pushed; steer it on /cmd_vel
robot: {model: humanoid}
world: {ground: plane}
sensors:
  std: {position: 0.0002, velocity: 0.01, gyro: 0.005, orientation: 0.001, base_position: 0.001, base_velocity: 0.01}
initial: {q: {left_shoulder_roll_joint: 0.2, right_shoulder_roll_joint: -0.2}}
controllers:
  balance: {type: balance, rate: 500}
  walk: {type: walk, rate: 500, velocity: [0.3, 0, 0]}
events:
  - {at: 1.0, switch: walk}
  - {at: 5.0, set: {controllers.walk.velocity: [0.3, 0, 0.4]}}
  - {at: 7.0, push: {link: torso, force: [80, 0, 0], duration: 0.1}}
duration: 10.0
expect: {fell: false, mean_velocity.0: {min: 0.22}}
