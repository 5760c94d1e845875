"""A real gateway on a real socket, in a thread of the test's own process."""

import threading
from contextlib import contextmanager

import httpx

from shieldwall._config.schema import Config
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.web_address import published_url
from shieldwall_web._facade import Role, invitations_for, main
from support.processes import PATIENCE, wait_for


class Gateway:
    def __init__(self, table, config, url):
        self.table, self.config, self.url = table, config, url
        self.http = httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE)
        self.invitations = invitations_for(table)

    def invite(self, role=Role.PLAY, hours=1):
        """Return the token of a new invitation."""
        return self.invitations.issue(role, hours, self.config.network.stored_key())[1]


@contextmanager
def gateway(table, **settings):
    """Serve the table, an `Address` or a base port, on the ninth of the test's ten ports."""
    table = table if isinstance(table, Address) else Address(port=table)
    config, stop, port = Config(**settings), threading.Event(), table.port // 10 * 10 + 8
    thread = threading.Thread(
        target=main, args=[config, table, (LOOPBACK, port), stop], daemon=True
    )
    thread.start()
    try:
        wait_for(lambda: published_url(table) or not thread.is_alive(), "the gateway")
        running = Gateway(table, config, f"http://{LOOPBACK}:{port}/")
        with running.http:
            yield running
    finally:
        stop.set()
        thread.join(PATIENCE)
