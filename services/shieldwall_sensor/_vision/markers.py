"""Finds ArUco markers in an image, which may be mirrored."""

from dataclasses import dataclass

import cv2
import numpy as np

from shieldwall._config.schema import Dictionary, TagsConfig
from shieldwall._protocol.frame import Points
from shieldwall_sensor._core.images import Pixels

_INSET = 0.9  # pixels by which a detected corner lies inside the true one


@dataclass(frozen=True, slots=True, eq=False)
class Marker:
    tag: int
    corners: Points  # pixels: the top left, top right, bottom right and bottom left, as printed


def codes_of(name: Dictionary) -> list[Pixels]:
    """Return each tag's cells, without the black border; 1 is white."""
    known = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name.upper()}"))
    return [
        np.asarray(known.getBitsFromByteList(row[None], known.markerSize), np.uint8)
        for row in known.bytesList
    ]


class MarkerDetector:
    """Detects markers, and learns from their codes whether the image is mirrored.

    The calibration cannot tell: a camera under the table sees the table mirrored, but sees a tag
    that lies face down on it unmirrored.
    """

    def __init__(self, config: TagsConfig) -> None:
        plain = codes_of(config.dictionary)
        backwards = [np.ascontiguousarray(code[:, ::-1]) for code in plain]
        self.cells = len(plain[0]) + 2  # across a marker
        self._count, self._mirrored = len(plain), bool(config.mirrored)
        # Some codes are each other's mirror images, or their own. The first that fits is taken.
        learning = config.mirrored is None
        self._detectors = {
            False: _detector(plain + backwards * learning),
            True: _detector(backwards + plain * learning),
        }
        turned = {np.rot90(code, turns).tobytes() for code in backwards for turns in range(4)}
        self._asymmetric = [code.tobytes() not in turned for code in plain]

    def find(self, pixels: Pixels) -> list[Marker]:
        found = self._detect(pixels)
        votes = [1 if n >= self._count else -self._asymmetric[n] for n, _ in found]
        if sum(votes) > 0:
            self._mirrored = not self._mirrored
            found = self._detect(pixels)
        order = [1, 0, 3, 2] if self._mirrored else [0, 1, 2, 3]
        return [Marker(n, _grown(corners[order])) for n, corners in found if n < self._count]

    def _detect(self, pixels: Pixels) -> list[tuple[int, Points]]:
        quads, numbers, _ = self._detectors[self._mirrored].detectMarkers(pixels)
        return [
            (int(number), np.asarray(quad, float).reshape(4, 2))
            for number, quad in zip(np.ravel(numbers) if quads else (), quads, strict=True)
        ]


def _grown(corners: Points) -> Points:
    outwards = corners - corners.mean(axis=0)
    grown: Points = corners + outwards / np.linalg.norm(outwards, axis=1)[:, None] * _INSET
    return grown


def _detector(codes: list[Pixels]) -> cv2.aruco.ArucoDetector:
    rows = np.concatenate([cv2.aruco.Dictionary.getByteListFromBits(code) for code in codes])
    parameters = cv2.aruco.DetectorParameters()
    # An infrared image is soft: trust edges rather than corners, and only the middle of a cell.
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_CONTOUR
    parameters.perspectiveRemovePixelPerCell = 6
    parameters.perspectiveRemoveIgnoredMarginPerCell = 0.3
    # Each window is one more pass over the image, and the smallest of the usual three finds noise.
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 15
    # Error correction is off: a code may differ from another's mirror image by only two cells.
    return cv2.aruco.ArucoDetector(cv2.aruco.Dictionary(rows, len(codes[0]), 0), parameters)
