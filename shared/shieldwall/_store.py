"""Where apps' saved data lies, and writing it so that no crash leaves half a file."""

import os
import tempfile
from itertools import count
from pathlib import Path

import platformdirs


def data_folder(app: str) -> Path:
    """`app` is a name, or the path of a user's file."""
    return platformdirs.user_data_path("shieldwall") / Path(app).stem


def write_atomically(path: Path, data: bytes) -> None:
    """The file is readable by its owner alone from its first byte on, which keys rely on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in count(1))
    return path.rename(next(name for name in names if not name.exists()))
