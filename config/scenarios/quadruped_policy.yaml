description: A trained network trots the quadruped; steer it on /cmd_vel
robot: {model: quadruped}
world: {ground: plane}
sensors:
  std: {position: 0.0002, velocity: 0.01, gyro: 0.005, orientation: 0.001, base_position: 0.001, base_velocity: 0.01}
controllers:
  policy:
    type: policy
    file: quadruped  # shipped; examples/train_quadruped.py trains it
    rate: 50
    order: ["front_left_*", "front_right_*", "hind_left_*", "hind_right_*"]
    observation:
      - {term: linear_velocity, scale: 2}
      - {term: angular_velocity, scale: 0.25}
      - {term: gravity}
      - {term: command, scale: 2, range: [-0.8, 0.8]}
      - {term: position, range: [-1, 1]}
      - {term: velocity, scale: 0.05, range: [-20, 20]}
      - {term: action}
      - {term: phase, period: 0.4}
    action_scale: 0.25
    action_clip: 3
    kp: 40
    kd: 1
    velocity: [0.5, 0, 0]
events:
  - {at: 4.0, push: {link: trunk, force: [0, 40, 0], duration: 0.1}}
duration: 8.0
expect: {fell: false, mean_velocity.0: {min: 0.4, max: 0.6}}
