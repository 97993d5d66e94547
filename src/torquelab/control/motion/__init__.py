"""Where joints and frames should be over time: references, trajectories and paths."""
