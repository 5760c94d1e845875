"""The parts of the machine, as bodies in the world."""
