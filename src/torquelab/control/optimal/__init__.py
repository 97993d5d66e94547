"""What `lqr` and `mpc` are made of."""
