"""The folders of apps' saved data, and atomic writes that a crash cannot leave half done."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import platformdirs

from shieldwall._base.clock import wall_clock
from shieldwall._base.errors import UserError

_DRAFT_SECONDS = 60  # a draft that is unchanged for this long has lost its writer


def data_folder(app: str) -> Path:
    """Return the folder of an app's saved data. `app` is a name, or the path of a user's file."""
    return platformdirs.user_data_path("shieldwall") / Path(app).stem


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step. Only its owner can ever read it, which key files rely on."""
    with _temporary_copy(path, data, 0o600) as temporary:
        temporary.replace(path)


def replace_keeping_backup(path: Path, data: bytes) -> None:
    """Replace a user's file in one step, keeping its mode, and the old content as NAME.bak."""
    path = path.resolve()  # replace the target of a symbolic link, not the link
    try:
        with _temporary_copy(path, data, 0o666) as temporary:
            if path.exists():
                shutil.copymode(path, temporary)
                shutil.copyfile(path, path.with_name(f"{path.name}.bak"))
            temporary.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written, and is unchanged: {error.strerror}") from None


def set_aside(path: Path) -> Path:
    """Rename a damaged file to NAME.damaged-N, and return its new path."""
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in count(1))
    return path.rename(next(name for name in names if not name.exists()))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the path of a draft, which replaces `path` if the block ends without an error."""
    if not path.parent.is_dir():
        raise UserError(f"{path}: the folder {path.parent} does not exist")
    path = path.resolve()
    with _draft_of(path) as draft:
        yield draft
        draft.replace(path)


def remove_drafts(folder: Path, pattern: str = "*", seconds: float = _DRAFT_SECONDS) -> None:
    """Delete the drafts of files that match `pattern`, if unchanged for `seconds`."""
    for draft in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}"):
        with suppress(OSError):
            if wall_clock() - draft.stat().st_mtime >= seconds:
                draft.unlink()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield an unused path beside `path`. A file there is deleted unless it is renamed."""
    remove_drafts(path.parent, glob.escape(path.name))
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _temporary_copy(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    """Yield a draft of `path` with `data` synced to disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _draft_of(path) as draft:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
