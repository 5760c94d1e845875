"""TUIO 1.1 and 2.0, in and out. docs/tuio.md says what is read and sent."""
