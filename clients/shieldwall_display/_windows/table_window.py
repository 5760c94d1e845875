"""The arcade window of a table or a spectator."""

import math
import time

import arcade
from pyglet import clock
from pyglet.window import key as keys

from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.looks import Look
from shieldwall._protocol.snapshot import Snapshot
from shieldwall_display._audio import Speaker
from shieldwall_display._client.interpolation import Timeline
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._hardware import screen_for
from shieldwall_display._hud import debug, overlays
from shieldwall_display._input.mouse import Mouse
from shieldwall_display._input.touch_window import TouchWindow
from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
from shieldwall_display._render.meshes import join, look_mesh
from shieldwall_display._render.static_cache import renders_in_software
from shieldwall_display._render.table_renderer import TableRenderer
from shieldwall_display._view import PLAIN, View

_TABLE_DELAY, _SPECTATOR_DELAY = 1.0, 4.0  # ticks: a network needs more slack than loopback
_HINT_SECONDS = 4.0
_POINTER_SECONDS = 2.0  # for which fullscreen shows the pointer of a mouse that has moved
_LOOKS_PATIENCE = 0.3  # seconds for which the last run's picture waits for the new run's looks


class TableWindow(TouchWindow):
    def __init__(
        self,
        config: Config,
        address: Address,
        spectator: bool,
        fullscreen: bool,
        size: tuple[int, int],
        with_hands: bool,
    ) -> None:
        title = f"Shieldwall: watching {address.host}" if spectator else "Shieldwall"
        # The monitor, rotation and margins are those of the table's own screen.
        self._layout = PLAIN if spectator else config.display
        screen = screen_for(self._layout.monitor)
        super().__init__(
            *size,
            title,
            resizable=True,
            antialiasing=False,
            vsync=True,
            screen=screen,
            touchable=not spectator,
        )
        self._spectator, self._with_hands = spectator, with_hands and not spectator
        self._link = TableClient(address, plays=not spectator)
        # With no GPU there is no refresh to keep to, and the renderer shares the server's cores.
        # A frame for each snapshot, as it comes, needs no delay and is over before the next tick.
        self.follows_ticks = address.is_local and renders_in_software(self.ctx)
        delay = 0.0 if self.follows_ticks else _SPECTATOR_DELAY if spectator else _TABLE_DELAY
        self._timeline = Timeline(delay)
        self._pointer = Mouse()
        self._pointer.table = config.size
        self._painter = MeshRenderer(self.ctx)
        self._stage = TableRenderer(self._painter, upright=spectator)
        self._speaker = Speaker(config.display.volume)
        self._meter = debug.Meter()
        self._marks, self._writing = Batch(self.ctx), Batch(self.ctx)
        self._shown: tuple[Snapshot, dict[int, Look], float] | None = None  # picture, looks, when
        self._helping = self._debugging = False
        self._pointer_moved = -math.inf
        self._knows_help = self._pointer_hidden = False
        self._fullscreen_key: int | None = None  # while it is held
        self.closing = False
        # The main loop updates and draws. arcade's own schedule would do both a second time.
        clock.unschedule(self._dispatch_frame)
        self.set_minimum_size(160, 90)
        if fullscreen:
            self.set_fullscreen(True)

    def disconnect(self) -> None:
        self._link.close()

    def wait_for_snapshot(self, seconds: float) -> None:
        self._link.wait(seconds)

    @property
    def _table_view(self) -> View:
        headroom = overlays.SCORE_HEIGHT * View.of_window(self.size).zoom if self._spectator else 0
        return View.fit(self.size, self._pointer.table, headroom, self._layout)

    def on_update(self, delta_time: float) -> None:
        self._pointer.advance(delta_time)
        self._send()
        self._send_touches()
        now = time.monotonic()
        hidden = self.fullscreen and now - self._pointer_moved > _POINTER_SECONDS
        if hidden != self._pointer_hidden:
            self._pointer_hidden = hidden
            self.set_mouse_visible(not hidden)
        if snapshot := self._link.poll(now, time.time()):
            self._timeline.add(snapshot, now)
            self._pointer.table = snapshot.size

    def on_draw(self) -> None:
        now = time.monotonic()
        if moment := self._timeline.at(now):
            picture, events = moment
            last = self._shown
            new_run = (
                last is not None and last[0].run != picture.run and now - last[2] < _LOOKS_PATIENCE
            )
            if last is None or self._link.has_every_look or not new_run:
                last = self._shown = picture, self._link.looks, now
            view = self._table_view
            self._stage.draw(view, last[0], last[1], events, now)
            if self._debugging:
                self._painter.begin(view)
                self._painter.draw(self._marks.load(debug.marks(picture)))
            for event in events:
                self._speaker.mixer.request(event.sound, now)
        else:
            self.clear()
        self._write(now)

    def _write(self, now: float) -> None:
        view, newest, looks = View.of_window(self.size, self._layout), self._timeline.newest, []
        if newest and self._spectator:
            looks.append(overlays.score(view.table, newest.score, self._painter.glyphs))
        if newest:
            self._meter.count_frame(now, newest, self._link)
        if self._link.refusal:
            looks.append(overlays.link_down(view.table, "Turned away", self._link.refusal))
        elif not self._link.is_up(now):
            headline = "Link down: reconnecting" if newest else "Waiting for the table"
            detail = self._link.receiver.rejections.last or str(self._link.address)
            looks.append(overlays.link_down(view.table, headline, detail))
        elif self._link.barred:
            looks.append(overlays.only_watching(view.table, self._link.barred))
        if self._debugging:
            looks.append(overlays.figures(view.table, self._meter.lines))
        if self._helping:
            controls = () if self._spectator else self._link.controls
            looks.append(overlays.help_page(view.table, controls, self._with_hands))
        elif now - self._pointer_moved < _HINT_SECONDS and not self._knows_help:
            looks.append(overlays.hint(view.table))
        if self._writing.key != (key := tuple(looks)):
            self._writing.key = key
            self._writing.load(join([look_mesh(look, self._painter.glyphs) for look in looks]))
        if looks:
            self._painter.begin(view)
            self._painter.draw(self._writing)

    def _send(self) -> None:
        """Called at every press and release too, so that a click between two frames counts."""
        if not self._spectator:
            self._link.send(self._pointer.frame())

    def _send_touches(self) -> None:
        if events := self._touch_events():
            self._pointer_moved = -math.inf
            self._helping &= all(event.phase != "down" for event in events)
        for frame in self._touchscreen.frames(events, self._table_view):
            self._link.send(frame)

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        if dx or dy:  # not merely the window opening under it
            self._pointer_moved = time.monotonic()
        self._pointer.move(self._table_view.to_table(x, y))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y, dx, dy)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._helping = False
        self._set_button(x, y, button, True)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._set_button(x, y, button, False)

    def _set_button(self, x: int, y: int, button: int, down: bool) -> None:
        self._pointer.move(self._table_view.to_table(x, y))
        if not down:
            self._send()  # where it was let go is what aims
        if button == arcade.MOUSE_BUTTON_LEFT:
            self._pointer.set_finger(down)
        elif button == arcade.MOUSE_BUTTON_RIGHT:
            self._pointer.set_hand(down)
        self._send()

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self._pointer.scroll(scroll_y)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol in (keys.H, keys.F1, keys.QUESTION):
            self._helping, self._knows_help = not self._helping, True
        elif symbol == keys.D:
            self._debugging = not self._debugging
        elif symbol in (keys.F, keys.F11):
            self._fullscreen_key = symbol
        elif symbol == keys.ESCAPE and self._helping:
            self._helping = False
        elif symbol == keys.ESCAPE:
            self.on_close()
        else:
            self._pointer.press(_key_name(symbol))
            self._send()

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        # Only now: pyglet makes a new window, which would miss the release and so the next press.
        if symbol == self._fullscreen_key:
            self._fullscreen_key = None
            self.set_fullscreen(not self.fullscreen)
        self._pointer.release(_key_name(symbol))
        self._send()

    def on_deactivate(self) -> None:
        self._pointer.release_all()

    def on_close(self) -> None:
        self.closing = True  # the loop still needs the window, for a screenshot


def _key_name(symbol: int) -> str:
    return keys.symbol_string(symbol).lower().lstrip("_")[:32]
