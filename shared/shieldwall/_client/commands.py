"""Giving the running app a command of its own, from a script or the command line."""

from typing import Any

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._client.watching import KeyFile, table_address
from shieldwall._net.address import LOOPBACK, Address, Port
from shieldwall._net.sockets import MAX_QUERY_BYTES, ask
from shieldwall._protocol import wire
from shieldwall._protocol.timing import STARTUP_TIMEOUT

_RESERVED = "app", "stop"  # the server takes these itself


def send_command(
    name: str,
    value: Any = None,
    host: str = LOOPBACK,
    *,
    port: int | None = None,
    key: KeyFile = None,
) -> str:
    """Pass plain data to `on_command` of the app that is running, and return that app's name."""
    address, command = table_address(host, port, key), command_fields(name, value)
    try:
        return deliver(address, command)
    except UserError as error:
        raise ConnectionError(str(error)) from None


def command_fields(name: str, value: Any) -> wire.Fields:
    """Return the fields of a command. Raise `ValueError` if no app could receive it."""
    if name in _RESERVED:
        raise ValueError(f"the command {name!r} is the server's own; choose another name")
    try:
        fields = {"name": wire.text(name, "its name"), "value": value}
        wire.unpack(wire.pack("command", fields), "command", MAX_QUERY_BYTES, max_nested=4096)
    except (BadMessage, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the command cannot be sent: {error}") from None
    return fields


def deliver(address: Address, command: wire.Fields) -> str:
    return str(ask(address, "command", command, Port.CONTROL, STARTUP_TIMEOUT).get("app"))
