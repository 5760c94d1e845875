"""Asks the server on this machine to move its ticks, so that they suit the display's refresh."""

from contextlib import suppress

from shieldwall._base.errors import BadMessage
from shieldwall._net.address import Address
from shieldwall._net.sockets import RequestClient


class TickShifter:
    def __init__(self, address: Address) -> None:
        self._requests = RequestClient(address)
        self._is_refused = False  # by a relay, or by a server of an earlier release

    def close(self) -> None:
        self._requests.close()

    def shift(self, seconds: float, early: bool) -> None:
        """Send the request, and read the answer to the last one. Never blocks."""
        with suppress(BadMessage):
            answer = self._requests.receive()
            self._is_refused |= answer is not None and answer.get("type") == "error"
        if not self._is_refused:
            self._requests.send("shift", {"seconds": seconds, "early": early})
