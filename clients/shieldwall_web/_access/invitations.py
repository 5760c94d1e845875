"""Invitations: random tokens that give a role until they expire or are revoked.

Each is one small file, so that commands and gateways change them without a lock. The file holds a
hash of the token, never the token.
"""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Literal

import msgspec

from shieldwall._base.clock import wall_clock
from shieldwall._base.errors import UserError
from shieldwall._base.store import write_atomically
from shieldwall._net.keys import Key

MAX_INVITATIONS = 1000
_ID_LENGTH = 6  # the first characters of a token name its file
_TOKEN = re.compile(r"[0-9a-f]{6}[A-Za-z0-9_-]{22}")


class Role(IntEnum):
    """Each role may do all that the lower ones may."""

    NONE = 0
    WATCH = 1
    PLAY = 2
    OPERATE = 3


@dataclass(frozen=True)
class Invitation:
    version: Literal[1]
    id: str
    role: Role
    expires: float  # Unix seconds
    digest: str


class Invitations:
    """The invitations in a folder. One for operating is valid only with the key that made it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def issue(self, role: Role, hours: float, key: Key | None = None) -> tuple[Invitation, str]:
        """Store a new invitation, and return it with its token."""
        taken = {invitation.id for invitation in self.current()}
        if len(taken) >= MAX_INVITATIONS:
            raise UserError(f"{MAX_INVITATIONS} invitations are open; revoke some first")
        while (name := secrets.token_hex(_ID_LENGTH // 2)) in taken:
            pass
        token = name + secrets.token_urlsafe(16)
        if (digest := _digest(token, role, key)) is None:
            raise UserError("operating needs the table's key; make one with `shieldwall key`")
        invitation = Invitation(1, name, role, wall_clock() + 3600 * hours, digest)
        write_atomically(self._path(name), msgspec.json.encode(invitation))
        return invitation, token

    def role_of(self, token: str, key: Key | None = None) -> Role:
        invitation = self._read(self._path(token[:_ID_LENGTH])) if _TOKEN.fullmatch(token) else None
        if invitation is None or invitation.expires <= wall_clock():
            return Role.NONE
        digest = _digest(token, invitation.role, key) or "none"
        matches = hmac.compare_digest(digest.encode(), invitation.digest.encode())
        return invitation.role if matches else Role.NONE

    def current(self) -> list[Invitation]:
        """Return those that have not expired, the soonest to expire first. Delete the others."""
        found = []
        for path in self._folder.glob("*.json"):
            if (invitation := self._read(path)) and invitation.expires > wall_clock():
                found.append(invitation)
            elif invitation:
                path.unlink(missing_ok=True)
        return sorted(found, key=lambda invitation: invitation.expires)

    def revoke(self, name: str) -> int:
        """Revoke one invitation by its id or token, or "all". Return how many were revoked."""
        revoked = [i for i in self.current() if name == "all" or name[:_ID_LENGTH] == i.id]
        for invitation in revoked:
            self._path(invitation.id).unlink(missing_ok=True)
        return len(revoked)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    @staticmethod
    def _read(path: Path) -> Invitation | None:
        try:
            return msgspec.json.decode(path.read_bytes(), type=Invitation)
        except (OSError, ValueError, msgspec.MsgspecError):
            return None


def _digest(token: str, role: Role, key: Key | None) -> str | None:
    """Return the hash of a token, or None if the role needs the table's key and it is missing."""
    if role is not Role.OPERATE:
        return hashlib.blake2b(token.encode(), digest_size=32).hexdigest()
    if key is None or key.role != "play":
        return None
    return hashlib.blake2b(token.encode(), key=key.secret, digest_size=32).hexdigest()
