"""Turns the server's complex numbers into the vectors that apps see."""

from collections.abc import Callable
from types import MethodType

from pymunk import Vec2d

# Twice as fast as `Vec2d(x, y)`
pair_to_vector: Callable[[tuple[float, float]], Vec2d] = MethodType(tuple.__new__, Vec2d)


def vector(point: complex) -> Vec2d:
    return pair_to_vector((point.real, point.imag))
