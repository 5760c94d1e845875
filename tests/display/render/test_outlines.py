"""Filling glyph outlines."""

import io

import numpy as np
import pytest
import resvg_py
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shieldwall._media.typesetting import typeset
from shieldwall._protocol.looks import Text
from shieldwall_display._render.glyphs import GlyphAtlas
from shieldwall_display._render.outlines import fill, flatten

OVERLAPPING = "M0 0L600 0L600 -400L0 -400ZM200 -200L800 -200C800 -600 200 -600 200 -200Z"


@pytest.mark.parametrize("outline", [*typeset(Text("gB@%é"))[0].outlines, OVERLAPPING])
def test_an_outline_is_filled_as_an_svg_library_fills_it(outline):
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-100 -900 1200 1200">'
        f'<path d="{outline}"/></svg>'
    )
    png = resvg_py.svg_to_bytes(svg, width=120, height=120, skip_system_fonts=True)
    expected = np.asarray(Image.open(io.BytesIO(png)).getchannel("A"), int)
    difference = np.abs(fill((flatten(outline) + (100 + 900j)) / 10, 120, 120) - expected)
    assert difference.max() < 100
    assert difference.mean() < 1.5


@given(st.lists(st.sampled_from("MLQCZ-") | st.integers(-(10**7), 10**7) | st.integers(-900, 900)))
def test_any_path_data_fills_exactly_its_cell(tokens):
    atlas = GlyphAtlas()
    left, top, right, bottom = atlas.glyph(" ".join(map(str, tokens)), 10).cell
    assert [image.size for _, image in atlas.draw_pending(1)] in (
        [],
        [(right - left, bottom - top)],
    )
