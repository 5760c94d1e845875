"""What an app asks of the world outside its tick. Answers come back as recorded inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from shieldwall._recording.inputs import Answer

Then = Callable[[Answer], None]


@dataclass(frozen=True)
class Request:
    action: Literal["load", "save", "append", "set_aside", "read", "compute"]
    app: str
    run: int  # the tick at which its run began
    ticket: int
    name: str
    data: Any = None

    def answer(self, value: Any = None, error: str | None = None) -> Answer:
        return Answer(self.run, self.ticket, value, error)


class Outside:
    """An app's way to files and slow work: `world.outside`.

    Each call returns at once. `then` is called in a later tick with an `Answer`, whose `error` is
    None or says what went wrong. Saved data is the app's own, kept by name.
    """

    def __init__(self, app: str = "", run: int = 0) -> None:
        self._app, self._run = app, run
        self._requests: list[Request] = []
        self._waiting: dict[int, Then] = {}
        self._tickets = 0
        self._may_write = True

    def load(self, name: str, then: Then) -> None:
        """The answer's value is the saved bytes, or None if there are none."""
        self._ask("load", name, None, then)

    def save(self, name: str, data: bytes, then: Then | None = None) -> None:
        """Atomically. In a run that the demo or a replay has touched, nothing is written."""
        self._ask("save", name, data, then)

    def append(self, name: str, data: bytes, header: bytes = b"", then: Then | None = None) -> None:
        """As `save`, but to the end; a new file begins with `header`."""
        self._ask("append", name, (header, data), then)

    def set_aside(self, name: str, then: Then | None = None) -> None:
        """Rename damaged data, so that no save replaces it. The value is its new path."""
        self._ask("set_aside", name, None, then)

    def read(self, path: str, then: Then) -> None:
        """The value is the text of a file that the user has named, in the config say."""
        self._ask("read", path, None, then)

    def compute(self, function: Callable[[Any], Any], argument: Any, then: Then) -> None:
        """Call a module's top-level function in another process. It must return plain data."""
        self._ask("compute", f"{function.__module__}:{function.__name__}", argument, then)

    def _ask(self, action: Any, name: str, data: Any, then: Then | None) -> None:
        if action not in ("read", "compute") and (
            not name or name[0] == "." or set(name) & set("/\\:")
        ):
            raise ValueError(f"{name!r} is not a plain file name")
        if action in ("save", "append", "set_aside") and not self._may_write:
            return
        self._tickets += 1
        self._requests.append(Request(action, self._app, self._run, self._tickets, name, data))
        if then:
            self._waiting[self._tickets] = then

    def _deliver(self, answer: Answer) -> None:
        if answer.run == self._run and (then := self._waiting.pop(answer.ticket, None)):
            then(answer)

    def _collect(self) -> list[Request]:
        requests, self._requests = self._requests, []
        return requests
