"""From a window system's touches to frames."""

import pytest

from shieldwall._config.schema import DisplayConfig
from shieldwall_display._input.touchscreen import TouchEvent, Touchscreen
from shieldwall_display._view import View

TABLE = (885.0, 498.0)
VIEW = View.fit((885, 498), TABLE)


def places(screen, *events, view=VIEW):
    frames = screen.frames([TouchEvent(*event) for event in events], view)
    return [[(round(c.x * 885), round(c.y * 498)) for c in frame.contacts] for frame in frames]


def test_a_screen_that_was_never_touched_is_no_source():
    screen = Touchscreen()
    assert places(screen) == []
    places(screen, ("down", 1, 5, 5), ("up", 1, 5, 5))
    (frame,) = screen.frames([], VIEW)
    assert frame.source.startswith("touchscreen")


def test_a_flick_between_two_draws_keeps_its_start_and_its_end():
    events = ("down", 7, 40, 40), ("move", 7, 90, 50), ("move", 7, 150, 60), ("up", 7, 200, 70)
    assert places(Touchscreen(), *events) == [[(40, 40)], [(200, 70)], []]


def test_many_moves_make_one_frame():
    screen = Touchscreen()
    places(screen, ("down", 1, 100, 100), ("down", 2, 300, 100))
    moves = [("move", finger, 200 * finger + n, 100) for n in range(9) for finger in (1, 2)]
    assert places(screen, *moves) == [[(208, 100), (408, 100)]]


def test_two_taps_with_one_number_are_two_contacts():
    tap = [TouchEvent(phase, 1, 50, 50) for phase in ("down", "up")]
    frames = Touchscreen().frames(tap * 2, VIEW)
    assert len({contact.id for frame in frames for contact in frame.contacts}) == 2


@pytest.mark.parametrize(
    ("rotation", "window", "pixel"),
    [
        (0, (985, 498), (200, 30)),
        (90, (598, 885), (568, 100)),
        (180, (985, 498), (885, 468)),
        (270, (598, 885), (130, 785)),
    ],
)
def test_touches_follow_the_rotation_and_the_margins(rotation, window, pixel):
    view = View.fit(window, TABLE, layout=DisplayConfig(rotation=rotation, margin_left=100))
    in_the_margin = ("down", 2, 50, 200), ("move", 2, 300, 200)
    assert places(Touchscreen(), ("down", 1, *pixel), *in_the_margin, view=view) == [[(100, 30)]]


def test_a_drag_may_leave_the_table():
    screen = Touchscreen()
    places(screen, ("down", 1, 20, 20))
    assert places(screen, ("move", 1, -90, 30)) == [[(0, 30)]]
