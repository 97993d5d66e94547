"""Controllers in other processes: which commands count, their timers, and the wall clock."""
