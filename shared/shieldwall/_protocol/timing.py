"""The rates and timeouts that the processes must agree on. Times are in seconds."""

TICK_RATE = 60  # simulation ticks, and snapshots, per second

# The server lifts all touches of a source that has sent no frame for this long. So a source whose
# state does not change repeats its frame, well within the limit.
SOURCE_TIMEOUT = 0.5
LIVE_REPEAT_INTERVAL = 0.1  # for a live source
FILE_REPEAT_INTERVAL = 0.2  # for frames that are played from a file

EVENT_LIFETIME = 0.5  # how long an event stays in snapshots, so that a lost snapshot loses none
# A display that gets a sound this late still plays it from its start, so snapshots list a sound
# for this long after its end.
SOUND_GRACE = 1.0
FRAME_HISTORY = 0.5  # how far back the `frames` request reaches

CONNECTION_TIMEOUT = 2.0  # a client reconnects after this long without traffic
REQUEST_TIMEOUT = 3.0  # for the answer to one request, or one step of a handshake
STARTUP_TIMEOUT = 10.0  # how long a script waits for a server that has never answered


def ticks(seconds: float) -> int:
    """Return the whole number of ticks that is nearest to `seconds`."""
    return round(seconds * TICK_RATE)
