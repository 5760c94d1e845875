"""Keeps the canvas: loads it, saves it every second, archives it, and obeys the command line."""

import cmath
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np

from shieldwall_server.api import TICK_RATE, Answer

from .._editor import Studio
from .._model.drawing import Drawing
from .._model.ink import Mark
from . import file_format as form
from .file_format import CURRENT, SUFFIX, BadCanvas, Document, State

_SAVE_TICKS = TICK_RATE
_REPLIES = 8  # to the command line, kept in the status
_Done = Callable[[dict[str, str]], None]


class Keeper:
    def __init__(
        self, studio: Studio, unfinished: Callable[[], list[Mark]], forget: Callable[[], None]
    ) -> None:
        """`forget` ends all gestures and histories, before another canvas takes the table."""
        self.replies: dict[str, dict[str, str]] = {}
        self.problem = ""
        self._studio, self._canvas, self._outside = studio, studio.canvas, studio.world.outside
        self._unfinished, self._forget = unfinished, forget
        self._writable = False  # not before the saved canvas is loaded, or safely out of the way
        self._waiting = True  # for the answer to a load or a save
        self._saved = self._canvas.revision
        self._put_at = 0
        self._due = 0  # the tick before which there is no further save
        self._ink = -1, b"", 0, np.empty(0, np.intp)  # its revision, bytes, checksum and slots
        self._outside.load(CURRENT + SUFFIX, self._loaded)

    @property
    def is_saved(self) -> bool:
        return self._saved == self._canvas.revision and not self._waiting

    @property
    def idle_ticks(self) -> int:
        """Since anyone did anything, or the command line put a canvas on the table."""
        world = self._studio.world
        return min(world.idle_ticks, world.tick - self._put_at)

    def tick(self) -> None:
        if self._writable and not self._waiting and self._studio.world.tick >= self._due:
            self.save()

    def save(self) -> None:
        if self._saved == self._canvas.revision:
            return
        data = self._encode()
        self._saved, self._due = self._canvas.revision, self._studio.world.tick + _SAVE_TICKS
        self._waiting = True
        name = CURRENT if self._writable else form.archive_name(data)
        self._outside.save(name + SUFFIX, data, self._written)

    def obey(self, order: Any) -> None:
        """An order has "do", "ticket" and perhaps "name". The reply goes under its ticket."""
        if not (isinstance(order, dict) and isinstance(ticket := order.get("ticket"), str)):
            return

        def done(reply: dict[str, str]) -> None:
            self.replies = dict([*self.replies.items(), (ticket[:64], reply)][-_REPLIES:])

        action, name = order.get("do"), order.get("name")
        if not self._writable:
            done({"error": self.problem or "the table is still loading its canvas; try again"})
        elif action == "clear":
            self.replace(None, done)
        elif action not in ("save", "open") or not form.is_name(name):
            done({"error": "the table does not know this order"})
        elif action == "save":
            self._outside.save(
                f"{name}{SUFFIX}", self._encode(), lambda a: done({"error": a.error or ""})
            )
        else:
            self._outside.load(f"{name}{SUFFIX}", lambda answer: self._opened(answer, done))

    def replace(self, document: Document | None, done: _Done) -> None:
        """What is on the table is archived first, and stays if that fails."""
        if not (len(self._canvas) or self._unfinished()):
            self._put(document)
            done({})
            return
        data, revision = self._encode(), self._canvas.revision
        name = form.archive_name(data)

        def archived(answer: Answer) -> None:
            if answer.error:
                done({"error": f"the canvas could not be archived, so it stays: {answer.error}"})
                return
            kept = name
            if self._canvas.revision != revision:  # someone has drawn meanwhile
                kept = form.archive_name(newer := self._encode())
                self._outside.save(kept + SUFFIX, newer)
            self._put(document)
            done({"archive": kept})

        self._outside.save(name + SUFFIX, data, archived)

    def _put(self, document: Document | None) -> None:
        self._put_at = self._studio.world.tick
        self._forget()
        self._studio.halt()
        for drawing in list(self._canvas):
            self._canvas.remove(drawing)
        if document:
            self._lay_out(document)
        self.save()

    def _opened(self, answer: Answer, done: _Done) -> None:
        try:
            if answer.value is None:
                raise BadCanvas(f"cannot be read ({answer.error or 'it does not exist'})")
            self.replace(form.decode(answer.value), done)
        except BadCanvas as error:
            done({"error": f"that file {error}"})

    def _loaded(self, answer: Answer) -> None:
        try:
            if answer.error:
                raise BadCanvas(f"cannot be read ({answer.error})")
            untouched = self._saved == self._canvas.revision
            if answer.value is not None:
                self._lay_out(form.decode(answer.value))
            if untouched:
                self._saved = self._canvas.revision
            self._writable, self._waiting = True, False
        except BadCanvas as error:
            self.problem = f"The saved canvas {error}."
            self._outside.set_aside(CURRENT + SUFFIX, self._set_aside)

    def _set_aside(self, answer: Answer) -> None:
        self._writable, self._waiting = not answer.error, False
        if answer.error:
            self.problem += f" It cannot be moved aside, so nothing is saved: {answer.error}"
            self._studio.notice.show("The saved canvas cannot be read. Nothing is saved.", 3600)
        else:
            self.problem += f" It is kept as {answer.value}."
            name = PurePath(str(answer.value)).name
            self._studio.notice.show(f"The saved canvas cannot be read. It is kept as {name}", 20)

    def _written(self, answer: Answer) -> None:
        self._waiting = False
        if answer.error:
            self._saved, self._due = -1, self._studio.world.tick + 5 * _SAVE_TICKS
            self.problem = f"The canvas cannot be saved: {answer.error}"
            self._studio.notice.show(f"The canvas cannot be saved:{answer.error.split(':')[-1]}", 6)
        elif self.problem.startswith("The canvas cannot be saved"):
            self.problem = ""

    def _lay_out(self, document: Document) -> None:
        """A canvas from a larger table is shrunk to fit."""
        canvas, (width, height) = self._canvas, self._studio.world.size
        scale = min(width / document.size[0], height / document.size[1], 1)
        groups = {0: 0}
        for figure in sorted(document.figures, key=lambda f: f.state == State.UNFINISHED):
            lines = [canvas.line(m.points * scale, m.width * scale, m.colour) for m in figure.marks]
            strands = [line.whole() for line in lines]
            if figure.state == State.UNFINISHED:
                canvas.merge(strands)
                continue
            if figure.group not in groups:
                groups[figure.group] = next(canvas.numbers)
            drawing = canvas.add(strands, groups[figure.group], loaded=True)
            if figure.state == State.ADRIFT:
                canvas.cast_off([drawing])
            elif figure.state == State.FRAYED:
                canvas.frayed[drawing] = None
        self._ink_of_drawings()  # now, so that the first save is as quick as the rest

    def _ink_of_drawings(self) -> tuple[bytes, int, np.ndarray]:
        """Moving changes none of this, and drawing only the strands that are new."""
        canvas = self._canvas
        if self._ink[0] != canvas.ink_revision:
            ink = b"".join([drawing.encoded or _encoded(drawing) for drawing in canvas])
            slots = np.flatnonzero(~np.isnan(canvas.boxes[:, 0]))
            self._ink = canvas.ink_revision, ink, zlib.crc32(ink), slots
        return self._ink[1:]

    def _encode(self) -> bytes:
        canvas, (ink, crc, slots) = self._canvas, self._ink_of_drawings()
        places = np.zeros((len(canvas.slots), 6))
        places[:, 0], places[:, 1], places[:, 3] = canvas.origins.real, canvas.origins.imag, 1
        places[:, 4], places[:, 5] = canvas.groups, canvas.afloat * State.ADRIFT
        for drawing in canvas.posed:
            assert drawing.pose
            at, (scale, angle) = drawing.pose.of(drawing.at), cmath.polar(drawing.pose.turn)
            places[drawing.slot, [0, 1, 2, 3, 5]] = at.real, at.imag, angle, scale, State.ADRIFT
        places[[drawing.slot for drawing in canvas.worn], 5] = State.FRAYED
        places = places[slots]
        if marks := self._unfinished():
            more = b"".join(form.join_marks([mark.encode()]) for mark in marks)
            ink, crc = ink + more, zlib.crc32(more, crc)
            places = np.concatenate([places, [(0, 0, 0, 1, 0, State.UNFINISHED)] * len(marks)])
        return form.assemble(self._studio.world.size, ink, crc, places)


def _encoded(drawing: Drawing) -> bytes:
    drawing.encoded = form.join_marks([strand.encoded for strand in drawing.strands])
    return drawing.encoded
