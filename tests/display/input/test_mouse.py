"""The mouse and the keyboard as a source of frames."""

import math

import numpy as np
import pytest

from shieldwall._geometry.motion import Moments, to_complex
from shieldwall_display._input.mouse import Mouse


def test_keys_alone_hold_and_turn_a_hand_as_the_wheel_does():
    def outline(act):
        mouse = Mouse()
        mouse.table = (885, 498)
        mouse.move(400 + 350j)
        act(mouse)
        return to_complex(mouse.frame().shields[0].outline, mouse.table) - mouse.at

    def by_keys(mouse):
        mouse.press("s")
        mouse.press("e")
        mouse.advance(math.radians(24) / 3)

    def by_wheel(mouse):
        mouse.set_hand(True)
        mouse.scroll(-2)

    turned = outline(lambda mouse: mouse.set_hand(True)) * np.exp(1j * math.radians(24))
    assert outline(by_keys) == pytest.approx(turned)
    assert outline(by_wheel) == pytest.approx(turned)


def test_during_a_drag_each_whole_click_of_the_wheel_is_one_press_of_a_key():
    mouse = Mouse()
    mouse.scroll(1)
    mouse.set_finger(True)
    for clicks in (-1, -0.6, -0.6):
        mouse.scroll(clicks)
    assert [mouse.frame().keys for _ in range(5)] == [("wheel_down",), (), ("wheel_down",), (), ()]


def test_an_object_follows_while_its_key_is_held_and_stays_when_the_focus_goes():
    mouse = Mouse()
    mouse.table = (885, 498)
    mouse.press("r")
    mouse.move(300 + 200j)
    mouse.set_finger(True)
    mouse.release_all()
    mouse.move(0j)
    frame = mouse.frame()
    assert (frame.contacts, frame.keys) == ((), ())
    assert Moments.of(to_complex(frame.shields[0].outline, mouse.table)).centre == pytest.approx(
        300 + 200j
    )
