"""Finds, reads and checks the files that an app names. Every failure is a `UserError`."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_bytes
from shieldwall._config.settings import closest_match
from shieldwall._media.decoding import RATE, decode_sound
from shieldwall._media.fonts import Font, read_font
from shieldwall._protocol.assets import MAX_ASSET_BYTES

Folders = tuple[Path, ...]


class SoundFile(NamedTuple):
    asset: str
    data: bytes
    seconds: float


def app_folders(app: type) -> Folders:
    """Return the folder of an app's file, and then those of the apps that it is a subclass of."""
    modules = [sys.modules.get(each.__module__) for each in app.__mro__]
    ours = __name__.partition(".")[0] + "."
    files = [getattr(m, "__file__", None) for m in modules if m and not m.__name__.startswith(ours)]
    return tuple(dict.fromkeys(Path(file).parent for file in files if file)) or (Path(),)


def find_file(name: str, folders: Folders) -> Path:
    """Return the path of a file, which exists and is within the size limit."""
    paths = [folder / Path(name).expanduser() for folder in folders]
    with checking(paths[0], "an asset"):
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise UserError(f"there is no file {paths[0]}; {_remedy_for_missing(paths[0])}")
        if path.stat().st_size > MAX_ASSET_BYTES:
            raise UserError(
                f"{path} is over the limit of {MAX_ASSET_BYTES >> 20} MiB; save it smaller"
            )
    return path


def _remedy_for_missing(path: Path) -> str:
    if path.is_dir():
        return "that is a folder"
    names = {each.name.lower(): each.name for each in sorted(path.parent.glob("*"))}
    if match := closest_match(path.name, names, cutoff=0.8):
        return f"did you mean {names[match]}?"
    if not path.suffix:
        return "give a file's whole name, with its ending"
    return "a path starts from the app's folder, or in a config from the config's"


def content_id(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


@contextmanager
def checking(path: Path, kind: str) -> Iterator[None]:
    """Turn any error of a decoder into a `UserError` that names the file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # a damaged file can raise almost any exception
        raise UserError(f"{path} cannot be used as {kind}: {error}") from None


def load_font(name: str, folders: Folders) -> Font:
    path = find_file(name, folders)
    with checking(path, "a font (TTF, OTF, TTC or WOFF)"):
        return read_font(read_bytes(path))


def load_sound(name: str, folders: Folders) -> SoundFile:
    path = find_file(name, folders)
    with checking(path, "a sound"):
        data = read_bytes(path)
        return SoundFile(content_id(data), data, len(decode_sound(data)) / RATE)
