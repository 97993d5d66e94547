"""The robot, the objects and the ground; their shapes and surfaces, and who may touch whom."""
