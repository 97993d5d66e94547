description: The humanoid walks blind over 3 cm of bumps
robot: {model: humanoid}
world:
  ground: {type: heightfield, size: [8, 3], position: [3, 0, 0], height: 0.03, wavelength: 0.5}
sensors:
  std: {position: 0.0002, velocity: 0.01, gyro: 0.005, orientation: 0.001, base_position: 0.001, base_velocity: 0.01}
initial: {q: {left_shoulder_roll_joint: 0.2, right_shoulder_roll_joint: -0.2}}
controllers:
  walk: {type: walk, rate: 500, velocity: [0.3, 0, 0]}
duration: 10.0
expect: {fell: false, distance: {min: 2.5}}
