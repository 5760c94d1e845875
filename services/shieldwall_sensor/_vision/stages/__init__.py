"""The stages of the tracker. Lengths are in pixels of the reduced image; points are x + iy."""
