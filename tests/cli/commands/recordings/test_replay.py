import json

from support.hosted import status_when, table
from support.processes import assert_refused, shieldwall


def test_a_replay_faster_than_the_table_takes_frames_waits_and_loses_no_tap(processes, tmp_path):
    lines = (
        {"t": n / 240, "contacts": [{"id": n, "x": 0.5, "y": 0.5}] * (n % 2)} for n in range(2000)
    )
    (path := tmp_path / "taps.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with table(processes.port):
        result = shieldwall("replay", path, "--rate", 100, "--port", processes.port)
        assert "played 2000 frames" in result.stderr
        status = status_when(processes.port, lambda s: not s["sources"])
    assert (status["rejected"], sum(status["status"]["presses"].values())) == (0, 1000)


def test_an_empty_or_infinite_span_is_refused(tmp_path):
    assert_refused(shieldwall("replay", tmp_path, "--from", 2, "--to", 1), "must come after")
    assert_refused(shieldwall("replay", tmp_path, "--from", "inf"), "--from inf")
