"""Where input comes from: cameras, files, the demo, TUIO and touch devices."""
