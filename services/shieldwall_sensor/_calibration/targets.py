"""A calibration as its user goes through it, with one finger and no keyboard.

It touches no camera, clock or window: it is told what the tracker saw, and when.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from shieldwall._config.schema import Config
from shieldwall._config.source_config import WHOLE_TABLE, Region
from shieldwall._geometry.motion import Moments, stretched, to_complex
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.fitting import Degenerate, Touches, find_strays, fit
from shieldwall_sensor._calibration.surface import Surface

Phase = Literal["warming", "touching", "reviewing", "refused", "saved", "cancelled"]

WALK_AWAY = 75.0  # seconds without a touch, after which it is cancelled
_WARMING = 1.5  # seconds in which the tracker sees the empty surface
_SETTLE, _HOLD = 0.2, 0.7  # seconds of a touch: before it is measured, and in all
_STILL, _APART = 0.006, 0.03  # in the image: how far a held finger strays, and a moved one goes
_CROWDED = 2.0  # seconds after which several contacts at once are all taken for clutter
_FIRST_PATIENCE, _PATIENCE = 30.0, 12.0  # seconds before a target that nobody touches is left out
_FEWEST = 12  # targets
_MAX_REPEATS = 2  # of one point, unasked
_INSET = 0.028  # of the long side: room for a finger, and little left to extrapolate
_REACH = 0.042  # of the long side: the radius of a button


@dataclass
class _Hold:
    since: float
    at: complex
    places: list[complex] = field(default_factory=list)


class Targets:
    def __init__(self, config: Config, region: Region = WHOLE_TABLE) -> None:
        """`region` is the part of the table that this camera is to cover."""
        self._config = config
        width, height = config.size
        self.unit = max(width, height) / 885  # for drawing: 1 on a table of the usual size
        self.reach = _REACH * max(width, height)
        self.targets = _lay_out(config, region)  # by number, from 0 to 1
        (left, top), (right, bottom) = region
        wide = (right - left) * width >= (bottom - top) * height
        middle, step = (
            complex(left + right, top + bottom) / 2,
            (0.22 if wide else 0.3) * (right - left),
        )
        self.buttons = {"Cancel": middle - step, "Save": middle, "Redo": middle + step}
        self.phase: Phase = "warming"
        self.reason = ""  # why it was refused or cancelled
        self.calibration: Calibration | None = None
        self.fingers: list[complex] = []  # on the table, while reviewing
        self.pressed: str | int | None = None  # the button or point being held, while reviewing
        self.progress = 0.0  # of the present hold, from 0 to 1
        self.crowded = False
        self.idle = 0.0  # seconds since anyone touched
        self._image = 0, 0
        self._now = self._shown = self._touched = self._alone = 0.0
        self._clutter: dict[int, complex] = {}  # contacts that are not an answer to this target
        self._hold: _Hold | None = None
        self._begin()

    @property
    def current(self) -> int | None:
        return self._waiting[0] if self.phase == "touching" else None

    def update(
        self,
        now: float,
        image: tuple[int, int],
        contacts: tuple[Contact, ...],
        shields: tuple[Shield, ...] = (),
    ) -> None:
        """Contacts and shields are in the image, uncalibrated."""
        if self.phase in ("saved", "cancelled"):
            return
        self._now, self._image = now, image
        places = {contact.id: complex(contact.x, contact.y) for contact in contacts}
        if self.phase == "warming":
            if now >= _WARMING:
                self.phase, self._clutter, self._shown, self._touched = "touching", places, now, now
            return
        held = self._follow(places, _foremost(contacts, shields, image))
        if self.calibration and self.phase == "reviewing":
            mapping = self.calibration.mapping
            self.fingers = mapping(np.array(list(places.values()), complex)).tolist()
            holds = mapping(np.array([self._hold.at] if self._hold else [], complex)).tolist()
            self.pressed = self._under(holds[0]) if holds else None
        if held is not None:
            self._clutter, self._hold, self.progress = places, None, 0.0
            self._take(held)
            self._shown = now
        elif self.phase == "touching" and not self._hold:
            patience = _PATIENCE if self.touched or self.skipped else _FIRST_PATIENCE
            if now - max(self._shown, self._touched) > patience:
                self._skip()
        self.idle = now - self._touched
        if self.idle > WALK_AWAY:
            self.cancel(f"no touch was seen for {WALK_AWAY:.0f} seconds")

    def cancel(self, reason: str = "") -> None:
        if self.phase not in ("saved", "cancelled"):
            self.reason = self.reason if self.phase == "refused" else reason
            self.phase = "cancelled"

    def _begin(self) -> None:
        self._waiting = list(self.targets)
        self.touched: dict[int, complex] = {}  # where in the image
        self.skipped: set[int] = set()
        self.strays: dict[int, float] = {}  # being repeated, with their errors in mm
        self._repeats: dict[int, int] = {}
        self._last: complex | None = None
        self.calibration, self.reason = None, ""

    def _follow(self, places: dict[int, complex], foremost: set[int]) -> complex | None:
        """Where one finger has been held for long enough, if one has."""
        self._clutter = {
            number: at
            for number, at in self._clutter.items()
            if number in places and abs(places[number] - at) < _APART
        }
        fresh = [places[number] for number in sorted(foremost - self._clutter.keys())]
        if self.phase == "touching" and self._last is not None:
            # A finger that flickers on the last target comes back under a new id.
            fresh = [at for at in fresh if abs(at - self._last) > _APART]
        if len(fresh) > 1:
            fresh = self._likeliest(fresh)
        self.crowded = len(fresh) > 1
        if not self.crowded:
            self._alone = self._now
        elif self._now - self._alone > _CROWDED:
            self._clutter = places
        if len(fresh) != 1:
            self._hold, self.progress = None, 0.0
            return None
        self._touched = self._now
        if self._hold is None or abs(fresh[0] - self._hold.at) > _STILL:
            self._hold = _Hold(self._now, fresh[0])
        if (age := self._now - self._hold.since) >= _SETTLE:
            self._hold.places.append(fresh[0])
        self.progress = min(age / _HOLD, 1.0)
        if age < _HOLD or len(self._hold.places) < 3:
            return None
        samples = np.array(self._hold.places)
        return complex(np.median(samples.real), np.median(samples.imag))

    def _likeliest(self, places: list[complex]) -> list[complex]:
        """Of several contacts, those that can be meant."""
        if self.calibration and self.phase == "reviewing":
            on_table = self.calibration.mapping(np.array(places)).tolist()
            return [at for at, spot in zip(places, on_table, strict=True) if self._under(spot)]
        known = [n for n in self.touched if n != self.current and n not in self.strays]
        if self.current is None or len(known) < 2:
            return places
        # The two nearest targets tell where this one must lie, but for mirroring.
        steps = np.array([self.targets[n] for n in known]) - self.targets[self.current]
        steps = stretched(steps, self._config.size)
        first, second = np.argsort(np.abs(steps))[:2]
        seen = stretched(np.array([self.touched[n] for n in known]), self._image)
        share = steps[first] / (steps[first] - steps[second])
        guesses = seen[first] + (seen[second] - seen[first]) * np.array([share, share.conjugate()])
        gaps = np.abs(np.subtract.outer(stretched(np.array(places), self._image), guesses))
        return [places[gaps.min(axis=1).argmin()]]

    def _under(self, at: complex) -> str | int | None:
        spots: dict[str | int, complex] = dict([*self.buttons.items(), *self.targets.items()])
        gaps = np.abs(stretched(np.array(list(spots.values())) - at, self._config.size))
        return list(spots)[gaps.argmin()] if gaps.min() < self.reach else None

    def _take(self, at: complex) -> None:
        if self.phase == "touching":
            number = self._waiting.pop(0)
            self.touched[number], self._last = at, at
            self.skipped.discard(number)
            self._go_on()
        elif self.phase == "refused" or self.pressed == "Redo":
            self._begin()
            self.phase = "touching"
        elif self.pressed == "Save":
            self.phase = "saved"
        elif self.pressed == "Cancel":
            self.cancel()
        elif isinstance(self.pressed, int):
            self.phase, self._waiting, self._last = "touching", [self.pressed], None
        self.pressed = None

    def _skip(self) -> None:
        """The camera may not see that corner."""
        number, self._shown = self._waiting.pop(0), self._now
        if number in self.strays or number not in self.touched:
            self.touched.pop(number, None)
            self.skipped.add(number)
        self._go_on()

    def _go_on(self) -> None:
        if self._waiting:
            return
        numbers = tuple(sorted(self.touched))
        seen, targets = (np.array([d[n] for n in numbers]) for d in (self.touched, self.targets))
        touches = Touches(seen, targets, numbers, self._image, self._config.size)
        try:
            if len(numbers) < _FEWEST:
                raise Degenerate(
                    f"only {len(numbers)} targets were touched, and it takes {_FEWEST}"
                )
            strays = find_strays(touches).items()
            self.strays = {n: e for n, e in strays if self._repeats.get(n, 0) < _MAX_REPEATS}
            if self.strays:
                self._waiting, self._last = sorted(self.strays), None
                self._repeats |= {n: self._repeats.get(n, 0) + 1 for n in self.strays}
                return
            self.calibration = Calibration.of(touches, *fit(touches), self._config)
            self.phase = "reviewing"
        except Degenerate as reason:
            self.phase, self.reason, self.calibration = "refused", str(reason), None


def _foremost(
    contacts: tuple[Contact, ...], shields: tuple[Shield, ...], image: tuple[int, int]
) -> set[int]:
    """A knuckle or a wrist may press too. Of each hand, the contact that is furthest out points."""
    chosen = {contact.id for contact in contacts}
    for shield in shields:
        if len(own := [contact for contact in contacts if contact.hand == shield.id]) > 1:
            centre = Moments.of(to_complex(shield.outline, image)).centre
            reaches = np.abs(to_complex([(c.x, c.y) for c in own], image) - centre)
            chosen -= {c.id for c in own} - {own[reaches.argmax()].id}
    return chosen


def _lay_out(config: Config, region: Region) -> dict[int, complex]:
    """To and fro, so that the next is always near. Even rows leave the middle to the buttons."""
    width, height = config.size
    inset = _INSET * max(width, height)
    (left, top), (right, bottom) = region
    columns, rows = (5, 4) if (right - left) * width >= (bottom - top) * height else (4, 6)
    across = np.linspace(left + inset / width, right - inset / width, columns)
    down = np.linspace(top + inset / height, bottom - inset / height, rows)
    grid = np.add.outer(1j * down, across)
    grid[1::2] = grid[1::2, ::-1]
    tips = tuple(Contact(0, at.real, at.imag) for at in grid.ravel().tolist())
    open_tips = Surface(config, None, (64, 64)).place(tips, ())[0]
    return {number: complex(tip.x, tip.y) for number, tip in enumerate(open_tips, 1)}
