"""The built-in laws, one file each, and the parts that only one of them uses."""
