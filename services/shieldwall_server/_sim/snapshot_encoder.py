"""`encode_snapshot`, with its loops compiled."""

from shieldwall._protocol import quantisation, snapshot
from shieldwall_server._compiled import compiled, inner_loop

inner_loop(quantisation.nearest_int16)
inner_loop(quantisation.half_float)
_quantise = compiled(
    "(uint32[:], float64[:, :], float64[:, :], float64[:, :], int64, float64, uint16[::1])"
)(quantisation.quantise)


def encode_snapshot(state: snapshot.Snapshot) -> bytes:
    return snapshot.encode_snapshot(state, _quantise)
