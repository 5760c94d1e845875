"""The records that the compiled loops work on. Points and vectors are complex numbers, x + iy."""

from typing import Any

import numba
import numpy as np

from shieldwall_server._input.record_table import layout

NOTHING = -1  # in place of an index

# What a ball and a collider have in common, with pymunk's meanings.
_SURFACE = [
    ("radius", "f8"),
    ("elasticity", "f8"),
    ("friction", "f8"),
    ("group", "u8"),
    ("categories", "u4"),
    ("mask", "u4"),
    ("reports_hits", "?"),
    ("has_handler", "?"),  # an app's own pymunk handler decides on its contacts
]

_BALL_SETTINGS: list[Any] = [
    *_SURFACE,
    ("bounce", "f8"),  # its elasticity against shields
    ("inverse_mass", "f8"),
    ("inverse_moment", "f8"),
    ("meets_shields", "?"),
    ("address", np.uintp),  # of its body
]
BALL = np.dtype(
    [
        *_BALL_SETTINGS,
        ("under", "i8", 4),  # the ids of the shields that it has slipped under, or 0
        ("bounced_off", "i8"),  # the id of the shield that it last bounced off in this tick, or 0
        ("placed", "?"),  # the app has put it here since the last substep
        ("changed", "?"),  # its body must be written
        # Its motion within a substep
        ("start", "c16"),
        ("at", "c16"),
        ("time", "f8"),  # at which it is `at`
        ("velocity", "c16"),
        ("angle", "f8"),
        ("spin", "f8"),
        ("low", "c16"),  # the bounding box of the rest of its path
        ("high", "c16"),
        ("path", "c16"),  # how fast it really moves: its velocity, plus any push out of a collider
        ("stuck", "?"),  # it has no room, and has stopped for the rest of the substep
        ("touched", "?"),  # it has met a collider
        ("ball_hits", "i8"),
        ("contacts", "i8"),  # with colliders, since it last hit a ball
        ("version", "i8"),  # grows with each prediction, so that older ones can be told
        # Its next contact, with a collider or with a ball
        ("next_collider", "i8"),
        ("next_ball", "i8"),
        ("next_version", "i8"),
        ("next_normal", "c16"),
        ("next_depth", "f8"),
        # Its last contact with a collider, which allows only paths with normal · path >= least
        ("last_collider", "i8"),
        ("last_normal", "c16"),
        ("last_least", "f8"),
        ("last_time", "f8"),
    ],
    align=True,
)

# A shape or a shield: all that is within `radius` of a closed ring of points, or inside it.
# A circle's ring has one point, and a segment's has two.
_SHAPE_SETTINGS: list[Any] = [
    *_SURFACE,
    ("body", "i8"),  # its body's index among the colliders' bodies
    ("kinematic", "?"),
    ("stops_at_balls", "?"),
    ("ring", "i8", 2),  # the range of its points, which are in its own frame
]
_SHIELD_SETTINGS: list[Any] = [
    ("shield", "i8"),  # the shield's id; 0 for a shape
    ("landed", "?"),  # it has just been put down, or made solid
    ("centre", "c16"),  # at the start of the substep
    ("angle", "f8"),
    ("rate", "c16"),  # how fast its pose changes
    ("turn_rate", "f8"),
    ("velocity", "c16"),  # the motion that it gives to a ball, which is free of jitter
    ("spin", "f8"),
    ("outline", "i8", 2),  # its whole outline; that is more than `ring` if a part is hollow
    ("previous", "i8", 2),  # the outline of the frame before
    ("previous_offset", "c16"),
    ("interval", "f8"),  # seconds between those two frames
]
SHAPE_SETTINGS = [field[0] for field in _SHAPE_SETTINGS]
COLLIDER = np.dtype(
    [
        ("low", "c16"),  # the bounding box of all that it covers in the substep
        ("high", "c16"),
        *_SHAPE_SETTINGS,
        *_SHIELD_SETTINGS,
    ],
    align=True,
)

_STEP_SETTINGS = [
    ("duration", "f8"),  # of a substep, in seconds
    ("top_speed", "f8"),
    ("resting_speed", "f8"),  # a slower contact with a shape does not bounce
    ("size", "c16"),  # of the table
    ("walled", "?"),
]
STEP_SETTINGS = [name for name, _ in _STEP_SETTINGS]
STEP = np.dtype(
    [
        *_STEP_SETTINGS,
        ("number", "i8"),  # of substeps so far
        ("searches", "i8"),  # for a free place, in this substep
        ("impacts", "i8"),  # how many have been recorded
    ],
    align=True,
)

IMPACT = np.dtype(
    [
        ("ball", "i8"),
        ("collider", "i8"),
        ("other_ball", "i8"),
        ("at", "c16"),
        ("normal", "c16"),  # towards `ball`
        ("speed", "f8"),
    ],
    align=True,
)

BALL_LAYOUT = layout(BALL, [name for name, _ in _BALL_SETTINGS])
IMPACT_LAYOUT = layout(IMPACT, IMPACT.names or ())

# numba's types of the arrays
BALLS, COLLIDERS, STEPS, IMPACTS = (
    numba.from_dtype(d)[::1] for d in (BALL, COLLIDER, STEP, IMPACT)
)
POINTS = numba.complex128[::1]
