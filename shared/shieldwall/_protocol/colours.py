"""Making one colour from others."""

from shieldwall._protocol.looks import Colour


def faded(colour: Colour, share: float) -> Colour:
    """Return the colour with the opacity `share`, from 0 to 1."""
    return colour[0], colour[1], colour[2], round(255 * min(max(share, 0), 1))


def mixed(a: Colour, b: Colour, share: float) -> Colour:
    """Return the colour that lies `share` of the way from `a` to `b`."""
    return (
        round(a[0] + (b[0] - a[0]) * share),
        round(a[1] + (b[1] - a[1]) * share),
        round(a[2] + (b[2] - a[2]) * share),
    )
