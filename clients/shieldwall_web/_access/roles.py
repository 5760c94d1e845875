"""Decides what a request may do. No address is trusted, since a proxy makes all look local."""

import hmac
import logging
import re
from collections.abc import Callable

from cachetools import TTLCache, cached
from starlette.requests import HTTPConnection

from shieldwall._base.errors import UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address
from shieldwall._net.keys import Key
from shieldwall._net.web_address import web_folder
from shieldwall_web._access.invitations import Invitations, Role

_KEY_AGE = 1.0  # seconds for which the key file is not read again
_SECRET = re.compile(r"\b[0-9a-fA-F]{64}\b")


def invitations_for(table: Address) -> Invitations:
    return Invitations(web_folder(table) / "invitations")


class Roles:
    """`is_keyed` tells whether the table itself asks this gateway for a key to watch."""

    def __init__(
        self, table: Address, network: NetworkConfig, is_keyed: Callable[[], bool] = bool
    ) -> None:
        self.invitations = invitations_for(table)
        self.cookie = f"shieldwall-{table.port}"  # browsers share cookies between a host's ports
        self._table, self._network, self._is_keyed = table, network, is_keyed
        self._stored_key: Callable[[], Key | None] = cached(TTLCache(1, _KEY_AGE))(self._read_key)
        self._last_error = ""

    @property
    def key(self) -> Key | None:
        """The table's key. A stored one may be made or replaced while the gateway runs."""
        return self._table.key or self._stored_key()

    def of_request(self, request: HTTPConnection) -> Role:
        """Return the best role that the request's bearer token or cookie gives."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        return max(self.of_token(bearer), self.of_token(request.cookies.get(self.cookie, "")))

    def of_token(self, token: str) -> Role:
        """Return the role of an invitation's token, or of any text with a key's secret in it."""
        is_open = not (self._network.watching_needs_key or self._is_keyed())
        anyone = Role.WATCH if is_open else Role.NONE
        if not token:
            return anyone
        return max(anyone, self.invitations.role_of(token, self.key), self._role_of_key(token))

    def _role_of_key(self, text: str) -> Role:
        if (key := self.key) and (found := _SECRET.search(text)):
            given = bytes.fromhex(found[0])
            if key.role == "play" and hmac.compare_digest(given, key.secret):
                return Role.OPERATE
            if hmac.compare_digest(given, key.for_watching().secret):
                return Role.WATCH
        return Role.NONE

    def _read_key(self) -> Key | None:
        try:
            return self._network.stored_key()
        except (UserError, OSError) as error:
            if str(error) != self._last_error:
                self._last_error = str(error)
                logging.getLogger("shieldwall").warning("nobody can operate: %s", error)
            return None
