"""The solver that moves the balls among the parts, hands and objects."""
