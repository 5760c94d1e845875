"""Turns the server's complex numbers into the vectors that apps see."""

from pymunk import Vec2d


def vector(point: complex) -> Vec2d:
    return tuple.__new__(Vec2d, (point.real, point.imag))  # twice as fast as `Vec2d(x, y)`
