from types import SimpleNamespace

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._sources.simulated_camera import SimulatedCamera


def test_dead_lamps_are_a_problem_of_the_source_until_they_are_back():
    camera = SimulatedCamera(Config().size)
    lamps = [1] * 15 + [0.05] * 20 + [1] * 2
    images = [Image(camera.photograph([], exposure=e), n / 30) for n, e in enumerate(lamps)]
    source = SimpleNamespace(name="camera:0", origin="person", images=lambda: iter(images))
    frames = [decode_frame(encode_frame(t.frame)) for t in ImageFeed(source, Config()).track()]
    (problem,) = frames[34].problems
    assert problem.code == "dark"
    assert problem.text.startswith("camera:0 is dark; check the lamps")
    assert not frames[14].problems and not frames[-1].problems
