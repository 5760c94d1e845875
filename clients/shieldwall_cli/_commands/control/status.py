"""`shieldwall status`: report how a running table is doing."""

import json as jsonlib
import sys
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

from typer import Exit, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.sockets import ask, status_or_problem
from shieldwall._protocol.wire import Fields
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_cli._common.rows import rows_text

_PERIOD = 1.0  # seconds
_HOSTS_SHOWN = 4


def status(
    host: o.Host = LOOPBACK,
    live: Annotated[bool, Option("--live", help="Report again every second.")] = False,
    check: Annotated[
        bool, Option("--check", help="Exit 1, with the reasons, unless the table is healthy.")
    ] = False,
    json: o.Json = False,
    key: o.KeyFile = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Tell how a running table is doing."""
    address = o.table_at(load_config(config), port, host, key)
    if check and live:
        raise UserError("--check answers once; leave out --live")
    if check:
        raise Exit(_check(address, json))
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


def _check(address: Address, json: bool) -> bool:
    """Print the verdict, and return whether the table has a problem."""
    problems = status_or_problem(address)["problems"]
    if json:
        print(jsonlib.dumps({"healthy": not problems, "problems": problems}))
    else:
        print(rows_text((p["code"], p["text"]) for p in problems) if problems else "healthy")
    return bool(problems)


def _reports(first: str, address: Address, json: bool, seconds: float | None) -> Iterator[str]:
    """Yield a report each second. An error is only reported, since the table may be restarting."""
    stop = stop_event(seconds)
    yield first
    while not stop.wait(_PERIOD):
        try:
            yield _report(address, json)
        except UserError as error:
            yield jsonlib.dumps({"error": str(error)}) if json else str(error)


def _report(address: Address, json: bool) -> str:
    fields = ask(address, "status")
    try:
        return jsonlib.dumps(fields) if json else rows_text(_rows(fields))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise UserError(
            f"the status of the table at {address} cannot be read; "
            "install the same Shieldwall release on both"
        ) from None


def _rows(fields: Fields) -> Iterator[tuple[str, str]]:
    demo = " (the demo is playing)" if fields["demo"] else ""
    yield "app", f"{fields['app']}:{fields['scene']}{demo}"
    if not fields.get("open", True):  # an older release does not send it
        yield "closed", "outside server.opening_hours: the table is dark and ignores touches"
    shown = {k: v for k, v in fields["status"].items() if v not in (None, "", {}, [])}
    yield "state", ", ".join(f"{k} {v}" for k, v in shown.items())
    uptime = timedelta(seconds=round(fields["uptime"]))
    yield "tick", f"{fields['tick']}, at {fields['tick_rate']:.1f} Hz, up for {uptime}"
    yield "tick time", "{tick_ms:.2f} ms, p99 {tick_p99_ms:.2f} ms".format_map(fields)
    late = "{late_share:.2%} of ticks began over 2 ms late; {skipped_ticks} were skipped"
    yield "late", late.format_map(fields)
    if fields["latency_ms"] is not None:
        latency = "{latency_ms:.1f} ms from capture to snapshot, p99 {latency_p99_ms:.1f} ms"
        yield "latency", latency.format_map(fields)
    for line in [*map(_source, fields["sources"])] or ["none"]:
        yield "source", line
    reporters = fields, *fields["sources"]  # an older release sends no problems
    for text in dict.fromkeys(p["text"] for each in reporters for p in each.get("problems", [])):
        yield "problem", text
    yield "displays", _displays(fields)
    yield "rejected", _rejected(fields)
    for number, relay in enumerate(fields.get("relays", []), 1):
        yield f"relay {number}", f"displays {_displays(relay)}; rejected {_rejected(relay)}"


def _source(fields: Fields) -> str:
    line = "{name} ({origin}): {rate:.0f} Hz, {contacts} contacts, {shields} shields"
    line += " (ignored for now)" if fields.get("ignored") else ""
    dropped = fields.get("dropped")  # an older release does not send it
    return line.format_map(fields) + (f"; bad packets: {dropped:d}" if dropped else "")


def _displays(fields: Fields) -> str:
    hosts = [host if n == 1 else f"{n} at {host}" for host, n in fields["display_hosts"].items()]
    if len(hosts) > _HOSTS_SHOWN:
        hosts = [f"on {len(hosts)} machines"]
    return f"{fields['displays']} ({', '.join(hosts)})" if hosts else "0"


def _rejected(fields: Fields) -> str:
    kinds = [f"{n} {kind}{'s' * (n != 1)}" for kind, n in fields["rejected_by_kind"].items()]
    return f"{', '.join(kinds)}; the last: {fields['last_rejection']}" if kinds else "0 messages"
