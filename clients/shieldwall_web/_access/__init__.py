"""Who may watch, play and operate, and the limits on what browsers send."""
