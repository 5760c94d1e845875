"""Maps a source's contacts and shields onto the table, and masks what lies outside it."""

import cmath
import math
from dataclasses import replace
from functools import cached_property
from itertools import compress

import cv2
import numpy as np
import shapely

from shieldwall._config.schema import WHOLE_TABLE, Config, Region, SourceConfig
from shieldwall._geometry.motion import Moments, Ring, stretched, to_complex, to_points
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._calibration.mapping import Mapping
from shieldwall_sensor._core.frame_limits import State
from shieldwall_sensor._core.images import Pixels

_RIM = 8.0  # mm beyond the edge that the tracker still sees, so that a fingertip there is whole
_EDGE = 2.0  # mm beyond the edge at which a contact still counts, as on the edge
_GRID = 4  # pixels between the points at which the mapping is worked out for the ignored area
_MAX_RATE = 1e3  # table widths a second; the mapping is steep far off the table


def region_mapping(place: SourceConfig | None) -> Mapping | None:
    """Return the mapping from a source's surface to its region, or None for the identity."""
    if place is None or (place.region, place.rotation, place.mirror) == (WHOLE_TABLE, 0, False):
        return None
    (left, top), (right, bottom) = place.region
    size, turn = (right - left, bottom - top), 1j ** (place.rotation // 90)
    across, down = stretched(np.array([-turn if place.mirror else turn, turn * 1j]), size).tolist()
    origin = complex(left + right, top + bottom) / 2 - (across + down) / 2
    rows = (across.real, down.real, origin.real), (across.imag, down.imag, origin.imag)
    return Mapping(centre=(0, 0), perspective=(*rows[0], *rows[1], 0, 0))


def on_table(region: Region) -> Region:
    """Return the part of a region that lies on the table."""
    (left, top), (right, bottom) = region
    return (max(left, 0.0), max(top, 0.0)), (min(right, 1.0), min(bottom, 1.0))


class Surface:
    def __init__(
        self,
        config: Config,
        mapping: Mapping | None,
        image: tuple[int, int],
        region: Region = WHOLE_TABLE,
    ) -> None:
        """Whatever the mapping puts outside `region`, or under a mask, is ignored."""
        self._table, self._mapping, self._region = config.size, mapping, on_table(region)
        self._masks = shapely.union_all([_mask_shape(mask) for mask in config.sensor.masks])
        shapely.prepare(self._masks)
        self.ignored: Pixels | None = None
        # The tracker treats the image as a whole table. Given the image's true size, it measures
        # true lengths and angles, even through a rotated camera.
        self.image_mm = config.size
        self._mirrored = False
        if mapping or config.sensor.masks:
            self._measure(image)

    def place(self, contacts: tuple[Contact, ...], shields: tuple[Shield, ...]) -> State:
        """Map contacts and shields from the image to the table, and drop the ignored ones."""
        if self.ignored is None or not (contacts or shields):
            return contacts, shields
        if self._mapping:
            contacts, shields = self._mapped(self._mapping, contacts, shields)
        shields = tuple(s for s in shields if self._is_on_table(s))
        hands = {shield.id for shield in shields}
        kept = self._usable(np.array([complex(c.x, c.y) for c in contacts], complex), _EDGE)
        return tuple(_clamp_contact(c, hands) for c in compress(contacts, kept)), shields

    @cached_property
    def blind(self) -> shapely.Geometry:
        """The part of the table that the source does not cover, in millimetres."""
        table, corners = shapely.box(0, 0, *self._table), np.multiply(self._region, self._table)
        view: shapely.Geometry = shapely.box(*corners[0], *corners[1])
        if self._mapping:
            border = to_complex(shapely.get_coordinates(shapely.box(0, 0, 1, 1).segmentize(1 / 16)))
            seen = shapely.Polygon(to_points(self._mapping(border)) * self._table)
            view = shapely.intersection(view, shapely.make_valid(seen))
        # A thin strip that a camera misses along the table's edge is not a seam between cameras.
        return shapely.difference(shapely.buffer(table, -_RIM), view)

    def _measure(self, image: tuple[int, int]) -> None:
        columns, rows = (max(side // _GRID, 2) for side in image)
        grid = np.add.outer(
            (np.arange(rows) + 0.5) / rows * 1j, (np.arange(columns) + 0.5) / columns
        )
        at = self._mapping(grid) if self._mapping else grid
        usable = self._usable(at, _RIM)
        coarse = np.where(usable, 0, 255).astype(np.uint8)
        self.ignored = np.where(cv2.resize(coarse, image) > 127, 255, 0).astype(np.uint8)
        if self._mapping and usable.any():
            samples = grid[usable][:: usable.sum() // 200 + 1]
            _, along_x, along_y = self._mapping.derivatives(samples)
            wide, high = (np.median(np.abs(stretched(a, self._table))) for a in (along_x, along_y))
            self.image_mm = float(wide), float(high)
            self._mirrored = bool(np.median(self._mapping.determinant(samples)) < 0)

    def _usable(self, at: Ring, margin: float) -> np.typing.NDArray[np.bool_]:
        (left, top), (right, bottom) = self._region
        wide, high = (margin / side for side in self._table)
        inside = (left - wide <= at.real) & (at.real <= right + wide)
        inside &= (top - high <= at.imag) & (at.imag <= bottom + high)
        if self._masks.is_empty:
            return inside
        # A mask that reaches the table's edge also covers the rim beyond it.
        masked = shapely.intersects_xy(self._masks, at.real.clip(0, 1), at.imag.clip(0, 1))
        return np.asarray(inside & ~masked)

    def _is_on_table(self, shield: Shield) -> bool:
        ring = to_complex(shield.outline)
        return bool(self._usable(np.append(ring, ring.mean()), 0.0).any())

    def _mapped(
        self, mapping: Mapping, contacts: tuple[Contact, ...], shields: tuple[Shield, ...]
    ) -> State:
        # Map all the points of the frame in one call, because each call has a high fixed cost.
        parts = [np.array([complex(c.x, c.y) for c in contacts], complex)]
        for shield in shields:
            rings = [to_complex(ring) for ring in (shield.outline, *shield.holes)]
            parts += [np.array([Moments.of(rings[0]).centre]), *rings]
        rows = np.array(mapping.derivatives(np.concatenate(parts)))
        pieces = iter(np.split(rows, np.cumsum([len(part) for part in parts])[:-1], axis=1))
        tips = zip(contacts, next(pieces).T.tolist(), strict=True)
        return tuple(self._contact(contact, *row) for contact, row in tips), tuple(
            self._shield(shield, [next(pieces) for _ in range(len(shield.holes) + 2)])
            for shield in shields
        )

    def _local_axes(self, along_x: complex, along_y: complex) -> tuple[complex, complex]:
        """Return the table vectors for one of the tracker's millimetres, across and down."""
        (width, height), (wide, high) = self._table, self.image_mm
        across = complex(along_x.real * width, along_x.imag * height) / wide
        return across, complex(along_y.real * width, along_y.imag * height) / high

    def _map_angle(self, angle: float | None, along_x: complex, along_y: complex) -> float | None:
        if angle is None:
            return None
        across, down = self._local_axes(along_x, along_y)
        return cmath.phase(across * math.cos(angle) + down * math.sin(angle))

    def _contact(self, seen: Contact, at: complex, along_x: complex, along_y: complex) -> Contact:
        velocity = _clamp_speed(along_x * seen.vx + along_y * seen.vy)
        across, down = self._local_axes(along_x, along_y)
        scale = math.sqrt(abs((across.conjugate() * down).imag))
        size = min(seen.size * self.image_mm[0] * scale / self._table[0], 1.0)
        vx, vy, angle = velocity.real, velocity.imag, self._map_angle(seen.angle, along_x, along_y)
        return replace(seen, x=at.real, y=at.imag, size=size, vx=vx, vy=vy, angle=angle)

    def _shield(self, seen: Shield, pieces: list[Ring]) -> Shield:
        centre, *rings = pieces
        velocity = _clamp_speed(complex(centre[1, 0] * seen.vx + centre[2, 0] * seen.vy))
        winding = -1 if self._mirrored else 1  # keeps the outlines' winding order
        outline, *holes = (to_points(ring[0, ::winding]).clip(-1, 2) for ring in rings)
        flow = seen.flow
        if flow is not None:
            moved = rings[0][1] * flow[:, 0] + rings[0][2] * flow[:, 1]
            flow = to_points(moved[::winding]).clip(-_MAX_RATE, _MAX_RATE)
        return replace(
            seen,
            outline=outline,
            holes=tuple(holes),
            vx=velocity.real,
            vy=velocity.imag,
            spin=seen.spin * winding,
            angle=self._map_angle(seen.angle, complex(centre[1, 0]), complex(centre[2, 0])),
            flow=flow,
        )


def _clamp_contact(contact: Contact, hands: set[int]) -> Contact:
    x, y = (min(max(value, 0.0), 1.0) for value in (contact.x, contact.y))
    return replace(contact, x=x, y=y, hand=contact.hand if contact.hand in hands else None)


def _clamp_speed(velocity: complex) -> complex:
    return velocity if abs(velocity) < _MAX_RATE else velocity / abs(velocity) * _MAX_RATE


def _mask_shape(corners: tuple[tuple[float, float], ...]) -> shapely.Geometry:
    if len(corners) == 2:
        return shapely.MultiPoint(corners).envelope
    return shapely.make_valid(shapely.Polygon(corners))
