"""The looks, lights, effects and sounds of the machine."""
