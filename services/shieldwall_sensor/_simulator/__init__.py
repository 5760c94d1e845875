"""Draws random tables with what is on them, and says what is true of each picture."""
