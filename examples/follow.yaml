description: A UR5e's tool follows /cmd_vel
robot: {model: ur5e}
initial: {q: [0, -1.5, 1.5, -1.5, -1.5, 0]}
controllers:
  follow: {type: "follow.py:Follow", rate: 500}
events:
  - {at: 0.2, input: {cmd_vel: {linear: [0, 0.1, 0]}}}
  - {at: 1.2, input: {cmd_vel: {linear: [0, 0, -0.05]}}}
duration: 2
expect:
  signals.follow/error.final: {max: 0.002}
