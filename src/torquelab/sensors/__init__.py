"""What a controller and the topics are told of the true state."""
