"""Small MJCF files that are drawn at random, with commands that mean the same in both engines."""
