description: The quadruped trots, turns and is pushed; steer it on /cmd_vel
robot: {model: quadruped}
world: {ground: plane}
sensors:
  std: {position: 0.0002, velocity: 0.01, gyro: 0.005, orientation: 0.001, base_position: 0.001, base_velocity: 0.01}
controllers:
  balance: {type: balance, rate: 500}
  walk: {type: walk, rate: 500, velocity: [0.8, 0, 0]}
events:
  - {at: 1.0, switch: walk}
  - {at: 5.0, set: {controllers.walk.velocity: [0.5, 0, 0.6]}}
  - {at: 7.0, push: {link: trunk, force: [0, -80, 0], duration: 0.1}}
duration: 10.0
expect: {fell: false, mean_velocity.0: {min: 0.4}}
