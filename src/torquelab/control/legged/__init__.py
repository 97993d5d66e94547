"""What `balance` and `walk` are made of: feet, tasks, the whole-body program and the gait."""
