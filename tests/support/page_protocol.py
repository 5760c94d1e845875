"""A script that speaks to a gateway as its page does."""

import json
import zlib
from contextlib import contextmanager

from websockets.sync.client import connect

from support.processes import PATIENCE


def unpack(message):
    """Return the JSON of a message from the gateway, without its arrays."""
    data = zlib.decompress(message)
    return json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])


def socket_url(url):
    return url.replace("http", "ws", 1) + "page/socket"


class ScriptedPage:
    def __init__(self, socket):
        self.socket, self.count = socket, 0

    def read(self, acknowledge=True, seconds=PATIENCE):
        message = unpack(self.socket.recv(seconds))
        self.count += 1
        if acknowledge:
            self.acknowledge()
        return message

    def acknowledge(self):
        self.socket.send(json.dumps({"type": "ack", "count": self.count}))

    def until(self, kind, **fields):
        """Read up to the next message of a type that has these values, and return it."""
        for _ in range(60 * PATIENCE):
            if (message := self.read()).items() >= {"type": kind, **fields}.items():
                return message
        raise AssertionError(f"no {kind} came with {fields}")

    def touch(self, *fingers, device="phone", keys=()):
        fields = {"type": "touches", "device": device, "fingers": fingers, "keys": keys}
        self.socket.send(json.dumps(fields))


@contextmanager
def scripted_page(web, token="", tab="", **options):
    protocols = ["shieldwall", token] if token else ["shieldwall"]
    url = socket_url(web.url) + (f"?tab={tab}" if tab else "")
    with connect(url, subprotocols=protocols, proxy=None, max_queue=None, **options) as socket:
        yield ScriptedPage(socket)
