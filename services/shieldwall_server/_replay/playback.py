"""The simulation without sockets, at full speed, on the input of a file."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import Answer, Entry, Input, RunStart, StateHash
from shieldwall_server._jobs import log_failure, serve
from shieldwall_server._replay.recorder import versions
from shieldwall_server._sim.catalogue import parse_app
from shieldwall_server._sim.simulation import Outcome, Simulation, first_start

log = logging.getLogger("shieldwall")
_REPEAT_TICKS = 12


class _Mode(Enum):
    """How closely a file is followed."""

    LOOSE = auto()  # only its frames and commands: the world is not the one that was recorded
    FAITHFUL = auto()  # its answers too, and each run begins as it did, even under other rules
    VERIFYING = auto()  # its answers too; runs must begin by themselves, and hashes must match


class Playback:
    """Iterate over it to step `simulation`, to the input's end or to the tick `until`."""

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
        """It begins at the start of the run that holds the tick `at`.

        With `strict`, `verify` compares hashes whichever release recorded them.
        """
        self._file, self._until = file, until
        self._entries: Iterator[tuple[int, Entry]] = file.from_run_at(at) if file else iter(())
        self.hashes_compared = 0
        if file and file.recording:
            file.first_start()  # refuses a file that begins with anything else
            _, recorded = next(self._entries)
            assert isinstance(recorded, RunStart)
            altered = app is not None or seed is not None
            self._mode = _mode_for(file, recorded, altered, verify, strict)
            name, scene = parse_app(app) if app else (recorded.app, recorded.scene)
            seed = recorded.seed if seed is None else seed
            start = replace(recorded, app=name, scene=scene, seed=seed)
        elif verify:
            raise UserError(
                "--verify needs a recording, which holds hashes; make one with --record"
            )
        else:
            self._mode, start = _Mode.LOOSE, first_start(config, app, seed or 0)
        self.simulation = Simulation(start)

    def __iter__(self) -> Iterator[Outcome]:
        simulation = self.simulation
        # A run that was cut from another file is in a fresh world; the next one is exact again.
        mode = _Mode.LOOSE if simulation.start.continues else self._mode
        upcoming = next(self._entries, None)
        served: list[Answer] = []
        while upcoming is not None if self._until is None else simulation.tick < self._until:
            entries: list[Entry] = [] if upcoming else self._held()
            while upcoming is not None and upcoming[0] <= simulation.tick + 1:
                if upcoming[0] > simulation.tick:
                    entries.append(upcoming[1])
                upcoming = next(self._entries, None)
            inputs = [entry for entry in entries if isinstance(entry, Input)]
            if mode is _Mode.LOOSE:
                inputs = [entry for entry in inputs if not isinstance(entry, Answer)]
            outcome = simulation.step([*inputs, *served])
            for failure in outcome.failures:
                log_failure(failure)
            if mode is _Mode.VERIFYING:
                self._compare(entries, outcome)
            elif self._mode is not _Mode.LOOSE:
                for start in (entry for entry in entries if isinstance(entry, RunStart)):
                    simulation.begin(start, outcome)
                    outcome.started, mode = start, self._mode
            file_answers = upcoming is not None and mode is not _Mode.LOOSE
            served = [] if file_answers else [serve(request, None) for request in outcome.requests]
            yield outcome

    def _held(self) -> list[Entry]:
        """A line holds until the next, so past the last one each source repeats itself."""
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


def _mode_for(file: InputFile, start: RunStart, altered: bool, verify: bool, strict: bool) -> _Mode:
    """For the runs that begin in the file. It tells the user what will not be exact."""
    if verify and altered:
        raise UserError("--verify plays the recorded app and seed; leave out --app and --seed")
    if start.continues:
        log.warning(
            "%s was cut from %s in mid-run, so until its next run it plays in a fresh world, "
            "and hashes there were not compared",
            file.path,
            start.continues,
        )
    if strict:
        return _Mode.VERIFYING
    differences = [
        f"{name} {start.versions.get(name)}, here {ours}"
        for name, ours in versions(start.app).items()
        if start.versions.get(name) != ours
    ]
    if differences:
        log.warning(
            "%s is from another release or platform (%s); it plays, but hashes were not compared",
            file.path,
            "; ".join(differences),
        )
    if altered:
        return _Mode.LOOSE
    return _Mode.VERIFYING if verify and not differences else _Mode.FAITHFUL
