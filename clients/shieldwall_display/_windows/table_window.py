"""The arcade window of a table or a spectator."""

import math

import arcade
from pyglet import clock
from pyglet.window import key as keys

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.looks import Look
from shieldwall._protocol.snapshot import Snapshot
from shieldwall_display._audio.speaker import Speaker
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
from shieldwall_display._view import DEFAULT_LAYOUT, View

_TABLE_DELAY, _SPECTATOR_DELAY = 1.0, 4.0  # ticks; a network has more jitter than loopback
_HINT_SECONDS = 4.0
_POINTER_SECONDS = 2.0  # in fullscreen, the pointer is hidden this long after it last moved
_LOOKS_TIMEOUT = 0.3  # seconds that the last run stays on screen while the new run's looks load


class TableWindow(TouchWindow):
    """Draws a table's snapshots, plays their sounds, and sends the player's input back."""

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
        self._layout = DEFAULT_LAYOUT if spectator else config.display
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
        self.client = TableClient(address, plays=not spectator)
        # Without a GPU there is no vsync, and the renderer shares the server's cores. Drawing each
        # snapshot as it arrives needs no delay, and ends before the server's next tick.
        self.follows_ticks = address.is_local and renders_in_software(self.ctx)
        delay = 0.0 if self.follows_ticks else _SPECTATOR_DELAY if spectator else _TABLE_DELAY
        self._timeline = Timeline(delay)
        self._mouse = Mouse()
        self._mouse.table = config.size
        self._renderer = MeshRenderer(self.ctx, self.client.assets.get)
        self._table_renderer = TableRenderer(self._renderer, upright=spectator)
        self.speaker = Speaker(config.display.volume, self.client.assets.get)
        self._meter = debug.RateMeter()
        self._debug_batch, self._overlay_batch = Batch(self.ctx), Batch(self.ctx)
        self._shown: tuple[Snapshot, dict[int, Look], float] | None = None  # and when it was shown
        self._shows_help = self._shows_debug = False
        self._pointer_moved = -math.inf
        self._has_seen_help = self._pointer_hidden = False
        self._fullscreen_key: int | None = None  # while it is held
        self.closing = False
        # The main loop updates and draws. arcade's own schedule would do both a second time.
        clock.unschedule(self._dispatch_frame)
        self.set_minimum_size(160, 90)
        if fullscreen:
            self.set_fullscreen(True)

    @property
    def _table_view(self) -> View:
        headroom = overlays.SCORE_HEIGHT * View.of_window(self.size).zoom if self._spectator else 0
        return View.fit(self.size, self._mouse.table, headroom, self._layout)

    def on_update(self, delta_time: float) -> None:
        self._mouse.advance(delta_time)
        self._send_mouse()
        self._send_touches()
        now = monotonic()
        hidden = self.fullscreen and now - self._pointer_moved > _POINTER_SECONDS
        if hidden != self._pointer_hidden:
            self._pointer_hidden = hidden
            self.set_mouse_visible(not hidden)
        if snapshot := self.client.poll(now, wall_clock()):
            self._timeline.add(snapshot, now)
            self._mouse.table = snapshot.size

    def on_draw(self) -> None:
        now = monotonic()
        if interpolated := self._timeline.at(now):
            snapshot, events = interpolated
            last = self._shown
            new_run = last and last[0].run != snapshot.run and now - last[2] < _LOOKS_TIMEOUT
            if last is None or self.client.has_every_look or not new_run:
                last = self._shown = snapshot, self.client.looks, now
            view = self._table_view
            self._table_renderer.draw(view, last[0], last[1], events, now)
            if self._shows_debug:
                self._renderer.begin(view)
                self._renderer.draw(self._debug_batch.load(debug.marks(snapshot)))
            sounds = snapshot.sounds if self.client.is_up(now) else ()
            self.speaker.update(snapshot.run, sounds, events, now)
        else:
            self.clear()
        self._draw_overlays(now)

    def _draw_overlays(self, now: float) -> None:
        view, newest, looks = View.of_window(self.size, self._layout), self._timeline.newest, []
        if newest and self._spectator:
            looks.append(overlays.score(view.table, newest.score))
        if newest:
            self._meter.count_frame(now, newest, self.client)
        if reason := self.client.watch_rejection:
            looks.append(overlays.link_down(view.table, "Connection rejected", reason))
        elif not self.client.is_up(now):
            headline = "Link down: reconnecting" if newest else "Waiting for the table"
            detail = self.client.receiver.rejections.last or str(self.client.address)
            looks.append(overlays.link_down(view.table, headline, detail))
        elif self.client.play_rejection:
            looks.append(overlays.only_watching(view.table, self.client.play_rejection))
        if self._shows_debug:
            looks.append(overlays.debug_panel(view.table, self._meter.lines))
        if self._shows_help:
            controls = () if self._spectator else self.client.controls
            looks.append(overlays.help_page(view.table, controls, self._with_hands))
        elif now - self._pointer_moved < _HINT_SECONDS and not self._has_seen_help:
            looks.append(overlays.hint(view.table))
        if self._overlay_batch.key != (key := (*looks, self._renderer.glyphs)):
            self._overlay_batch.key = key
            meshes = [look_mesh(look, self._renderer.glyphs) for look in looks]
            self._overlay_batch.load(join(meshes))
        if looks:
            self._renderer.begin(view)
            self._renderer.draw(self._overlay_batch)

    def _send_mouse(self) -> None:
        """Send the mouse's frame. Each press and release calls it, so no short click is lost."""
        if not self._spectator:
            self.client.send(self._mouse.frame())

    def _send_touches(self) -> None:
        if events := self._touch_events():
            self._pointer_moved = -math.inf
            self._shows_help &= all(event.phase != "down" for event in events)
        for frame in self._touchscreen.frames(events, self._table_view):
            self.client.send(frame)

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        if dx or dy:  # a window that opens under the pointer also gets this event
            self._pointer_moved = monotonic()
        self._mouse.move(self._table_view.to_table(x, y))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y, dx, dy)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._shows_help = False
        self._set_button(x, y, button, True)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._set_button(x, y, button, False)

    def _set_button(self, x: int, y: int, button: int, down: bool) -> None:
        self._mouse.move(self._table_view.to_table(x, y))
        if not down:
            self._send_mouse()  # apps aim by the position at the release
        if button == arcade.MOUSE_BUTTON_LEFT:
            self._mouse.set_finger(down)
        elif button == arcade.MOUSE_BUTTON_RIGHT:
            self._mouse.set_hand(down)
        self._send_mouse()

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self._mouse.scroll(scroll_y)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol in (keys.H, keys.F1, keys.QUESTION):
            self._shows_help, self._has_seen_help = not self._shows_help, True
        elif symbol == keys.D:
            self._shows_debug = not self._shows_debug
        elif symbol in (keys.F, keys.F11):
            self._fullscreen_key = symbol
        elif symbol == keys.ESCAPE and self._shows_help:
            self._shows_help = False
        elif symbol == keys.ESCAPE:
            self.on_close()
        else:
            self._mouse.press(_key_name(symbol))
            self._send_mouse()

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        # Switch on release: pyglet makes a new window, which would miss it and then the next press.
        if symbol == self._fullscreen_key:
            self._fullscreen_key = None
            self.set_fullscreen(not self.fullscreen)
        self._mouse.release(_key_name(symbol))
        self._send_mouse()

    def on_deactivate(self) -> None:
        self._mouse.release_all()

    def on_close(self) -> None:
        self.closing = True  # the loop still needs the window, for a screenshot


def _key_name(symbol: int) -> str:
    return keys.symbol_string(symbol).lower().lstrip("_")[:32]
