"""Fit a scenario's robot to logs of the real one."""
