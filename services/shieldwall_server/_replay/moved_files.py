"""Finds the app files that a recording names, after their folder has moved."""

import logging
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from shieldwall._recording.inputs import Command, Entry, RunStart
from shieldwall_server._replay.recorder import versions
from shieldwall_server._sim.simulation import SWITCH

log = logging.getLogger("shieldwall")
_LEVELS = 3  # of folders, above the recording and above the app, that may have moved with them


class MovedFiles:
    """Rewrites the entries of one recording with the present paths of its apps."""

    def __init__(self, recording: Path) -> None:
        self._folders = [*recording.resolve().parents[:_LEVELS], Path.cwd()]
        self._found: dict[str, str] = {}  # by the recorded path

    def relocated(self, entry: Entry) -> Entry:
        if isinstance(entry, Command) and entry.name == SWITCH and isinstance(entry.value, str):
            return replace(entry, value=self._choice(entry.value))
        if not isinstance(entry, RunStart):
            return entry
        app, config = self._file(entry.app, entry.versions.get("app")), entry.config
        if isinstance(server := config.get("server"), dict) and server.get("launcher"):
            launcher = self._file(str(server["launcher"]))
            config = {**config, "server": server | {"launcher": launcher}}
        return replace(entry, app=app, previous=self._choice(entry.previous), config=config)

    def _choice(self, choice: str) -> str:
        path, marker, scene = choice.partition(".py:")
        return f"{self._file(path + '.py')}:{scene}" if marker else self._file(choice)

    def _file(self, recorded: str, digest: object = None) -> str:
        """Return the file with that name and hash; else the first with that name; else the path."""
        if recorded.endswith(".py") and recorded not in self._found:
            parts = PureWindowsPath(recorded).parts[1:]  # it splits at both kinds of slash
            nearby = (
                folder.joinpath(*parts[-count:])
                for count in range(_LEVELS, 0, -1)
                for folder in self._folders
            )
            files = [str(path) for path in (Path(recorded), *nearby) if path.is_file()]
            same = [file for file in files if versions(file)["app"] == digest]
            found = self._found[recorded] = (*same, *files, recorded)[0]
            if found != recorded:
                log.info("the recorded app %s is taken from %s", recorded, found)
        return self._found.get(recorded, recorded)
