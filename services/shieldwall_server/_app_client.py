"""Access to an app from another process, for the commands that it adds to the command line."""

import socket
from pathlib import Path
from typing import Any

from shieldwall._base.store import set_aside, write_atomically
from shieldwall._config.schema import load_config
from shieldwall._net.address import Address, Port
from shieldwall_server._saved_data import check_no_other_table, folder_of

_TIMEOUT = 15.0  # seconds


class AppClient:
    """The saved data of the app named `app`, and the table on this machine that may be running it.

    `port` and `config` have the meaning of the flags --port and --config.
    """

    def __init__(self, app: str, *, port: int | None = None, config: Path | None = None) -> None:
        settings = load_config(config)
        self.table_size: tuple[float, float] = settings.size  # mm
        self._app, self._address = app, Address(port=port or settings.network.port)
        self.folder = folder_of(app, self._address.port)

    def save(self, name: str, data: bytes) -> None:
        """Write a file in the app's folder, atomically."""
        check_no_other_table(self.folder, self._address.port)
        write_atomically(self.folder / name, data)

    def set_aside(self, name: str) -> Path:
        """Rename a damaged file in the app's folder, and return its new path."""
        check_no_other_table(self.folder, self._address.port)
        return set_aside(self.folder / name)

    def status(self) -> dict[str, Any] | None:
        """Return the result of the app's `status()`, or None if no table is running the app."""
        host, port = self._address.host, self._address.port + Port.QUERIES
        try:  # ZeroMQ would wait for the whole timeout if there is no server
            socket.create_connection((host, port), 3).close()
        except OSError:
            return None
        table = self._ask("status", {}, Port.QUERIES)
        return dict(table["status"]) if table["app"] == self._app else None

    def command(self, name: str, value: object = None) -> None:
        """Send plain data to `on_command` of the app that is running."""
        self._ask("command", {"name": name, "value": value}, Port.CONTROL)

    def _ask(self, kind: str, fields: dict[str, Any], port: Port) -> dict[str, Any]:
        from shieldwall._net.sockets import ask  # only an app that sends something loads zmq

        return dict(ask(self._address, kind, fields, port, _TIMEOUT))
