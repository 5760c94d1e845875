"""The simulation: ticks, runs and snapshots, and the loading of apps between runs."""
