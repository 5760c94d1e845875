"""Making one colour from others."""

from shieldwall._looks import Colour


def faded(colour: Colour, share: float) -> Colour:
    """With `share` of full opacity."""
    return colour[0], colour[1], colour[2], round(255 * min(max(share, 0), 1))


def mixed(a: Colour, b: Colour, share: float) -> Colour:
    """`share` of the way from `a` to `b`."""
    red, green, blue = (round(a[i] + (b[i] - a[i]) * share) for i in range(3))
    return red, green, blue
