"""Loads, autosaves and archives the canvas, and serves the requests of `shieldwall canvas`."""

import cmath
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from shieldwall_server.api import TICK_RATE, Answer, translatable
from .._editor import Editor
from .._model.drawing import Drawing
from .._model.ink import Mark
from .._model.pacing import paced, spend
from . import file_format
from .file_format import CURRENT, SUFFIX, BadCanvas, Document, State

_UNREADABLE = translatable("The saved canvas cannot be read. Nothing is saved.")
_SET_ASIDE = translatable("The saved canvas cannot be read. It is kept as {name}")
_NOT_SAVED = translatable("The canvas cannot be saved:{reason}")
_SAVE_TICKS = TICK_RATE
_LARGE_BYTES = 500_000
_CRC_BYTES = 50_000  # that are checked at a time
_REPLIES = 8  # the number of replies to the command line that the status keeps
_Done = Callable[[dict[str, str]], None]


class CanvasStore:
    """Keeps the canvas on the table and its files in step, through `world.outside`."""

    def __init__(
        self, editor: Editor, unfinished: Callable[[], list[Mark]], reset: Callable[[], None]
    ) -> None:
        """`reset` ends all gestures and clears all histories, before the canvas is replaced."""
        self.replies: dict[str, dict[str, str]] = {}
        self.problem = ""
        self.is_large = False  # whether the saved canvas takes more than a few ticks to load
        self._editor, self._canvas, self._outside = editor, editor.canvas, editor.world.outside
        self._unfinished, self._reset = unfinished, reset
        self._writable = False  # until the saved canvas is loaded or set aside
        self._waiting = True  # for the answer to a load or a save
        self._saved = self._canvas.revision
        self._installed_at = 0
        self._due = 0  # the tick before which there is no further save
        self._ink = -1, b"", 0, np.empty(0, np.intp)  # its revision, bytes, checksum and slots
        if not editor.world.demo:  # ghost hands get an empty page, and their run saves nothing
            self._outside.load(CURRENT + SUFFIX, self._arrived)

    @property
    def is_saved(self) -> bool:
        return self._saved == self._canvas.revision and not self._waiting

    @property
    def idle_ticks(self) -> int:
        """The ticks since the last input, or since the command line replaced the canvas."""
        world = self._editor.world
        return min(world.idle_ticks, world.tick - self._installed_at)

    def tick(self) -> None:
        if self._writable and not self._waiting and self._editor.world.tick >= self._due:
            self.save()

    def save(self) -> None:
        if self._saved == self._canvas.revision:
            return
        self._saved, self._due = self._canvas.revision, self._editor.world.tick + _SAVE_TICKS
        self._waiting = True
        data = self._encode()
        name = CURRENT if self._writable else file_format.archive_name(data)
        self._outside.save(name + SUFFIX, data, self._written)

    def handle_request(self, request: Any) -> None:
        """Serve a request with "do", "ticket" and perhaps "name". Store the reply by ticket."""
        if not (isinstance(request, dict) and isinstance(ticket := request.get("ticket"), str)):
            return

        def done(reply: dict[str, str]) -> None:
            self.replies = dict([*self.replies.items(), (ticket[:64], reply)][-_REPLIES:])

        action, name = request.get("do"), request.get("name")
        if not self._writable:
            done({"error": self.problem or "the table is still loading its canvas; try again"})
        elif action == "clear":
            self.replace(None, done)
        elif action not in ("save", "open") or not file_format.is_name(name):
            done({"error": "the table does not know this order"})
        elif action == "save":
            self._save_as(str(name), done)
        else:
            self.open(str(name), done)

    def open(self, name: str, done: _Done) -> None:
        """Archive the canvas, and replace it with a saved one."""
        self._outside.load(name + SUFFIX, self._later(partial(self._opened, done=done)))

    def _save_as(self, name: str, done: _Done) -> None:
        """Save the canvas, but never over a named one: the request may be any player's."""
        data = self._encode()

        def save_unless_taken(answer: Answer | None) -> None:
            if answer and (answer.error or answer.value is not None):
                done({"error": f"there is a canvas named {name}; choose another name"})
            else:
                self._outside.save(name + SUFFIX, data, lambda a: done({"error": a.error or ""}))

        if name == CURRENT:
            save_unless_taken(None)
        else:
            self._outside.load(name + SUFFIX, save_unless_taken)

    def replace(self, document: Document | None, done: _Done) -> None:
        """Archive the canvas and replace it. If archiving fails, the canvas stays."""
        if not (len(self._canvas) or self._unfinished()):
            self._reset()
            self._install(document)
            done({})
            return
        revision, data = self._canvas.revision, self._encode()
        name = file_format.archive_name(data)

        def archived(answer: Answer) -> None:
            if answer.error:
                done({"error": f"the canvas could not be archived, so it stays: {answer.error}"})
                return
            kept, changed = name, self._canvas.revision != revision
            self._reset()
            if changed:  # someone has drawn meanwhile
                kept = file_format.archive_name(newer := self._encode())
                self._outside.save(kept + SUFFIX, newer)
            self._install(document)
            done({"archive": kept})

        self._outside.save(name + SUFFIX, data, self._later(archived))

    def _later(self, then: Callable[[Answer], None]) -> Callable[[Answer], None]:
        """Return a callback that waits for a round, in which it may change the canvas."""
        return partial(self._editor.rounds.defer, then)

    def _install(self, document: Document | None) -> None:
        self._installed_at = self._editor.world.tick
        self._editor.stop_motion()
        for drawing in list(self._canvas):
            self._canvas.remove(drawing)
        if document:
            self._add_drawings(document)
        self.save()

    def _opened(self, answer: Answer, done: _Done) -> None:
        try:
            if answer.value is None:
                raise BadCanvas(f"cannot be read ({answer.error or 'it does not exist'})")
            self.replace(file_format.decode(answer.value), done)
        except BadCanvas as error:
            done({"error": f"that file {error}"})

    def _arrived(self, answer: Answer) -> None:
        self.is_large = len(answer.value or b"") > _LARGE_BYTES
        self._editor.rounds.defer(self._loaded, answer)

    def _loaded(self, answer: Answer) -> None:
        try:
            if answer.error:
                raise BadCanvas(f"cannot be read ({answer.error})")
            untouched = self._saved == self._canvas.revision
            if answer.value is not None:
                self._add_drawings(file_format.decode(answer.value))
            if answer.unsaved:  # saving it again finds out whether the disk is still full
                self._saved = -1
            elif untouched:
                self._saved = self._canvas.revision
            self._writable, self._waiting = True, False
        except BadCanvas as error:
            self.problem = f"The saved canvas {error}."
            self._outside.set_aside(CURRENT + SUFFIX, self._set_aside)

    def _set_aside(self, answer: Answer) -> None:
        self._writable, self._waiting = not answer.error, False
        if answer.error:
            self.problem += f" It cannot be moved aside, so nothing is saved: {answer.error}"
            self._editor.notice.show(_UNREADABLE, 3600)
        else:
            self.problem += f" It is kept as {answer.value}."
            name = PurePath(str(answer.value)).name
            self._editor.notice.show(_SET_ASIDE, 20, name=name)

    def _written(self, answer: Answer) -> None:
        self._waiting = False
        if answer.error:
            self._saved, self._due = -1, self._editor.world.tick + 5 * _SAVE_TICKS
            self.problem = f"The canvas cannot be saved: {answer.error}"
            self._editor.notice.show(_NOT_SAVED, 6, reason=answer.error.split(":")[-1])
        elif self.problem.startswith("The canvas cannot be saved"):
            self.problem = ""

    def _add_drawings(self, document: Document) -> None:
        """Add a document's drawings to the canvas. One from a larger table is shrunk to fit."""
        canvas, (width, height) = self._canvas, self._editor.world.size
        scale = min(width / document.size[0], height / document.size[1], 1)
        shift = (complex(width, height) - complex(*document.size) * scale) / 2 if scale < 1 else 0
        groups = {0: 0}
        for figure in sorted(document.figures, key=lambda f: f.state == State.UNFINISHED):
            lines = [
                canvas.line(m.points * scale + shift, m.width * scale, m.colour)
                for m in paced(figure.marks, 8)
            ]
            strands = [line.whole() for line in lines]
            if figure.state == State.UNFINISHED:
                canvas.merge(strands)
                continue
            if figure.group not in groups:
                groups[figure.group] = next(canvas.numbers)
            drawing = canvas.add(strands, groups[figure.group], loaded=True)
            if figure.state == State.FLOATING or canvas.page.hides_any([drawing]):
                canvas.mark_unsettled([drawing])
            if figure.state == State.PARTLY_ERASED:
                canvas.to_split[drawing] = None
        self._ink_of_drawings()  # now, so that the save at a change of app is quick

    def _ink_of_drawings(self) -> tuple[bytes, int, np.ndarray]:
        """Return the encoded ink, its checksum and its slots. They are cached until ink changes."""
        canvas = self._canvas
        if self._ink[0] != canvas.ink_revision:
            parts = [drawing.encoded or _encoded(drawing) for drawing in paced(canvas, 0.4)]
            spend(0.005 * canvas.cost)
            ink, crc = b"".join(parts), 0
            for start in paced(range(0, len(ink), _CRC_BYTES), _CRC_BYTES / 1000):
                crc = zlib.crc32(ink[start : start + _CRC_BYTES], crc)
            slots = np.flatnonzero(~np.isnan(canvas.boxes[:, 0]))
            self._ink = canvas.ink_revision, ink, crc, slots
        return self._ink[1:]

    def _encode(self) -> bytes:
        canvas, (ink, crc, slots) = self._canvas, self._ink_of_drawings()
        places = np.zeros((len(canvas.slots), 6))
        places[:, 0], places[:, 1], places[:, 3] = canvas.origins.real, canvas.origins.imag, 1
        places[:, 4], places[:, 5] = canvas.groups, canvas.floating * State.FLOATING
        for drawing in paced(canvas.posed, 5):
            assert drawing.pose
            at, (scale, angle) = drawing.pose.of(drawing.at), cmath.polar(drawing.pose.turn)
            places[drawing.slot, [0, 1, 2, 3, 5]] = at.real, at.imag, angle, scale, State.FLOATING
        places[[drawing.slot for drawing in canvas.erasing], 5] = State.PARTLY_ERASED
        places = places[slots]
        if marks := self._unfinished():
            more = b"".join(file_format.join_marks([mark.encode()]) for mark in marks)
            ink, crc = ink + more, zlib.crc32(more, crc)
            places = np.concatenate([places, [(0, 0, 0, 1, 0, State.UNFINISHED)] * len(marks)])
        return file_format.assemble(self._editor.world.size, ink, crc, places)


def _encoded(drawing: Drawing) -> bytes:
    spend(4 + 0.3 * len(drawing.strands))
    drawing.encoded = file_format.join_marks([strand.encoded for strand in drawing.strands])
    return drawing.encoded
