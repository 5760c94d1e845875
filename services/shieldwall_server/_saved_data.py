"""Apps' saved data: which table may write to which folder, and saves that wait for disk space."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shieldwall._base.errors import UserError
from shieldwall._base.store import data_folder, remove_drafts, set_aside, write_atomically
from shieldwall._base.text import over_limit, read_file

log = logging.getLogger("shieldwall")
_MAX_BYTES = 100_000_000  # of one file
_MAX_UNSAVED_BYTES = 300_000_000
_LOCK_TIMEOUT = 0.5  # seconds; a command holds a lock for a moment to test it


def folder_of(app: str, port: int) -> Path:
    """Return the app's folder for the table at `port`: its own if it has one, else the usual."""
    own = _own_folder(app, port)
    return own if own.is_dir() else data_folder(app)


def check_no_other_table(folder: Path, port: int) -> None:
    """Raise `UserError` if a table that is not at `port` writes to `folder`."""
    if _is_held(_lock(folder)) and not _is_held(_lock(folder, port)):
        raise UserError(f"a table that is not at port {port} is using {folder}; give its --port")


class FolderLocks(ExitStack):
    """The folders that one table writes to. It locks each from its first use until it ends."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self._port = port
        self._locked: dict[Path, Path] = {}  # by the app's usual folder

    def claim(self, app: str) -> Path:
        """Return the folder of the app's data. If another table has it, make one of our own."""
        if folder := self._locked.get(data_folder(app)):
            return folder
        usual, own = folder_of(app, self._port), _own_folder(app, self._port)
        for folder in dict.fromkeys((usual, own)):
            try:
                # The second lock only tells commands which table has the first.
                for lock in (_lock(folder), _lock(folder, self._port)):
                    self.enter_context(lock.acquire(_LOCK_TIMEOUT))
                folder.mkdir(exist_ok=True)
            except Timeout:
                log.warning("another table is using %s, so this one uses %s", folder, own)
                continue
            except OSError:  # a read-only or full disk can still be read
                return folder
            remove_drafts(folder, seconds=0)
            self._locked[data_folder(app)] = folder
            return folder
        raise UserError(f"another table is using {own}; give this one another --port")


class SavedFiles:
    """Reads and writes saved data. A save that fails is kept in memory, until `retry` writes it."""

    def __init__(self) -> None:
        self.problem = ""  # why something is unsaved
        self._unsaved: dict[Path, bytes] = {}

    def is_unsaved(self, path: Path) -> bool:
        return path in self._unsaved

    def load(self, path: Path) -> bytes | None:
        if path in self._unsaved:
            return self._unsaved[path]
        return read_file(path, _MAX_BYTES) if path.exists() else None

    def save(self, path: Path, data: bytes) -> None:
        try:
            self._write(path, data)
        except OSError as error:
            self._unsaved.pop(path, None)
            if sum(map(len, self._unsaved.values())) + len(data) <= _MAX_UNSAVED_BYTES:
                self._unsaved[path] = data
            self.problem = f"{path} is not saved: {error.strerror}"
            raise

    def append(self, path: Path, header: bytes, data: bytes) -> None:
        """Append to a file. If that fails nothing is kept, since the app may append it again."""
        old = self.load(path)
        self._write(path, (header if old is None else old) + data)

    def set_aside(self, path: Path) -> Path:
        log.warning("%s is damaged; it has been kept as %s", path, kept := set_aside(path))
        return kept

    def retry(self) -> None:
        for path, data in list(self._unsaved.items()):
            with suppress(OSError):
                self._write(path, data)
                log.info("%s is saved now", path)

    def _write(self, path: Path, data: bytes) -> None:
        if len(data) > _MAX_BYTES:  # it could not be loaded again
            raise over_limit(path, _MAX_BYTES)
        write_atomically(path, data)
        self._unsaved.pop(path, None)
        if not self._unsaved:
            self.problem = ""


def _own_folder(app: str, port: int) -> Path:
    return (usual := data_folder(app)).with_name(f"{usual.name}-port-{port}")


def _lock(folder: Path, port: int | None = None) -> FileLock:
    name = f"{folder.name}.{port}.lock" if port else f"{folder.name}.lock"
    return FileLock(folder.parent / ".locks" / name, thread_local=False)


def _is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)
