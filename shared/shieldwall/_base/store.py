"""Where apps' saved data lies, and writing files so that no crash leaves half of one."""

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
    """`app` is a name, or the path of a user's file."""
    return platformdirs.user_data_path("shieldwall") / Path(app).stem


def write_atomically(path: Path, data: bytes) -> None:
    """The file is readable by its owner alone from its first byte on, which keys rely on."""
    with _draft_of(path, data, 0o600) as draft:
        draft.replace(path)


def replace_keeping_backup(path: Path, data: bytes) -> None:
    """For a file that the user may edit. It keeps its mode, and the old one stays as NAME.bak."""
    path = path.resolve()  # a link stays a link
    try:
        with _draft_of(path, data, 0o666) as draft:
            if path.exists():
                shutil.copymode(path, draft)
                shutil.copyfile(path, path.with_name(f"{path.name}.bak"))
            draft.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written, and is unchanged: {error.strerror}") from None


def set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in count(1))
    return path.rename(next(name for name in names if not name.exists()))


@contextmanager
def _draft_of(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    """A file beside `path` with all of `data` on the disk. It goes unless it is renamed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
