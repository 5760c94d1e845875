"""The folders of apps' saved data, and atomic writes that a crash cannot leave half done."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import platformdirs

from shieldwall._base.errors import UserError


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
def _temporary_copy(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    """Yield a file beside `path` with `data` synced to disk. It is deleted unless it is renamed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)
