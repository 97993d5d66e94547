"""Read a URDF into a Description, and write one for other programs."""
