"""The continuous solver that moves balls among shapes, shields and each other."""
