"""Bands across the image, which a rolling shutter makes of flickering room lights."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shieldwall_sensor._vision.arrays import Array, size_of

_LEAST, _MOST = 1.2, 30.0  # grey levels; the first image may have had bands of the other phase
_PLAIN = 0.12  # the share of the rows in which bands must show
_MEMORY = 2.0  # seconds for which bands are expected after they were last plain to see
_GAP = 0.3  # the share of the rows that a short gap may be
_FEWEST = 5  # usable pixels in a row
_SHARES = np.array([[0.15], [0.5], [0.85]])


class Bands:
    def __init__(self) -> None:
        self._expected = 0.0  # seconds

    @property
    def are_expected(self) -> bool:
        return self._expected > 0

    def find(self, change: Array, usable: Array, interval: float) -> Array | None:
        """Return the part of a change that is common to each row, or None if there are no bands.

        It is each row's median, times a strength for each column.
        """
        self._expected -= interval
        low, level, high = _row_quantiles(change, usable)
        # A thing covers a part of its rows, and a band all of them.
        whole = (np.abs(level) > _LEAST) & (np.minimum(low * level, high * level) > 0.3 * level**2)
        if not self.are_expected and np.count_nonzero(whole) < _PLAIN * len(level):
            return None
        level = np.where(np.abs(level) < _MOST, level, np.where(level > 0, low, high))
        known = np.abs(level) < _MOST
        if 4 * np.count_nonzero(known) < len(known):
            return None
        level = _bridged(level, known, change)
        if _has_a_lone_edge(level):
            return np.zeros_like(change) if self.are_expected else None
        if np.count_nonzero(whole & (np.abs(level - level.mean()) > _LEAST)) > _PLAIN * len(level):
            self._expected = _MEMORY
        elif not self.are_expected:
            return None
        weights = (usable & (np.abs(change - level[:, None]) < np.abs(level).max())) * level[
            :, None
        ]
        sums: Array = np.array([(weights * change).sum(axis=0), level @ weights], np.float32) + 30
        sums = cv2.blur(sums, (len(sums[0]) // 4 | 1, 1))
        return np.outer(level, np.clip(sums[0] / sums[1], 0.3, 2))


def remove_thin_bands(difference: Array, usable: Array, scale: float) -> None:
    """Subtract what is left of sharp bands in an image that has more rows than `usable`.

    The difference is in grey levels times `scale`.
    """
    probed = difference[:, :: max(difference.shape[1] // usable.shape[1], 1)]
    usable = cv2.resize(usable.view(np.uint8), size_of(probed), interpolation=cv2.INTER_NEAREST)
    low, level, high = _row_quantiles(probed, usable)
    level = np.where((np.abs(level / scale) < _MOST) & (low * high > 0), level, 0)[:, None]
    # A wide step, which a median filter keeps, is the edge of a cover.
    wide = np.sort(sliding_window_view(np.pad(level[:, 0], 6, "reflect"), 13))[:, 6:7]
    difference -= level - wide


def _row_quantiles(change: Array, usable: Array, fewest: int = _FEWEST) -> Array:
    """Return a low quantile, the median and a high one; NaN for a row that is mostly covered."""
    ranked = np.where(usable, change, np.nan)
    ranked.sort(axis=1)
    counts = usable.sum(axis=1)
    ranks = np.where(counts >= fewest, counts * _SHARES, -1).astype(int)
    return np.asarray(ranked[np.arange(len(ranked)), ranks])


def _bridged(level: Array, known: Array, change: Array) -> Array:
    """Return the levels with those of covered rows filled in.

    Bands show on things too, so a short gap follows the median step from row to row. Steps near
    the edge of a thing do not count.
    """
    rows = np.arange(len(level))
    plain = np.interp(rows, rows[known], level[known])
    if not known.all():
        steps = np.diff(change, axis=0, prepend=change[:1])
        bare = np.abs(change) < _MOST
        edges = (bare != np.roll(bare, 1, 0)) | (bare != np.roll(bare, 2, 0))
        edges |= np.roll(edges, -1, 0)
        course = np.nan_to_num(_row_quantiles(steps, ~edges, 1)[1]).cumsum()
        followed = course + np.interp(rows, rows[known], (level - course)[known])
        runs = known.cumsum()
        short = (np.bincount(runs)[runs] < _GAP * len(rows)) & (runs > 0) & (runs < runs[-1])
        plain = np.where(short & (np.abs(followed) < _MOST), followed, plain)
    return plain.astype(np.float32)


def _has_a_lone_edge(level: Array) -> bool:
    """Bands are smooth, or they repeat. One or two sharp steps are a thing across the table."""
    steps = np.abs(level[2:] - level[:-2])
    if steps.max() <= max(5.0, 0.45 * float(np.ptp(level))):
        return False
    steep = steps > 0.6 * steps.max()
    return int(np.count_nonzero(steep[1:] > steep[:-1]) + steep[0]) <= 2
