description: A UR5e on a table sweeps a cube along, and a can rolls off the edge
robot: {model: ur5e}
world:
  ground: {type: plane, position: [0, 0, -0.5]}
  objects:
    table: {box: [1.2, 1.0, 0.04], position: [0.4, 0, -0.02], fixed: true, friction: 0.5}
    cube: {box: [0.08, 0.08, 0.08], mass: 0.2, position: [0.51, 0, 0.04]}
    can: {cylinder: [0.03, 0.1], mass: 0.1, position: [0.45, 0.22, 0.03], rpy: [0, 1.5708, 0.4]}
initial: {q: [-0.7, -1.5, 1.5, -1.5708, -1.5708, 0]}
reference:
  type: waypoints
  points:
    - {at: 1.5, target: [-0.7, -0.96, 2.13, -2.741, -1.5708, 0]}
    - {at: 4.0, target: [0, -0.96, 2.13, -2.741, -1.5708, 0]}
    - {at: 5.5, target: [0, -1.5, 1.5, -1.5708, -1.5708, 0]}
controllers:
  computed_torque: {type: computed_torque, kp: 900, kd: 60}
  pd_gravity: {type: pd_gravity, kp: [500, 1000, 370, 50, 42, 40], kd: [50, 100, 37, 5, 4.2, 4]}
duration: 8.0
expect: {final_objects.can.position.2: {max: 0}, final_error: {max: 0.001}}
