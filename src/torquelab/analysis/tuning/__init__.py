"""Search a scenario's keys for the best figure that meets its expectations."""
