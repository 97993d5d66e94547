description: MPC swings a cart-pole up, and LQR takes over at the top
robot: {model: cartpole}
initial: {q: {pole_joint: 3.141592653589793}}
reference: {type: hold, target: 0}
controllers:
  mpc: {type: mpc, rate: 50}
  lqr: {type: lqr, rate: 200, position_weight: {cart_joint: 0.2}}
events:
  - {at: 5.0, switch: lqr}
  - {at: 6.0, push: {link: pole, force: [2, 0, 0], duration: 0.05}}
duration: 11.0
expect: {final_error: {max: 0.01}, settling_time: {max: 9.5}}
