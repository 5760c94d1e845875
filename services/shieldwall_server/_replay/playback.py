"""Runs the simulation on the input in a file, at full speed and without sockets."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._protocol.timing import FILE_REPEAT_INTERVAL, ticks
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import Answer, Entry, Input, RunStart, StateHash
from shieldwall_server._jobs import log_failure, serve
from shieldwall_server._replay.moved_files import MovedFiles
from shieldwall_server._replay.recorder import versions
from shieldwall_server._sim.catalogue import parse_app
from shieldwall_server._sim.simulation import Outcome, Simulation, first_start

log = logging.getLogger("shieldwall")
_REPEAT_TICKS = ticks(FILE_REPEAT_INTERVAL)


class _State(Enum):
    """How a playback uses its file. Every state plays the file's frames and commands."""

    INPUT_ONLY = auto()  # the world is not the recorded one, so requests are served anew
    FOLLOWING = auto()  # recorded answers are used, and each run is started as it was recorded
    VERIFYING = auto()  # recorded answers are used; runs must start by themselves, hashes match
    EDITED = auto()  # FOLLOWING, in a run whose app's file has changed; the next may be VERIFYING
    # The file begins in mid-run, so it is played as INPUT_ONLY until its next run starts.
    WAITING_TO_FOLLOW = auto()
    WAITING_TO_VERIFY = auto()


_USES_ANSWERS = (_State.FOLLOWING, _State.VERIFYING, _State.EDITED)
# The states in which a recorded start begins a run, each with the state that follows.
_AFTER_START = {
    _State.FOLLOWING: _State.FOLLOWING,
    _State.WAITING_TO_FOLLOW: _State.FOLLOWING,
    _State.WAITING_TO_VERIFY: _State.VERIFYING,
    _State.EDITED: _State.VERIFYING,
}


