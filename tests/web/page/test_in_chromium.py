"""Watching and playing in real Chromium, at a phone's size and a TV's."""

import io
from contextlib import ExitStack

import numpy as np
import PIL.Image
import pytest

from shieldwall_server.api import App, Circle, Entity, Event, Image, Look, Records, installed_apps
from support.browser import PHONE, TV, chromium, open_page
from support.gateway import gateway
from support.hosted import Witness, status_when, table
from support.media import tone
from support.processes import wait_for

MARKUP = "<img src=x onerror=alert(1)>"
NOTE_SOUNDS = """() => {
  window.heard = [];
  for (const verb of ["start", "stop"]) {
    const real = AudioBufferSourceNode.prototype[verb];
    AudioBufferSourceNode.prototype[verb] = function (...rest) {
      heard.push(`${verb} ${this.buffer.duration.toFixed(2)}${this.loop ? " loop" : ""}`);
      real.apply(this, rest);
    };
  }
}"""
SET_HIDDEN = """(value) => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def exhibit(folder, colour):
    """Return an app with a disc on the left, a picture on the right, a score and sounds."""
    PIL.Image.new("RGB", (64, 64), (0, 0, 255)).save(folder / "blue.png")
    (folder / "tone.wav").write_bytes(tone(440, 0.75))

    class Exhibit(Witness):
        def start(self):
            super().start()
            width, height = self.world.size
            self.world.add(Entity(Look(Circle(30, colour=colour)), (width / 4, height / 4)))
            self.world.add(Entity(Look(Image(folder / "blue.png", 60)), (width * 0.75, height / 4)))
            self.world.score = [("7 ", colour), (MARKUP, (255, 255, 255))]
            secret = self.world.add(Entity(Look(Circle(40)), (width / 4, height / 4)))
            secret.players_only = True
            self.world.add(Records(None, title="Best", show="{} points".format)).all_time = 12
            self.world.play(folder / "tone.wav", loop=True)

        def on_tick(self):
            if self.world.tick % 10 == 0:
                self.world.emit(Event("ping", (0, 0), sound="bell"))

    return Exhibit


def wait_for_colours(page, *expected):
    """Wait for the colours of the exhibit's disc and picture."""

    def colours():
        box = page.locator("#table").bounding_box()
        strip = box | {"y": box["y"] + box["height"] / 4, "height": 1}
        row = np.asarray(PIL.Image.open(io.BytesIO(page.screenshot(clip=strip))).convert("RGB"))[0]
        return row[[len(row) // 4, len(row) * 3 // 4]]

    wait_for(lambda: np.allclose(colours(), expected, atol=3), "the table's picture")


def link_is(page, state):
    page.wait_for_selector(f"body[data-link={state}]", state="attached")


@pytest.mark.parametrize("screen", [PHONE, TV], ids=["phone", "tv"])
def test_a_watcher_sees_and_hears_the_table_and_outlives_the_server(
    browser, screen, port, tmp_path
):
    red, green, blue = (255, 0, 0), (0, 255, 0), (0, 0, 255)
    with gateway(port) as web, open_page(browser, web.url, screen) as page:
        link_is(page, "waiting")
        page.evaluate(NOTE_SOUNDS)
        with table(port, app=exhibit(tmp_path, red)):
            wait_for_colours(page, red, blue)
            assert page.text_content("#score") == f"7 {MARKUP}"
            wait_for(lambda: "12 points" in page.text_content("#records"))
            box, window = page.locator("#table").bounding_box(), screen["viewport"]
            assert box["width"] / box["height"] == pytest.approx(885 / 498, abs=0.01)
            assert 0.85 * window["width"] < box["width"] <= window["width"]
            assert box["y"] + box["height"] <= window["height"] + 1
            assert page.evaluate("heard") == []
            page.mouse.click(box["x"] + 50, box["y"] + 50)
            wait_for(lambda: {"start 0.75 loop", "start 0.40"} <= set(page.evaluate("heard")))
            assert status_when(port)["sources"] == []
        link_is(page, "down")
        assert page.inner_text("#headline") == "Link down: reconnecting"
        wait_for(lambda: "stop 0.75 loop" in page.evaluate("heard"))
        with table(port, app=exhibit(tmp_path, green)):
            wait_for_colours(page, green, blue)


class Hands(App):
    def status(self):
        width, height = self.world.size
        places = [(t.position[0] / width, t.position[1] / height) for t in self.world.touches]
        return {
            "touches": sorted([round(x, 2), round(y, 2)] for x, y in places),
            "spans": sum(not shield.is_finger for shield in self.world.shields),
            "devices": list(self.world.devices.values()),
        }


def fingers(page):
    """Return a function that holds fingers down at places on the table, and lifts all others."""
    devtools, box = page.context.new_cdp_session(page), page.locator("#table").bounding_box()
    is_turned = box["height"] > box["width"]

    def hold(*places):
        shares = [(1 - y, x) if is_turned else (x, y) for x, y in places]
        points = [
            {"id": n, "x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}
            for n, (across, down) in enumerate(shares)
        ]
        kind = "touchStart" if places else "touchEnd"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    return hold


def open_player(page):
    page.wait_for_selector("body[data-link=up][data-role=player][data-tick]", state="attached")
    return fingers(page)


@pytest.mark.parametrize(
    ("screen", "device"), [(PHONE, "phone"), (TV | {"has_touch": True}, "touchscreen")]
)
def test_fingers_touch_and_span_a_shield_and_a_hidden_or_closed_tab_lifts_them(
    browser, screen, device, port
):
    def sees(**fields):
        status_when(port, lambda status: status["status"].items() >= fields.items())

    places = [[0.1, 0.2], [0.5, 0.5], [0.53, 0.5], [0.9, 0.8]]
    with (
        table(port, app=Hands),
        gateway(port) as web,
        open_page(browser, f"{web.url}#{web.invite()}", screen) as page,
    ):
        hold = open_player(page)
        hold(*places)
        sees(touches=places, spans=1, devices=[device])
        hold(*(moved := [*places[:2], [0.7, 0.3], places[3]]))
        sees(touches=moved, spans=0)
        page.evaluate(SET_HIDDEN, True)
        sees(touches=[])
        hold()
        page.evaluate(SET_HIDDEN, False)
        hold(places[0])
        sees(touches=places[:1])
        page.close()
        sees(touches=[])


def test_a_phone_takes_a_seat_in_sketch_and_keeps_it_when_the_gateway_restarts(browser, port):
    def seats():
        return status_when(port)["status"]["seats"]

    def source():
        return status_when(port, lambda status: status["sources"])["sources"][0]["name"]

    with table(port, app=installed_apps()["sketch"]), ExitStack() as stack:
        before = len(seats())
        with gateway(port) as web:
            page = stack.enter_context(open_page(browser, f"{web.url}#{web.invite()}", PHONE))
            wait_for(lambda: len(seats()) == before + 1)
            name = source()
            hold = open_player(page)
            for step in range(6):
                hold([0.3 + step / 20, 0.4 + step % 2 / 8])
            hold()
            status_when(port, lambda status: status["status"]["drawings"])
        link_is(page, "down")
        with gateway(port):
            link_is(page, "up")
            assert source() == name
            assert len(seats()) == before + 1
