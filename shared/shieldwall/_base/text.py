"""Reading text files in the encodings that editors save, and writing them back the same way."""

import math
import os
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from shieldwall._base.errors import UserError

_MAX_TEXT_BYTES = 50_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_bytes(path: Path, count: int = -1) -> bytes:
    """Return the file's first `count` bytes, or all of them. A failure is a `UserError`."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist; check the path") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from None


def check_file_size(path: Path, limit: int) -> None:
    """Refuse a file that cannot be read or has over `limit` bytes, without reading it."""
    read_bytes(path, 0)
    if path.stat().st_size > limit:
        raise over_limit(path, limit)


def read_file(path: Path, limit: int) -> bytes:
    """Return a whole file. One of over `limit` bytes is refused, and so is an endless device."""
    if os.path.isfile(path):  # noqa: PTH113  (unlike Path.is_file, it never raises)
        check_file_size(path, limit)
    if len(data := read_bytes(path, limit + 1)) > limit:
        raise over_limit(path, limit)
    return data


def over_limit(path: Path | str, limit: int) -> UserError:
    return UserError(f"{path} is over the limit of {limit / 1e6:,g} MB for such a file")


def read_text(path: Path, limit: int = _MAX_TEXT_BYTES) -> str:
    """Return a file's text. A file of over `limit` bytes is refused."""
    return decode_text(read_file(path, limit), path)


def decode_text(data: bytes, name: Path | str = "the file") -> str:
    """Return the text without its byte-order mark, and with every line end as a line feed."""
    text = str(_detect(data, name)).lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode_like(text: str, original: bytes) -> bytes:
    """Encode `text` with the encoding, the byte-order mark and the line ends of `original`."""
    match = _detect(original, "the file")
    encoding = match.encoding
    if encoding == "utf_16":  # this codec would write the machine's own byte order
        encoding = "utf_16_be" if original.startswith(b"\xfe") else "utf_16_le"
    text = text.replace("\n", "\r\n") if "\r\n" in str(match) else text
    try:
        return ("\ufeff" * match.bom + text).encode(encoding)
    except UnicodeEncodeError:  # the code page lacks one of the new characters
        return text.encode()


def _detect(data: bytes, name: Path | str) -> CharsetMatch:
    # The library's own ranking is for prose, and misreads short files with a symbol in them. So it
    # lists every reading that is valid. UTF-16 that is read by single bytes is full of NULs.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, language_threshold=2)
    if not readings:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return min(
        readings,
        key=lambda each: ("\0" in str(each), "16" in each.encoding, each.encoding != "utf_8"),
    )
