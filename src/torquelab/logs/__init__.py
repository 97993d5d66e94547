"""Read what a robot or a run has logged: bags and tables."""
