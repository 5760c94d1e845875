"""TUIO packets as other programs send them, built with python-osc's builders."""

import socket

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from shieldwall._config.schema import Config
from shieldwall_sensor._sources.tuio.receiver import TuioReceiver

TABLE = Config().size


def bundle(*messages, time=IMMEDIATELY):
    """Build an OSC bundle. Each message is its address, then its arguments."""
    builder = OscBundleBuilder(time)
    for address, *arguments in messages:
        message = OscMessageBuilder(address)
        for argument in arguments:
            message.add_arg(argument)
        builder.add_content(message.build())
    return builder.build().dgram


def frame_1(profile, number, sets, alive=None, source=None, **options):
    address = f"/tuio/2D{profile}"
    return bundle(
        *([(address, "source", source)] if source else []),
        (address, "alive", *(sets if alive is None else alive)),
        *((address, "set", session, *values) for session, values in sets.items()),
        (address, "fseq", number),
        **options,
    )


def cursors(number, places, **options):
    sets = {session: (*at, 0.0, 0.0, 0.0) for session, at in places.items()}
    return frame_1("cur", number, sets, **options)


def blobs(number, shapes, **options):
    """A shape is x, y, angle, width and height."""
    return frame_1("blb", number, {s: (*v, *[0.0] * 6) for s, v in shapes.items()}, **options)


def objects(number, poses, **options):
    """A pose is tag, x, y and angle."""
    return frame_1("obj", number, {s: (*v, *[0.0] * 5) for s, v in poses.items()}, **options)


def frame_2(number, alive, *parts):
    head = "/tuio2/frm", number, 0, 640 << 16 | 480, "tracker"
    return bundle(
        head, *((f"/tuio2/{kind}", *rest) for kind, *rest in parts), ("/tuio2/alv", *alive)
    )


def behind_lengths(*packets):
    return b"".join(len(packet).to_bytes(4) + packet for packet in packets)


def send(port, *packets):
    with socket.socket(type=socket.SOCK_DGRAM) as end:
        for packet in packets:
            end.sendto(packet, ("127.0.0.1", port))


class Listener:
    """A receiver with a clock of its own. Each packet takes a sixtieth of a second."""

    def __init__(self, **config):
        self.receiver, self.now = TuioReceiver(Config(tuio=config).tuio, TABLE), 0.0

    def hear(self, *packets, port=1000, host="127.0.0.1"):
        for packet in packets:
            self.now += 1 / 60
            self.receiver.take(self.receiver.read(packet), (host, port), self.now)
        return self.wait(0)

    def wait(self, seconds):
        self.now += seconds
        return self.receiver.reading(self.now)

    @property
    def dropped(self):
        return self.receiver.rejections.counts.total()


def places(reading):
    return sorted((round(c.x, 3), round(c.y, 3)) for c in reading.contacts)
