"""Describes each tick as JSON, for `simulate --json` and for tests."""

from pathlib import Path
from typing import Any

from shieldwall._config.schema import Config
from shieldwall._recording.input_file import InputFile
from shieldwall_server._replay.playback import Playback
from shieldwall_server._sim.simulation import Outcome, Simulation


def tick_json(simulation: Simulation, outcome: Outcome) -> dict[str, Any]:
    """Return the tick that has just finished, as one line of `simulate --json`."""
    run = simulation.run
    width, height = run.world.size

    def place(at: tuple[float, float]) -> dict[str, float]:
        return {"x": round(at[0] / width, 6), "y": round(at[1] / height, 6)}

    return {
        "tick": simulation.tick,
        "hash": run.digest(),
        "status": run.app.status(),
        "entities": [
            {"id": e.id, "kind": e.kind, **place(at), "angle": round(angle, 6)} | e.details()
            for e in run.world.entities
            for at, angle, _, _ in [run.engine.hierarchy.placement(e)]
        ],
        "events": [{"kind": event.kind, **place(event.at)} for event in outcome.events],
    }


def play(path: str | Path, app: str | None = None) -> list[dict[str, Any]]:
    """Return every tick of a recording or of JSON lines, as `simulate --json` prints them.

    No hashes are compared, so a test that uses it still works after the rules change.
    """
    playback, ticks = Playback(InputFile(Path(path)), Config(), app), []
    for outcome in playback:
        if outcome.failures:
            raise outcome.failures[0]
        ticks.append(tick_json(playback.simulation, outcome))
    return ticks
