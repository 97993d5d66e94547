"""What RViz and the viewer draw."""
