"""An app's requests for files and slow work. Their answers come back as recorded inputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from shieldwall._protocol.looks import Text
from shieldwall._recording.inputs import Answer
from shieldwall_server._internals import HasInternals

Then = Callable[[Answer], None]


@dataclass(frozen=True)
class Request:
    action: Literal[
        "load", "save", "append", "set_aside", "read", "compute", "measure", "keep_records"
    ]
    app: str
    run: int  # the tick at which its run began
    ticket: int
    name: str
    data: Any = None

    def answer(self, value: Any = None, error: str | None = None) -> Answer:
        return Answer(self.run, self.ticket, value, error)


class RequestQueue:
    """The requests of one run, and the callbacks that wait for their answers."""

    def __init__(self, app: str, run: int) -> None:
        self._app, self._run = app, run
        self._requests: list[Request] = []
        self._waiting: dict[int, Then] = {}
        self._tickets = 0
        self.folders: tuple[Path, ...] = ()  # where the app's assets are
        self.font: str | None = None  # the theme's
        self.read_only = False  # set once the demo or a replay has acted in the run

    def ask(self, action: Any, name: str, data: Any, then: Then | None) -> None:
        if action not in ("read", "compute", "measure") and (
            not name or name[0] == "." or set(name) & set("/\\:")
        ):
            raise ValueError(f"{name!r} is not a plain file name")
        if action in ("save", "append", "set_aside") and self.read_only:
            return
        self._tickets += 1
        self._requests.append(Request(action, self._app, self._run, self._tickets, name, data))
        if then:
            self._waiting[self._tickets] = then

    def deliver(self, answer: Answer) -> None:
        if answer.run == self._run and (then := self._waiting.pop(answer.ticket, None)):
            then(answer)

    def collect(self) -> list[Request]:
        requests, self._requests = self._requests, []
        return requests


class Outside(HasInternals[RequestQueue]):
    """An app's access to files and slow work: `world.outside`.

    Each call returns at once. `then` is called in a later tick with an `Answer`, whose `error` is
    None or says what went wrong. Saved data is the app's own, kept by name.
    """

    def __init__(self, app: str = "", run: int = 0) -> None:
        self._internals = RequestQueue(app, run)

    def load(self, name: str, then: Then) -> None:
        """Load saved data. The answer's value is the bytes, or None if there are none."""
        self._internals.ask("load", name, None, then)

    def save(self, name: str, data: bytes, then: Then | None = None) -> None:
        """Save atomically. Nothing is written in a run in which the demo or a replay has acted."""
        self._internals.ask("save", name, data, then)

    def append(self, name: str, data: bytes, header: bytes = b"", then: Then | None = None) -> None:
        """Append to saved data, under the rules of `save`. A new file begins with `header`."""
        self._internals.ask("append", name, (header, data), then)

    def set_aside(self, name: str, then: Then | None = None) -> None:
        """Rename damaged data, so that no save replaces it. The value is its new path."""
        self._internals.ask("set_aside", name, None, then)

    def read(self, path: str, then: Then) -> None:
        """Read a text file that the user has named, for example in the config."""
        self._internals.ask("read", path, None, then)

    def measure(self, text: Text, then: Then) -> None:
        """Measure text with this machine's fonts. The value is its width and height, in mm."""
        text = replace(text, font=text.font or self._internals.font)
        self._internals.ask("measure", "text", (text, self._internals.folders), then)

    def compute(self, function: Callable[[Any], Any], argument: Any, then: Then) -> None:
        """Call a module's top-level function in another process. It must return plain data."""
        self._internals.ask("compute", f"{function.__module__}:{function.__name__}", argument, then)
