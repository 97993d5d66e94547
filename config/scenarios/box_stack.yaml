description: Ten boxes stand in a stack beside a UR5e; the controller `topple` reaches into it
robot: {model: ur5e}
world:
  ground: plane
  objects:
    box0: &box {box: [0.1, 0.1, 0.08], mass: 0.2, position: [0.7, 0.13, 0.04]}
    box1: {<<: *box, position: [0.7, 0.13, 0.12], rpy: [0, 0, 0.1]}
    box2: {<<: *box, position: [0.7, 0.13, 0.20], rpy: [0, 0, 0.2]}
    box3: {<<: *box, position: [0.7, 0.13, 0.28], rpy: [0, 0, 0.3]}
    box4: {<<: *box, position: [0.7, 0.13, 0.36], rpy: [0, 0, 0.4]}
    box5: {<<: *box, position: [0.7, 0.13, 0.44], rpy: [0, 0, 0.5]}
    box6: {<<: *box, position: [0.7, 0.13, 0.52], rpy: [0, 0, 0.6]}
    box7: {<<: *box, position: [0.7, 0.13, 0.60], rpy: [0, 0, 0.7]}
    box8: {<<: *box, position: [0.7, 0.13, 0.68], rpy: [0, 0, 0.8]}
    box9: {<<: *box, position: [0.7, 0.13, 0.76], rpy: [0, 0, 0.9]}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
controllers:
  hold: {type: computed_torque, kp: 400, kd: 40}
  topple: {type: impedance, stiffness: 200, rotational_stiffness: 30, target: {position: [0.7, 0.13, 0.35]}}
duration: 5.0
expect: {final_objects.box9.position.2: {min: 0.759, max: 0.761}}
