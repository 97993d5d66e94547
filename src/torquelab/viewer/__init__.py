"""The 3D viewer in the browser, with viser: of a recording, or of a scenario as it runs."""
