"""`shieldwall status`."""

import json as jsonlib
import sys
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.sockets import ask
from shieldwall._protocol.wire import Fields
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_cli._common.remote import KeyFile, table_at
from shieldwall_cli._common.rows import rows_text

_PERIOD = 1.0  # seconds
_HOSTS_SHOWN = 4


def status(
    host: o.Host = LOOPBACK,
    live: Annotated[bool, Option("--live", help="Tell it anew every second.")] = False,
    json: o.Json = False,
    key: KeyFile = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Tell how a running table is doing."""
    address = table_at(load_config(config), port, host, key)
    report = _report(address, json)
    if not live:
        print(report)
    elif json or not sys.stdout.isatty():
        for text in _reports(report, address, json, seconds):
            print(text, end="\n" if json else "\n\n", flush=True)
    else:
        from rich.live import Live
        from rich.text import Text

        with Live(auto_refresh=False) as screen:
            for text in _reports(report, address, json, seconds):
                screen.update(Text(text), refresh=True)


def _reports(first: str, address: Address, json: bool, seconds: float | None) -> Iterator[str]:
    """A table that has answered once may be restarting, so its silence is only news."""
    stop = stop_event(seconds)
    yield first
    while not stop.wait(_PERIOD):
        try:
            yield _report(address, json)
        except UserError as error:
            yield jsonlib.dumps({"error": str(error)}) if json else str(error)


def _report(address: Address, json: bool) -> str:
    facts = ask(address, "status")
    try:
        return jsonlib.dumps(facts) if json else rows_text(_rows(facts))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise UserError(
            f"the status of the table at {address} cannot be read; "
            "install the same Shieldwall release on both"
        ) from None


def _rows(facts: Fields) -> Iterator[tuple[str, str]]:
    demo = " (the demo is playing)" if facts["demo"] else ""
    yield "app", f"{facts['app']}:{facts['scene']}{demo}"
    shown = {k: v for k, v in facts["status"].items() if v not in (None, "", {}, [])}
    yield "state", ", ".join(f"{k} {v}" for k, v in shown.items())
    uptime = timedelta(seconds=round(facts["uptime"]))
    yield "tick", f"{facts['tick']}, at {facts['tick_rate']:.1f} Hz, up for {uptime}"
    yield "tick time", "{tick_ms:.2f} ms, p99 {tick_p99_ms:.2f} ms".format_map(facts)
    late = "{late_share:.2%} of ticks began over 2 ms late; {skipped_ticks} were skipped"
    yield "late", late.format_map(facts)
    if facts["latency_ms"] is not None:
        latency = "{latency_ms:.1f} ms from capture to snapshot, p99 {latency_p99_ms:.1f} ms"
        yield "latency", latency.format_map(facts)
    for line in [*map(_source, facts["sources"])] or ["none"]:
        yield "source", line
    yield "displays", _displays(facts)
    yield "rejected", _rejected(facts)
    for number, relay in enumerate(facts.get("relays", []), 1):
        yield f"relay {number}", f"displays {_displays(relay)}; rejected {_rejected(relay)}"


def _source(facts: Fields) -> str:
    line = "{name} ({origin}): {rate:.0f} Hz, {contacts} contacts, {shields} shields"
    dropped = facts.get("dropped")  # an older table does not tell
    return line.format_map(facts) + (f"; bad packets: {dropped:d}" if dropped else "")


def _displays(facts: Fields) -> str:
    hosts = [host if n == 1 else f"{n} at {host}" for host, n in facts["display_hosts"].items()]
    if len(hosts) > _HOSTS_SHOWN:
        hosts = [f"on {len(hosts)} machines"]
    return f"{facts['displays']} ({', '.join(hosts)})" if hosts else "0"


def _rejected(facts: Fields) -> str:
    kinds = [f"{n} {kind}{'s' * (n != 1)}" for kind, n in facts["rejected_by_kind"].items()]
    return f"{', '.join(kinds)}; the last: {facts['last_rejection']}" if kinds else "0 messages"
