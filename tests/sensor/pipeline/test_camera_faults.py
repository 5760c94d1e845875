import re
from types import SimpleNamespace

import pytest

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import open_hand
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera


def frames_of(images, config):
    source = SimpleNamespace(name="camera:0", origin="person", images=lambda: iter(images))
    return [decode_frame(encode_frame(t.frame)) for t in ImageFeed(source, config).track()]


def test_dead_lamps_are_a_problem_of_the_source_until_they_are_back():
    camera = SimulatedCamera(Config().size)
    lamps = [1] * 15 + [0.05] * 20 + [1] * 2
    images = [Image(camera.photograph([], exposure=e), n / 30) for n, e in enumerate(lamps)]
    frames = frames_of(images, Config())
    (problem,) = frames[34].problems
    assert problem.code == "dark"
    assert problem.text.startswith("camera:0 is dark; check the lamps")
    assert not frames[14].problems and not frames[-1].problems


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"fingertip_mm": 55}, r"are 1[5-9] mm wide, but tracker.fingertip_mm is 55; change"),
        ({"polarity": "dark"}, r'are brighter than the table, but tracker.polarity is "dark"'),
        ({"fingertip_mm": 17, "polarity": "bright"}, None),
    ],
)
def test_a_setting_that_hides_the_fingers_is_named(settings, text):
    config = Config(tracker=settings)
    camera = SimulatedCamera(config.size)
    hands = [[SceneObject(open_hand().placed(300 + 250j + 20 * n, 1))] for n in range(12)]
    images = [Image(camera.photograph(things), n / 5) for n, things in enumerate([[]] * 5 + hands)]
    *_, frame = frames_of(images, config)
    if text:
        (problem,) = frame.problems
        assert problem.code == "setting" and re.search(text, problem.text)
    else:
        assert len(frame.contacts) == 5 and not frame.problems
