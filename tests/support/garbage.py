"""Hypothesis strategies that corrupt a valid message."""

import msgpack
from hypothesis import strategies as st

_ATOMS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=5)
    | st.binary(max_size=24)
)
ANYTHING = st.recursive(
    _ATOMS,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@st.composite
def damaged(draw, data):
    """Return `data` with a few bytes changed, and perhaps truncated."""
    spoilt = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        spoilt[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(spoilt[: draw(st.none() | st.integers(0, len(data)))])


@st.composite
def with_a_field_replaced(draw, packed):
    """Return valid msgpack in which one value, at any depth, is replaced by a random one."""
    holder = message = msgpack.unpackb(packed)
    while True:
        key = draw(
            st.sampled_from(sorted(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 3))):
            holder[key] = draw(ANYTHING)
            return msgpack.packb(message)
        holder = holder[key]
