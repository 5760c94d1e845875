"""The gateway's limits on connections, size and rate. docs/web.md states them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from shieldwall._base.clock import monotonic

T = TypeVar("T")


class Rate(NamedTuple):
    per_second: int
    burst: int


MAX_BROWSERS = 256
MAX_PLAYERS = 16
MAX_CONNECTIONS = 768  # of all kinds
MAX_HEADER_BYTES = MAX_BODY_BYTES = 16 * 1024
MAX_MESSAGE_BYTES = 4096
REQUEST_SECONDS = 10.0  # to send a request's headers
REQUESTS = Rate(200, 2000)  # from one address
MESSAGES = Rate(300, 600)  # from one browser
SOCKET_BYTES = Rate(64 * 1024, 256 * 1024)


class TokenBucket:
    def __init__(self, rate: Rate) -> None:
        self._rate, self._tokens, self._time = rate, float(rate.burst), monotonic()

    def take(self, amount: int = 1) -> bool:
        """Return whether so much more is within the rate."""
        now, rate = monotonic(), self._rate
        tokens = min(self._tokens + (now - self._time) * rate.per_second, rate.burst)
        self._tokens, self._time = tokens - amount * (tokens >= amount), now
        return tokens >= amount


def newest_of_busiest(connections: Iterable[T], address_of: Callable[[T], str]) -> T:
    """Return the connection to close when there are too many. Give them oldest first.

    It is the newest of the address that has the most, so that one address cannot lock others out.
    """
    listed = list(connections)
    counts = Counter(map(address_of, listed))
    return max(reversed(listed), key=lambda connection: counts[address_of(connection)])
