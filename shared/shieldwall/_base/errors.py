"""The errors for bad input, and a counter of rejected messages with a rate-limited log."""

import logging
import re
from collections import Counter

from shieldwall._base.clock import monotonic

_LOG_INTERVAL = 5.0  # seconds between two log lines about one kind of rejection


class UserError(Exception):
    """A mistake that the user can fix. Its text is one line: the cause, then the remedy."""


class BadMessage(ValueError):
    """Data from outside the process that breaks its format or its limits."""


def printable(text: str) -> str:
    """Replace control characters, so that text from another machine cannot control a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def without_escapes(text: str) -> str:
    """Replace only what a terminal would obey. Line ends, tabs and every script's joiners stay."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


class Rejections:
    """Counts dropped messages by kind, and logs each kind at a limited rate."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.last = ""  # the newest reason
        self._logged: dict[str, float] = {}

    def add(self, kind: str, reason: object) -> None:
        self.counts[kind] += 1
        self.last = printable(str(reason)[:300])
        now = monotonic()
        if now - self._logged.get(kind, -_LOG_INTERVAL) >= _LOG_INTERVAL:
            self._logged[kind] = now
            logging.getLogger("shieldwall").warning(
                "dropped a %s (%d so far): %s", kind, self.counts[kind], self.last
            )
