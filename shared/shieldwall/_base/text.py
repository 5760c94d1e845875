"""Text files as people's editors save them."""

import codecs
from pathlib import Path

from shieldwall._base.errors import UserError


def read_bytes(path: Path, count: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist; check the path") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from None


def encoding_of(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, or else Windows' Western code page."""
    if data.startswith(codecs.BOM_UTF16_LE) or (data[1:2] == b"\0" and data[0]):
        return "utf-16-le"
    if data.startswith((codecs.BOM_UTF16_BE, b"\0")):
        return "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "utf-8" if data.startswith(codecs.BOM_UTF8) else "cp1252"
    return "utf-8"


def decode_text(data: bytes) -> str:
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode_like(text: str, original: bytes) -> bytes:
    """With the encoding, the byte-order mark and the line ends of `original`."""
    encoding = encoding_of(original)
    old = original.decode(encoding, "replace")
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    try:
        return ("\ufeff" * old.startswith("\ufeff") + text).encode(encoding)
    except UnicodeEncodeError:
        return text.encode()


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path))
