"""A run as CSV and as a bag, in a folder that runs again."""
