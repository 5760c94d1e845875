"""The simulation: runs, ticks and snapshots, with no socket, clock or file."""
