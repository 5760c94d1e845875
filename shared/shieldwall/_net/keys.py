"""The table's key: one secret, from which both ends derive their CURVE key pairs."""

import hashlib
import logging
import os
import re
import secrets
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import zmq
from zmq.utils import z85

from shieldwall._base.errors import UserError
from shieldwall._base.store import write_atomically
from shieldwall._base.text import decode_text, read_bytes

_VERSION = 1
_MAX_FILE_BYTES = 4096


@dataclass(frozen=True)
class Key:
    role: Literal["play", "watch"]
    secret: bytes = field(repr=False)

    def for_watching(self) -> "Key":
        """Return the key for watching. It derives from the key for playing, never the reverse."""
        return self if self.role == "watch" else Key("watch", self._derive(b"watch"))

    def pair(self, end: Literal["table", "guest"]) -> tuple[bytes, bytes]:
        """Return the public and the secret CURVE key of one end of a connection, in Z85."""
        secret: bytes = z85.encode(self._derive(end.encode()))
        return zmq.curve_public(secret), secret

    @property
    def fingerprint(self) -> str:
        """A short public code for people to compare. A table's two keys have the same one."""
        return self.for_watching()._derive(b"fingerprint")[:4].hex("-", 2)

    def _derive(self, purpose: bytes) -> bytes:
        return hashlib.blake2b(purpose, key=self.secret, digest_size=32).digest()


def new_key() -> Key:
    return Key("play", secrets.token_bytes(32))


def write_key(path: Path, key: Key) -> None:
    """Write or replace the key file. Only its owner can ever read it."""
    text = (
        f"# Whoever has this file can {key.role} at the Shieldwall table {key.fingerprint}.\n"
        f'version = {_VERSION}\nrole = "{key.role}"\nsecret = "{key.secret.hex()}"\n'
    )
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}") from None


def read_key(path: Path) -> Key:
    data = read_bytes(path, _MAX_FILE_BYTES)
    try:
        values = tomllib.loads(decode_text(data))
    except (tomllib.TOMLDecodeError, RecursionError, UserError):
        values = {}
    version, role, secret = (values.get(name) for name in ("version", "role", "secret"))
    if type(version) is int and version > _VERSION:
        raise UserError(f"{path} is a key of version {version}; upgrade Shieldwall to use it")
    if role not in ("play", "watch") or not re.fullmatch("(?i)[0-9a-f]{64}", str(secret)):
        raise UserError(
            f"{path} is not a table's key, or is damaged; copy it from the table again, "
            "or make one there with `shieldwall key`"
        )
    if os.name == "posix" and path.stat().st_mode & 0o077:
        logging.getLogger("shieldwall").warning(
            "other users can read the key; run: chmod 600 %s", shlex.quote(str(path))
        )
    return Key(role, bytes.fromhex(str(secret)))
