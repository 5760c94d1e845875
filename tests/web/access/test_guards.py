"""What the gateway refuses before any route sees it."""

import socket
from contextlib import ExitStack, suppress

import pytest

from shieldwall_web._access import guard, limits
from support.gateway import gateway
from support.processes import PATIENCE

FILE = "/static/base.css"


def connect(web, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", web.http.base_url.port), PATIENCE, (source, 0))


def read_all(connection):
    received = b""
    with suppress(ConnectionResetError):
        while data := connection.recv(65536):
            received += data
    return received


def test_only_the_gateways_own_names_and_origins_are_served(port):
    settings = {"url": "https://Table.example.org", "hosts": ["table.lan"]}
    with gateway(port, web=settings) as web:

        def status(**headers):
            return web.http.get(FILE, headers=headers).status_code

        for host in "localhost:1", "[::1]:8460", "10.0.0.7", "table.example.org", "TABLE.lan.:80":
            assert status(host=host) == 200, host
        for host in "evil.example", "127.0.0.1.evil.example", "evil@127.0.0.1", "[", "":
            assert status(host=host) == 400, host
        for origin in web.url.rstrip("/"), "https://table.example.org":
            assert status(origin=origin) == 200
        for origin in "https://evil.example", "null", "http://127.0.0.1:1", "", "http://":
            assert status(origin=origin) == 403, origin


def test_pages_may_load_only_the_gateways_own_files_and_no_path_leaves_the_static_folder(port):
    with gateway(port) as web:
        response = web.http.get("/static/dom.js")
        assert response.headers["content-type"].startswith("text/javascript")
        assert response.headers["content-security-policy"].startswith("default-src 'self';")
        for path in "/static/%2e%2e/_main.py", "/static/..%2f_main.py", "/static/%00":
            assert web.http.get(path).status_code == 404


def test_a_large_or_slow_request_is_cut_off(port, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 1.0)
    with gateway(port) as web, connect(web) as slow, connect(web) as long:
        slow.sendall(b"GET / HTTP/1.1\r\n")
        long.sendall(b"GET / HTTP/1.1\r\nx: " + b"x" * limits.MAX_HEADER_BYTES)
        assert b" 400 " in read_all(long)
        assert read_all(slow) == b""
        body = b"x" * (limits.MAX_BODY_BYTES + 1)
        assert web.http.post("/session", content=body).status_code == 413


def test_one_address_cannot_take_every_connection(port, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 4)
    with gateway(port) as web, ExitStack() as stack:
        hogs = [stack.enter_context(connect(web, "127.0.0.2")) for _ in range(5)]
        assert read_all(hogs[-1]) == b""
        assert web.http.get(FILE).status_code == 200


def test_requests_past_the_rate_are_refused(port, monkeypatch):
    monkeypatch.setattr(guard, "REQUESTS", limits.Rate(0, 3))
    with gateway(port) as web:
        assert [web.http.get(FILE).status_code for _ in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize("url", ["table.example.org", "https://example.org/table", "ftp://a"])
def test_the_public_address_must_be_an_origin(url):
    with pytest.raises(ValueError, match="with no path"), gateway(0, web={"url": url}):
        pass
