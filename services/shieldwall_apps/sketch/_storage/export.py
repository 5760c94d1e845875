"""Exports a canvas as SVG, in millimetres, or as PNG."""

import io

import numpy as np
from PIL import Image, ImageDraw

from shieldwall_server.api import Colour
from .._model.points import to_points
from .._ui.icons import PAPER
from .file_format import Document

_OVERSAMPLED = 8192  # pixels along the longer side, at most, before smoothing


def _hex(colour: Colour) -> str:
    return "#" + bytes(colour[:3]).hex()


def to_svg(document: Document, transparent: bool) -> bytes:
    width, height = document.size
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}mm" height="{height:g}mm" '
        f'viewBox="0 0 {width:g} {height:g}" '
        'fill="none" stroke-linecap="round" stroke-linejoin="round">'
    ]
    if not transparent:
        lines.append(f'<rect width="{width:g}" height="{height:g}" fill="{_hex(PAPER)}"/>')
    for figure in document.figures:
        lines.append("<g>")
        for mark in figure.marks:
            path = " L".join(f"{point.real:.2f} {point.imag:.2f}" for point in mark.points.tolist())
            paint = f'stroke="{_hex(mark.colour)}" stroke-width="{mark.width:.2f}"'
            lines.append(f'<path {paint} d="M{path}"/>')
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"]).encode()


def to_png(document: Document, pixels: int, transparent: bool) -> bytes:
    """Return a PNG file that is `pixels` wide."""
    size = pixels, max(round(pixels * document.size[1] / document.size[0]), 1)
    fine = min(max(_OVERSAMPLED // max(size), 1), 4)
    scale = pixels * fine / document.size[0]
    background = (*PAPER[:3], 0 if transparent else 255)
    image = Image.new("RGBA", (size[0] * fine, size[1] * fine), background)
    pen = ImageDraw.Draw(image)
    for mark in (mark for figure in document.figures for mark in figure.marks):
        points, width = to_points(mark.points * scale - (0.5 + 0.5j)), mark.width * scale
        pen.line(np.rint(points).ravel().tolist(), mark.colour[:3], max(round(width), 1))
        for point in points.tolist():
            pen.circle(point, max(width - 1, 0) / 2, mark.colour[:3])
    file = io.BytesIO()
    image.reduce(fine).save(file, "PNG")
    return file.getvalue()