class Playback:
    """Iterating steps `simulation` to the end of the input, or to the tick `until`."""

    def __init__(
        self,
        file: InputFile | None,
        config: Config,
        app: str | None = None,
        seed: int | None = None,
        until: int | None = None,
        verify: bool = False,
        at: int = 0,
        strict: bool = False,
    ) -> None:
        """Begin at the start of the run that contains the tick `at`.

        With `strict`, `verify` compares hashes whichever release recorded them.
        """
        self._file, self._until, self._strict = file, until, strict
        self._entries: Iterator[tuple[int, Entry]] = file.from_run_at(at) if file else iter(())
        self.hashes_compared = 0
        if file and file.recording:
            file.first_start()  # refuses a file that begins with anything else
            moved = MovedFiles(file.path)
            self._entries = ((tick, moved.relocated(entry)) for tick, entry in self._entries)
            _, recorded = next(self._entries)
            assert isinstance(recorded, RunStart)
            altered = app is not None or seed is not None
            self._state = _first_state(file, recorded, altered, verify, strict)
            self._skip_if_edited(recorded)
            name, scene = parse_app(app) if app else (recorded.app, recorded.scene)
            seed = recorded.seed if seed is None else seed
            start = replace(recorded, app=name, scene=scene, seed=seed)
        elif verify:
            raise UserError(
                "--verify needs a recording, which holds hashes; make one with --record"
            )
        else:
            self._state, start = _State.INPUT_ONLY, first_start(config, app, seed or 0)
        self.simulation = Simulation(start)

    def __iter__(self) -> Iterator[Outcome]:
        simulation = self.simulation
        upcoming = next(self._entries, None)
        served: list[Answer] = []
        while upcoming is not None if self._until is None else simulation.tick < self._until:
            entries: list[Entry] = [] if upcoming else self._repeated_frames()
            while upcoming is not None and upcoming[0] <= simulation.tick + 1:
                if upcoming[0] > simulation.tick:
                    entries.append(upcoming[1])
                upcoming = next(self._entries, None)
            inputs = [entry for entry in entries if isinstance(entry, Input)]
            if self._state not in _USES_ANSWERS:
                inputs = [entry for entry in inputs if not isinstance(entry, Answer)]
            outcome = simulation.advance([*inputs, *served])
            for failure in outcome.failures:
                log_failure(failure)
            if self._state is _State.VERIFYING and self._starts_edited_app(entries, outcome):
                self._state = _State.EDITED
            if self._state is _State.VERIFYING:
                self._compare(entries, outcome)
            for entry in entries:
                if isinstance(entry, RunStart) and self._state in _AFTER_START:
                    simulation.begin(entry, outcome)
                    outcome.started, self._state = entry, _AFTER_START[self._state]
                    self._skip_if_edited(entry)
            if upcoming is None:  # the file has ended, and holds no more answers
                self._state = _State.INPUT_ONLY
            requests = [] if self._state in _USES_ANSWERS else outcome.requests
            served = [serve(request, None) for request in requests]
            yield outcome

    def _is_edited(self, start: RunStart) -> bool:
        return not self._strict and start.versions.get("app") != versions(start.app).get("app")

    def _starts_edited_app(self, entries: list[Entry], outcome: Outcome) -> bool:
        """Return whether this tick began a run of a user's file that has changed since."""
        recorded = next((entry for entry in entries if isinstance(entry, RunStart)), None)
        if recorded is None or self._strict:
            return False
        # The file did not load at that time, so the launcher ran in its place.
        here = outcome.started.app if outcome.started else ""
        return self._is_edited(recorded) or (here.endswith(".py") and here != recorded.app)

    def _skip_if_edited(self, start: RunStart) -> None:
        if self._state is _State.VERIFYING and self._is_edited(start):
            self._state = _State.EDITED
            log.warning(
                "%s has been edited since the run at tick %d, whose hashes were not compared",
                start.app,
                start.tick,
            )

    def _repeated_frames(self) -> list[Entry]:
        """Return the frames that keep each source's last JSON line in force after the end."""
        simulation = self.simulation
        if not (self._file and self._file.lines) or simulation.tick % _REPEAT_TICKS:
            return []
        return [replace(frame, seq=frame.seq + 1) for frame in simulation.sources.frames.values()]

    def _compare(self, entries: list[Entry], outcome: Outcome) -> None:
        for entry in entries:
            if isinstance(entry, StateHash):
                self.hashes_compared += 1
                if (digest := self.simulation.run.digest()) != entry.digest:
                    raise self._difference(f"the state's hash is {digest}, not {entry.digest}")
            elif isinstance(entry, RunStart) and outcome.started is None:
                raise self._difference("a new run was recorded here, and none began")

    def _difference(self, what: str) -> UserError:
        assert self._file
        return UserError(f"{self._file.path} differs at tick {self.simulation.tick}: {what}")


def _first_state(
    file: InputFile, start: RunStart, altered: bool, verify: bool, strict: bool
) -> _State:
    """Choose the state in which a recording begins, and log what will not be exact."""
    if verify and altered:
        raise UserError("--verify plays the recorded app and seed; leave out --app and --seed")
    if start.continues:
        log.warning(
            "%s was cut from %s in mid-run, so until its next run it plays in a fresh world, "
            "and hashes there were not compared",
            file.path,
            start.continues,
        )
    differences = [
        f"{name} {start.versions.get(name)}, here {ours}"
        for name, ours in versions(start.app).items()
        if not strict and start.versions.get(name) != ours and not (verify and name == "app")
    ]
    if differences:
        log.warning(
            "%s is from another release or platform (%s); it plays, but hashes were not compared",
            file.path,
            "; ".join(differences),
        )
    if altered:
        return _State.INPUT_ONLY
    if verify and not differences:
        return _State.WAITING_TO_VERIFY if start.continues else _State.VERIFYING
    return _State.WAITING_TO_FOLLOW if start.continues else _State.FOLLOWING
