description: A rover with a lidar and a depth camera drives round a pillar; steer it on /cmd_vel
robot: {model: rover, base: floating}
world:
  ground: plane
  objects:
    north_wall: {box: [6, 0.1, 0.5], position: [0.5, 3.5, 0.25], fixed: true}
    south_wall: {box: [6, 0.1, 0.5], position: [0.5, -1.5, 0.25], fixed: true}
    east_wall: {box: [0.1, 5, 0.5], position: [3.5, 1, 0.25], fixed: true}
    west_wall: {box: [0.1, 5, 0.5], position: [-2.5, 1, 0.25], fixed: true}
    pillar: {cylinder: [0.25, 1], position: [1, 1, 0.5], fixed: true}
    crate: {box: [0.4, 0.4, 0.4], mass: 2, position: [-1.2, 2.2, 0.2], rpy: [0, 0, 0.4]}
sensors:
  lidar: {scan: {frame: laser, rays: 720, reach: 10, std: 0.01}}
  depth: {eye: {frame: camera, size: [80, 60], rate: 10, reach: 8}}
controllers:
  drive: {type: drive, rate: 50, velocity: [0.5, 0, 0]}
events:
  - {at: 2.0, input: {cmd_vel: [0.5, 0, 0.5]}}
  - {at: 8.3, input: {cmd_vel: [0.5, 0, 0]}}
  - {at: 10.3, input: {cmd_vel: [0, 0, 0]}}
duration: 11.0
expect:
  fell: false
  final_base_position.0: {min: -0.3, max: 0.1}
  final_base_position.1: {min: 1.85, max: 2.15}
