robot:
  model: sources/robot.npz
  arguments: {}
  effort_limits: true
  joint_limits: true
  lock: []
  joints: {}
  links: {}
  self_collision: true
  mass_scale: 1.0
format: 2
description: ''
world:
  ground:
    type: plane
    position: [0.0, 0.0, -2.0]
    heading: 0.0
  objects:
    cube:
      box: [0.1, 0.1, 0.1]
      scale: 1.0
      arguments: {}
      fixed: false
      position: [1.0, 0.0, -1.949]
      rpy: [0.0, 0.0, 0.0]
      linear_velocity: [0.0, 0.0, 0.0]
      angular_velocity: [0.0, 0.0, 0.0]
    other:
      model: sources/object0.npz
      scale: 1.0
      arguments: {}
      fixed: true
      position: [0.0, 1.0, 0.0]
      rpy: [0.0, 0.0, 0.0]
      linear_velocity: [0.0, 0.0, 0.0]
      angular_velocity: [0.0, 0.0, 0.0]
      q: 0.2
  gravity: [0.0, 0.0, -9.81]
physics: {iterations: 100, tolerance: 1e-06, rate: 1000.0, integrator: 
    semi_implicit_euler}
sensors:
  noise: true
  std: {}
initial:
  q: 0.3
  base: {}
reference: {type: hold}
controllers:
  damper:
    type: sources/controllers/damper/law.py:Damper
    delay: 0.0
    model: {mass_scale: 1.0, payload: true}
    gain: 0.5
handover: 0.2
command_timeout: 0.1
events: []
duration: 0.02
seed: 0
active: damper
