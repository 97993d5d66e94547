description: The UR5e's tool follows a circle on a spring; drag its marker in RViz
robot: {model: ur5e}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
controllers:
  impedance:
    type: impedance
    stiffness: 1000
    rotational_stiffness: 30
    target: {circle: {radius: 0.1, frequency: 0.2}}
  computed_torque: {type: computed_torque, kp: 400, kd: 40}
events:
  - {at: 6.0, push: {link: tool0, force: [0, 0, -40], duration: 1.5}}
duration: 10.0
expect: {symptoms: []}
