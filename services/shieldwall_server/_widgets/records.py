"""The label that keeps and shows a game's best results."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from shieldwall._protocol.looks import Colour, Point
from shieldwall._protocol.timing import ticks
from shieldwall._recording.inputs import Answer
from shieldwall_server._internals import internals
from shieldwall_server._widgets.label import Label, Lettering, Side
from shieldwall_server._world.engine import Engine

Beaten = Literal["", "today", "all_time"]
_REFRESH_TICKS = ticks(60)  # so that today's record ends at midnight
_MAX_RESULT = 2**53


class Records(Label):
    """Today's and the all-time best result of a game. They are loaded when it is added to a world.

    `name` separates the records of one app. The highest result is the best, or with `lowest` the
    lowest. `show` turns a result into text. If `at` is None, only spectators see the records.
    """

    kind = "records"
    players_only = True  # spectators have them under the score

    def __init__(
        self,
        at: Point | None,
        size: float = 14.0,
        *,
        name: str = "",
        title: str = "",
        lowest: bool = False,
        show: Callable[[float], str] = "{:,}".format,
        side: Side = "bottom",
        colour: Colour | None = None,
        width: float | None = None,
        layer: int = 100,
    ) -> None:
        super().__init__(
            "", at or (0, 0), size, side=side, colour=colour, width=width, lines=1, layer=layer
        )
        self.name, self.title, self.lowest, self.show = name, title, lowest, show
        self.today: float | None = None
        self.all_time: float | None = None
        self._internals = _Keeping(self, side, on_table=at is not None)

    def report(self, result: float) -> Beaten:
        """Take the result of a person's game, and return which record it has beaten, if any."""
        if not -_MAX_RESULT < result < _MAX_RESULT:
            raise ValueError(f"a result must be a number within ±2**53, not {result}")
        keeping = internals(self)
        assert isinstance(keeping, _Keeping)
        return keeping.report(int(result) if result % 1 == 0 else float(result))


class _Keeping(Lettering):
    """Exchanges results with the file. The date is read with it, outside the simulation."""

    def __init__(self, records: Records, side: Side, on_table: bool) -> None:
        super().__init__(records, side)
        self._records, self._on_table = records, on_table
        self._engine: Engine | None = None
        self._asked = 0  # how many requests were made; only the last one's answer is current
        self._line = ""

    def added(self, engine: Engine) -> None:
        self._engine = engine
        self._ask(engine, None)
        super().added(engine)

    def removing(self, engine: Engine) -> None:
        if engine.records == self._line:
            engine.records = ""
        super().removing(engine)

    def update(self, engine: Engine) -> None:
        if engine.tick % _REFRESH_TICKS == 0:
            self._ask(engine, None)

    def show(self, engine: Engine) -> None:
        records, translate = self._records, engine.translator.translate
        pieces = []
        if records.today is not None:
            pieces.append(translate("Today {result}", result=records.show(records.today)))
        if records.all_time is not None:
            pieces.append(translate("Record {result}", result=records.show(records.all_time)))
        if pieces and records.title:
            pieces.insert(0, records.title)
        engine.records = self._line = "  ·  ".join(pieces)
        records.text = self._line if self._on_table else ""
        super().show(engine)

    def report(self, result: float) -> Beaten:
        records, engine = self._records, self._engine
        if engine is None:
            raise ValueError("add the records to the world before reporting a result")
        if engine.requests.read_only:
            return ""
        self._ask(engine, result)
        beaten: Beaten = ""
        if self._beats(result, records.today):
            records.today, beaten = result, "today"
        if self._beats(result, records.all_time):
            records.all_time, beaten = result, "all_time"
        return beaten

    def _beats(self, result: float, best: float | None) -> bool:
        return best is None or (result < best if self._records.lowest else result > best)

    def _ask(self, engine: Engine, result: float | None) -> None:
        self._asked += 1
        query = self._records.name, result, self._records.lowest
        engine.requests.ask("keep_records", "records.json", query, partial(self._take, self._asked))

    def _take(self, number: int, answer: Answer) -> None:
        if number == self._asked and isinstance(answer.value, list):
            self._records.today, best = answer.value
            if best is not None and self._beats(best, self._records.all_time):
                self._records.all_time = best
