"""Follows a patch that has only moved, turned or stretched, so that the network need not run.

The method is inverse compositional Lucas-Kanade alignment: an affine warp for the whole patch,
and then a small shift for each fingertip in it.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from shieldwall_sensor._vision.arrays import Array, Box, crop, grow, size_of

_ROUNDS = 2
# Shares of the contrast nearby. A finger that lands or lifts changes the image by more.
_MISFIT, _MISFIT_AT_TIPS, _MISFIT_AT_REST = 0.33, 0.22, 0.03
_OUTLIERS = 5  # pixels
_AROUND = np.mgrid[-4:5, -4:5].reshape(2, 1, -1)  # the pixels of a fingertip: rows, columns
_FARTHEST = 2.0  # pixels by which a fingertip may stray from the warp
_AT_BORDER = 1.5  # pixels by which a thing may move if the picture's border cuts it
_MAX_SIDE = 400  # pixels; a larger box holds too much to move as one
_PLACES = np.array(
    [*np.mgrid[:_MAX_SIDE:2, :_MAX_SIDE:2][::-1], np.ones((_MAX_SIDE // 2,) * 2)], "f4"
)
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE


class _Model(NamedTuple):
    limit: Array  # the error that each pixel may have
    jacobian: Array
    inverse: Array  # of the normal matrix
    tip_pixels: Array  # for each fingertip, indices into the flattened patch
    tip_slopes: Array  # there, as complex numbers
    tip_solver: Array  # the weights of those pixels' errors in a fingertip's shift


class Template:
    """A box of one image, and where it is in the latest."""

    def __init__(
        self, relief: Array, box: Box, tolerance: Array, tips: list[complex], cut: bool
    ) -> None:
        """`tolerance` is the change that noise may make in the box, at half size.

        It is infinite at the pixels of other things. `cut` means that the border cuts this one.
        """
        self._smooth = cv2.blur(crop(relief, box), (3, 3))
        self._tolerance = tolerance.repeat(2, 0).repeat(2, 1)
        self._own = tolerance < np.inf
        self._tips = [tip - complex(box[0], box[1]) for tip in tips]
        height, width = relief.shape
        inside = all(5 < tip.real < width - 6 and 5 < tip.imag < height - 6 for tip in tips)
        # What crosses the picture's border changes its shape, so it is followed only a little way.
        self._box, self._range = box, _AT_BORDER if cut or not inside else np.inf
        self._pose = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]], float)  # to the image
        self._step: Array | None = None  # from the image before the latest to the latest

    def rests(self, relief: Array) -> bool:
        """Return whether it has never moved, and is still as it was."""
        if self._step is not None:
            return False
        change = cv2.absdiff(cv2.blur(crop(relief, self._box), (3, 3)), self._smooth)
        return not (change > self._tolerance + _MISFIT_AT_REST * np.abs(self._smooth)).any()

    def follow(self, relief: Array) -> tuple[Array, list[complex]] | None:
        """Return the 2×3 matrix of its movement since the last call, and its fingertips' places.

        Return None if it has changed in any other way.
        """
        if max(self._smooth.shape) > _MAX_SIDE:
            return None
        model, size = self._model, size_of(self._smooth)
        x, y = size[0] / 2, size[1] / 2
        pose = self._pose if self._step is None else self._step @ self._pose
        for _ in range(_ROUNDS + (self._step is None)):
            warped = cv2.warpAffine(relief, pose[:2], size, None, *_WARP)
            error = cv2.subtract(cv2.blur(warped, (3, 3)), self._smooth)
            a, b, c, d, e, f = model.inverse.dot(
                model.jacobian.dot(error[::2, ::2].ravel())
            ).tolist()
            error = error.ravel()
            at_tips = error[model.tip_pixels]
            shifts = np.add.reduce(model.tip_solver * at_tips, 1)
            error[model.tip_pixels] = at_tips + (model.tip_slopes * shifts.conj()[:, None]).real
            used, pose = pose, pose.dot([[1 - a, -b, -c], [-d, 1 - e, -f], [0, 0, 1]])
            if np.count_nonzero(np.abs(error) > model.limit) <= _OUTLIERS:
                break
            if (
                abs(a * x + b * y + c) + abs(d * x + e * y + f) + (abs(a) + abs(b) + abs(e)) * x
                < 0.4
            ):
                return None  # it has converged, and does not fit
        else:
            return None
        across, down, origin = map(complex, *used[:2].tolist())
        travel = origin + across * x + down * y - complex(self._box[0] + x, self._box[1] + y)
        if abs(travel) > self._range or any(abs(shift) > _FARTHEST for shift in shifts.tolist()):
            return None
        self._step, self._pose = pose.dot(cv2.invert(self._pose)[1]), pose
        tips = (tip + shift for tip, shift in zip(self._tips, shifts.tolist(), strict=True))
        return self._step[:2], [origin + across * tip.real + down * tip.imag for tip in tips]

    @cached_property
    def _model(self) -> _Model:
        smooth = self._smooth
        dx, dy = (cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
        # Every other row and column is enough for the warp.
        slopes = np.array([dx[::2, ::2], dy[::2, ::2]]) * self._own
        jacobian = (slopes[:, None] * _PLACES[:, : slopes.shape[1], : slopes.shape[2]]).reshape(
            6, -1
        )
        normal = jacobian.dot(jacobian.T).astype(float)
        normal.flat[::7] *= 1.0001  # a straight edge does not show movement along itself

        middles = np.array([(tip.imag, tip.real) for tip in self._tips]).reshape(-1, 2).T
        around = middles.round().astype(int)[..., None] + _AROUND
        pixels = np.ravel_multi_index(tuple(around), smooth.shape, "clip")
        gradient = dx.take(pixels) + 1j * dy.take(pixels)
        # The least-squares shift in complex numbers; the constant damps it along a plain finger.
        total = np.square(np.abs(gradient)).sum(axis=1, keepdims=True) * 1.05 + 1
        lean = np.square(gradient).sum(axis=1, keepdims=True)
        solver = 2 * (lean * gradient.conj() - total * gradient) / (total**2 - np.abs(lean) ** 2)

        limit = grow(np.abs(smooth), 2).ravel() * _MISFIT
        limit[pixels] *= _MISFIT_AT_TIPS / _MISFIT
        limit += self._tolerance.ravel()
        return _Model(limit, jacobian, cv2.invert(normal)[1], pixels, gradient, solver)
