"""The QR codes of `run --web` and of the table, and the gateway's supervision."""

import os
import signal

import cv2
import httpx
import numpy as np

from shieldwall._net.address import Address
from shieldwall._net.web_address import publishing_url
from shieldwall_display._hud.web_code import WebCode
from shieldwall_server.api import App
from shieldwall_server.testing import Table
from support.processes import PATIENCE, services_of, wait_for


def read_code(grey):
    large = cv2.resize(grey.astype(np.uint8), None, fx=3, fy=3)
    return cv2.QRCodeDetector().detectAndDecode(large)[0]


def test_run_prints_the_address_and_restarts_a_killed_gateway(processes):
    url = f"http://127.0.0.1:{processes.port + 8}/"
    table = processes.start("run", "--web", processes.port + 8, "--no-display")
    wait_for(lambda: "Only this machine can open it" in processes.log(table), "the address")
    log = processes.log(table)
    assert url in log and f"{url}#" not in log
    halves = {"█": (255, 255), "▀": (255, 0), "▄": (0, 255), " ": (0, 0)}
    rows = [[halves[letter] for letter in line] for line in log.splitlines() if line[0] in "█▀"]
    printed = np.concatenate([np.transpose(row) for row in rows])[:-1]
    assert read_code(np.pad(printed, 2, constant_values=255).repeat(3, 0).repeat(3, 1)) == url

    os.kill(services_of(table)["web"], signal.SIGKILL)
    wait_for(lambda: processes.log(table).count("serving browsers") == 2, "a new gateway")
    assert "<canvas" in httpx.get(url, trust_env=False, timeout=PATIENCE).text
    assert processes.interrupt(table) == 0


def test_the_table_shows_the_code_while_a_gateway_runs_and_nobody_touches():
    url, table, code = "http://192.168.1.20:8460/", Table(App), WebCode(Address())

    def shown(now):
        return code.looks((1280, 720), table._snapshots.snapshot([]), now)

    assert not shown(0)
    with publishing_url(Address(), url):
        _, squares, caption = shown(5)[0].parts
        grey = np.full((720, 1280), 255, np.uint8)
        for corners in np.reshape(squares.points, (-1, 4, 2)).round().astype(int):
            grey[corners[0, 1] : corners[2, 1], corners[0, 0] : corners[2, 0]] = 0
        assert (read_code(grey[240:460, 1020:1250]), caption.text) == (url, "192.168.1.20:8460")
        finger = table.press(100, 100)
        assert not shown(6)
        finger.lift()
        assert not shown(15) and shown(17)
