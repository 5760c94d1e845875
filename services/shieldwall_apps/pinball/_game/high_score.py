"""The saved high scores: a JSON file with one score for each playfield's name."""

import json
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError

from shieldwall_server.api import Answer, World

_FILE = "high-scores.json"
_MAX_BYTES = 1_000_000  # a larger file is treated as damaged


class _Saved(BaseModel, strict=True):
    version: Literal[1]
    best: dict[str, NonNegativeInt]


class HighScore:
    """The best score of one playfield."""

    def __init__(self, world: World, playfield: str) -> None:
        self.best = 0
        self._outside, self._playfield = world.outside, playfield
        self._saved: dict[str, int] | None = None  # None while a save could overwrite unread scores
        world.outside.load(_FILE, self._loaded)

    def offer(self, score: int) -> None:
        self.best = max(self.best, score)
        if self._saved is not None and self.best > self._saved.get(self._playfield, 0):
            self._saved[self._playfield] = self.best
            saved = _Saved(version=1, best=self._saved)
            self._outside.save(_FILE, saved.model_dump_json(indent=2).encode() + b"\n")

    def _loaded(self, answer: Answer) -> None:
        if answer.error:
            return
        if answer.value is None:
            self._begin({})
            return
        try:
            values = json.loads(answer.value) if len(answer.value) <= _MAX_BYTES else None
        except (ValueError, RecursionError):
            values = None
        try:
            self._begin(_Saved.model_validate(values).best)
        except ValidationError:
            version = values.get("version") if isinstance(values, dict) else None
            if not (isinstance(version, int) and version > 1):  # a later release's is left alone
                self._outside.set_aside(_FILE, self._set_aside)

    def _set_aside(self, answer: Answer) -> None:
        if not answer.error:
            self._begin({})

    def _begin(self, saved: dict[str, int]) -> None:
        self._saved = saved
        self.offer(saved.get(self._playfield, 0))
