import numpy as np
import pytest

from shieldwall_sensor._simulator.canvas import Canvas, Dice, TrueTip
from shieldwall_sensor._simulator.view import draw_frame, stretch


@pytest.mark.parametrize("seed", range(5))
def test_a_stretched_tip_stays_on_its_spot(seed):
    dice, canvas = Dice(seed), Canvas((72, 72), 0.4)
    at, way = 36 + 36j + 12 * dice.direction(), dice.direction()
    canvas.light, canvas.tips = canvas.spot(at, way, (8, 8), 1), [TrueTip(at, way, 3.2)]
    area = canvas.light.sum()
    stretch(canvas, dice.direction(), 1.6)
    (tip,) = canvas.tips
    middle = np.average(canvas.x + 1j * canvas.y, weights=canvas.light)
    assert abs(middle - tip.at) < 0.1 and abs(tip.direction) == pytest.approx(1)
    assert canvas.light.sum() / area == pytest.approx((tip.radius / 3.2) ** 2, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_the_frame_hides_the_light_and_the_tips_behind_it(seed):
    canvas = Canvas((72, 72), 0.4)
    canvas.light += 1
    canvas.tips = [TrueTip(70 + 36j, 1, 3.2), TrueTip(1 + 36j, 1, 3.2)]
    draw_frame(canvas, Dice(seed))
    assert [tip.at for tip in canvas.tips] == [70 + 36j]
    assert canvas.light[36, [1, 70]] == pytest.approx([0, 1], abs=0.01)
