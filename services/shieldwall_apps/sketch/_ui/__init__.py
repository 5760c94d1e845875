"""What is shown around the ink: palettes, selection handles, icons and notices."""
