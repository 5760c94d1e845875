"""The steps of a calibration, which the user goes through with one finger and no keyboard."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from shieldwall._config.schema import WHOLE_TABLE, Config, Region
from shieldwall._geometry.motion import Moments, stretched, to_complex
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.fitting import FitError, PointPairs, find_outliers, fit
from shieldwall_sensor._calibration.surface import Surface

Phase = Literal["warming", "touching", "reviewing", "refused", "saved", "cancelled"]

IDLE_TIMEOUT = 75.0  # seconds without a touch, after which it is cancelled
_WARMING = 1.5  # seconds in which the tracker sees the empty surface
_SETTLE, _HOLD = 0.2, 0.7  # seconds of a touch: before it is measured, and in all
# Image units: the most that a held finger moves, and the least that a moved one does.
_STILL, _APART = 0.006, 0.03
_CROWDED = 2.0  # seconds after which several contacts at once are all taken for clutter
_FIRST_SKIP_AFTER, _SKIP_AFTER = 30.0, 12.0  # seconds without a touch at a target
_MIN_TARGETS = 12  # targets
_MAX_REPEATS = 2  # automatic repeats of one point
_INSET = 0.028  # of the long side: room for a finger, and little left to extrapolate
_BUTTON_RADIUS = 0.042  # of the long side: the radius of a button


@dataclass
class _Hold:
    since: float
    at: complex
    places: list[complex] = field(default_factory=list)


class CalibrationSession:
    """A state machine that is given the tracker's output and the time. It does no I/O."""

    def __init__(self, config: Config, region: Region = WHOLE_TABLE) -> None:
        """`region` is the part of the table that this camera is to cover."""
        self._config = config
        width, height = config.size
        self.unit = max(width, height) / 885  # for drawing: 1 on a table of the usual size
        self.button_radius = _BUTTON_RADIUS * max(width, height)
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
        self._now = self._shown_at = self._touched_at = self._uncrowded_at = 0.0
        self._clutter: dict[int, complex] = {}  # contacts that were there before this target
        self._hold: _Hold | None = None
        self._restart()

    @property
    def current(self) -> int | None:
        return self._waiting[0] if self.phase == "touching" else None

    @property
    def is_over(self) -> bool:
        return self.phase in ("saved", "cancelled")

    def update(
        self,
        now: float,
        image: tuple[int, int],
        contacts: tuple[Contact, ...],
        shields: tuple[Shield, ...] = (),
    ) -> None:
        """Advance to time `now`. Contacts and shields are in uncalibrated image coordinates."""
        if self.is_over:
            return
        self._now, self._image = now, image
        places = {contact.id: complex(contact.x, contact.y) for contact in contacts}
        if self.phase == "warming":
            if now >= _WARMING:
                self.phase, self._clutter = "touching", places
                self._shown_at = self._touched_at = now
            return
        held = self._track_hold(places, _pointing_contacts(contacts, shields, image))
        if self.calibration and self.phase == "reviewing":
            mapping = self.calibration.mapping
            self.fingers = mapping(np.array(list(places.values()), complex)).tolist()
            holds = mapping(np.array([self._hold.at] if self._hold else [], complex)).tolist()
            self.pressed = self._control_at(holds[0]) if holds else None
        if held is not None:
            self._clutter, self._hold, self.progress = places, None, 0.0
            self._accept_hold(held)
            self._shown_at = now
        elif self.phase == "touching" and not self._hold:
            timeout = _SKIP_AFTER if self.touched or self.skipped else _FIRST_SKIP_AFTER
            if now - max(self._shown_at, self._touched_at) > timeout:
                self._skip()
        self.idle = now - self._touched_at
        if self.idle > IDLE_TIMEOUT:
            self.cancel(f"no touch was seen for {IDLE_TIMEOUT:.0f} seconds")

    def cancel(self, reason: str = "") -> None:
        if not self.is_over:
            self.reason = self.reason if self.phase == "refused" else reason
            self.phase = "cancelled"

    def _restart(self) -> None:
        self._waiting = list(self.targets)
        self.touched: dict[int, complex] = {}  # where in the image
        self.skipped: set[int] = set()
        self.outliers: dict[int, float] = {}  # being repeated, with their errors in mm
        self._repeats: dict[int, int] = {}
        self._last: complex | None = None
        self.calibration, self.reason = None, ""

    def _track_hold(self, places: dict[int, complex], pointing: set[int]) -> complex | None:
        """Return the position of a single finger once it has been held for long enough."""
        self._clutter = {
            number: at
            for number, at in self._clutter.items()
            if number in places and abs(places[number] - at) < _APART
        }
        fresh = [places[number] for number in sorted(pointing - self._clutter.keys())]
        if self.phase == "touching" and self._last is not None:
            # A finger that flickers on the last target comes back under a new id.
            fresh = [at for at in fresh if abs(at - self._last) > _APART]
        if len(fresh) > 1:
            fresh = self._most_likely(fresh)
        self.crowded = len(fresh) > 1
        if not self.crowded:
            self._uncrowded_at = self._now
        elif self._now - self._uncrowded_at > _CROWDED:
            self._clutter = places
        if len(fresh) != 1:
            self._hold, self.progress = None, 0.0
            return None
        self._touched_at = self._now
        if self._hold is None or abs(fresh[0] - self._hold.at) > _STILL:
            self._hold = _Hold(self._now, fresh[0])
        if (age := self._now - self._hold.since) >= _SETTLE:
            self._hold.places.append(fresh[0])
        self.progress = min(age / _HOLD, 1.0)
        if age < _HOLD or len(self._hold.places) < 3:
            return None
        samples = np.array(self._hold.places)
        return complex(np.median(samples.real), np.median(samples.imag))

    def _most_likely(self, places: list[complex]) -> list[complex]:
        """Return those of several contacts that the user can have meant."""
        if self.calibration and self.phase == "reviewing":
            on_table = self.calibration.mapping(np.array(places)).tolist()
            return [at for at, spot in zip(places, on_table, strict=True) if self._control_at(spot)]
        known = [n for n in self.touched if n != self.current and n not in self.outliers]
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

    def _control_at(self, at: complex) -> str | int | None:
        spots: dict[str | int, complex] = dict([*self.buttons.items(), *self.targets.items()])
        gaps = np.abs(stretched(np.array(list(spots.values())) - at, self._config.size))
        return list(spots)[gaps.argmin()] if gaps.min() < self.button_radius else None

    def _accept_hold(self, at: complex) -> None:
        if self.phase == "touching":
            number = self._waiting.pop(0)
            self.touched[number], self._last = at, at
            self.skipped.discard(number)
            self._fit_if_complete()
        elif self.phase == "refused" or self.pressed == "Redo":
            self._restart()
            self.phase = "touching"
        elif self.pressed == "Save":
            self.phase = "saved"
        elif self.pressed == "Cancel":
            self.cancel()
        elif isinstance(self.pressed, int):
            self.phase, self._waiting, self._last = "touching", [self.pressed], None
        self.pressed = None

    def _skip(self) -> None:
        """Leave out the current target, which the camera may be unable to see."""
        number, self._shown_at = self._waiting.pop(0), self._now
        if number in self.outliers or number not in self.touched:
            self.touched.pop(number, None)
            self.skipped.add(number)
        self._fit_if_complete()

    def _fit_if_complete(self) -> None:
        if self._waiting:
            return
        numbers = tuple(sorted(self.touched))
        seen, targets = (np.array([d[n] for n in numbers]) for d in (self.touched, self.targets))
        pairs = PointPairs(seen, targets, numbers, self._image, self._config.size)
        try:
            if len(numbers) < _MIN_TARGETS:
                raise FitError(
                    f"only {len(numbers)} targets were touched, and it takes {_MIN_TARGETS}"
                )
            outliers = find_outliers(pairs).items()
            self.outliers = {n: e for n, e in outliers if self._repeats.get(n, 0) < _MAX_REPEATS}
            if self.outliers:
                self._waiting, self._last = sorted(self.outliers), None
                self._repeats |= {n: self._repeats.get(n, 0) + 1 for n in self.outliers}
                return
            self.calibration = Calibration.of(pairs, *fit(pairs), self._config)
            self.phase = "reviewing"
        except FitError as reason:
            self.phase, self.reason, self.calibration = "refused", str(reason), None


def _pointing_contacts(
    contacts: tuple[Contact, ...], shields: tuple[Shield, ...], image: tuple[int, int]
) -> set[int]:
    """Return the ids of each hand's outermost contact, since a knuckle or wrist may press too."""
    chosen = {contact.id for contact in contacts}
    for shield in shields:
        if len(own := [contact for contact in contacts if contact.hand == shield.id]) > 1:
            centre = Moments.of(to_complex(shield.outline, image)).centre
            distances = np.abs(to_complex([(c.x, c.y) for c in own], image) - centre)
            chosen -= {c.id for c in own} - {own[distances.argmax()].id}
    return chosen


def _lay_out(config: Config, region: Region) -> dict[int, complex]:
    """Return the targets in a zigzag. An even number of rows leaves the middle for the buttons."""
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
