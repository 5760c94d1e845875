from itertools import islice

from shieldwall._config.schema import Config
from shieldwall_sensor._sources.demo import Demo
from shieldwall_sensor._vision.tracker import Tracker
from support.scenes import SIZE, area_of, place, turn_between


def test_the_demo_is_seen_as_it_is_scripted():
    demo, tracker, pressed = Demo(SIZE), Tracker(Config()), 0
    for image in islice(demo.images(), 330):
        contacts, shields = tracker.process(image)
        assert all(area_of(shield).is_valid for shield in shields)
        lately = [demo.things(image.time - n / 30) for n in range(4)]
        tips = [[tip for t in things if not t.height for tip in t.shape.tips] for things in lately]
        for contact in contacts:
            assert any(abs(place(contact) - at) < 25 for earlier in tips for at, _ in earlier)
        for at, direction in set(tips[0]) & set(tips[1]):
            (contact,) = (c for c in contacts if abs(place(c) - at) < 20)
            assert turn_between(contact.angle, direction) < 0.1
            pressed += 1
    assert pressed > 200
