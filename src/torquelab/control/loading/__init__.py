"""From a controller's `type` to its class, which may be in a user's own file."""
