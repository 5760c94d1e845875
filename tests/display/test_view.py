"""The display's rotation and margins: what is drawn at a pixel is what the mouse finds there."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._config.schema import DisplayConfig
from shieldwall_display._view import View

WINDOW, TABLE = (1280, 720), (885.0, 498.0)
layouts = st.builds(
    DisplayConfig,
    rotation=st.sampled_from([0, 90, 180, 270]),
    **{f"margin_{edge}": st.integers(0, 300) for edge in ("left", "top", "right", "bottom")},
)


def pixel_of(view, x, y):
    return ((np.array([x, y, 1]) @ np.reshape(view.matrix, (3, 3)))[:2] + 1) / 2 * WINDOW


@given(layouts, st.floats(0, TABLE[0]), st.floats(0, TABLE[1]))
def test_the_mouse_finds_what_is_drawn_inside_the_margins(layout, x, y):
    view = View.fit(WINDOW, TABLE, layout=layout)
    across, up = pixel_of(view, x, y)
    assert view.to_table(across, up) == pytest.approx(complex(x, y), abs=1e-6)
    left, bottom, width, height = view.scissor(1)
    assert layout.margin_left - 1 <= left - 1 <= across <= left + width + 1
    assert layout.margin_bottom - 1 <= bottom - 1 <= up <= bottom + height + 1
    assert left + width <= WINDOW[0] - layout.margin_right + 1
    assert bottom + height <= WINDOW[1] - layout.margin_top + 1


@pytest.mark.parametrize(
    ("rotation", "right", "top"), [(0, 0, 1), (90, 1, 1), (180, 1, 0), (270, 0, 0)]
)
def test_the_table_and_the_overlays_turn_clockwise(rotation, right, top):
    layout = DisplayConfig(rotation=rotation)
    for view in (View.fit(WINDOW, TABLE, layout=layout), View.of_window(WINDOW, layout)):
        assert (pixel_of(view, 0, 0) > (640, 360)).tolist() == [right, top]
