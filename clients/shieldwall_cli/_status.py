"""`shieldwall status`."""

import json as jsonlib

from shieldwall._config import load_config
from shieldwall._sockets import LOOPBACK, ask
from shieldwall_cli import _options as o
from shieldwall_cli._rows import print_rows


def status(
    host: o.Host = LOOPBACK,
    json: o.Json = False,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Tell how a running table is doing."""
    facts = ask(o.address_of(load_config(config), port, host), "status")
    if json:
        print(jsonlib.dumps(facts))
        return
    print_rows(
        [
            (
                "app",
                f"{facts['app']}:{facts['scene']}"
                + (" (the demo is playing)" if facts["demo"] else ""),
            ),
            ("state", ", ".join(f"{k} {v}" for k, v in facts["status"].items() if v is not None)),
            (
                "tick",
                "{tick}, at {tick_rate:.1f} Hz and {tick_ms:.2f} ms each".format_map(facts),
            ),
            *(
                (
                    "source",
                    "{name} ({origin}): {contacts} contacts, {shields} shields".format_map(s),
                )
                for s in facts["sources"]
            ),
            ("rejected", f"{facts['rejected']} messages"),
        ]
    )
