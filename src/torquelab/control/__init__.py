"""The Controller base, the built-in laws, their references, and the loading of users' own."""
