"""The arcade window of a table or a spectator."""

import math
import sys

import arcade
from pyglet import clock
from pyglet.window import key as keys

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.translation import BUILT_IN, Translator, catalogues_in
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.looks import Look
from shieldwall._protocol.snapshot import Snapshot, for_spectators
from shieldwall_display._audio.speaker import Speaker
from shieldwall_display._client.interpolation import LiveTimeline, Timeline
from shieldwall_display._client.look_fallback import LookFallback
from shieldwall_display._client.prediction import Predictor
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._client.tick_shifter import TickShifter
from shieldwall_display._hud import debug, overlays
from shieldwall_display._hud.web_code import WebCode
from shieldwall_display._input.mouse import Mouse
from shieldwall_display._input.touch_window import TouchWindow
from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
from shieldwall_display._render.meshes import join, look_mesh
from shieldwall_display._render.static_cache import renders_in_software
from shieldwall_display._render.table_renderer import TableRenderer
from shieldwall_display._view import DEFAULT_LAYOUT, View
from shieldwall_display._windows.keepalive import Keepalive
from shieldwall_display._windows.monitor_window import MonitorWindow
from shieldwall_display._windows.pictures import save_picture
from shieldwall_display._windows.swap import wait_for_swap

_PLAYER_DELAY, _SPECTATOR_DELAY = 1.0, 4.0  # ticks, for a display that interpolates
# Seconds for which these may block before the display counts as hung. With its monitor off, a
# driver swaps about once a second. Windows and macOS hold events while a window is dragged.
_SWAP_TIMEOUT = 10.0
_EVENTS_TIMEOUT = 0.0 if sys.platform == "linux" else 120.0
_HINT_SECONDS = 4.0
_POINTER_SECONDS = 2.0  # in fullscreen, the pointer is hidden this long after it last moved
_LOOKS_TIMEOUT = 0.3  # seconds that the last run stays on screen while the new run's looks load


class TableWindow(TouchWindow, MonitorWindow):
    """Draws a table's snapshots, plays their sounds, and sends the player's input back."""

    def __init__(
        self,
        config: Config,
        address: Address,
        spectator: bool,
        fullscreen: bool,
        size: tuple[int, int],
        with_hands: bool,
        keepalive: Keepalive,
    ) -> None:
        title = f"Shieldwall: watching {address.host}" if spectator else "Shieldwall"
        # The monitor, rotation and margins are those of the table's own screen.
        layout = DEFAULT_LAYOUT if spectator else config.display
        super().__init__(size, title, layout, vsync=True, touchable=not spectator)
        self._keepalive = keepalive
        self._spectator, self._with_hands = spectator, with_hands and not spectator
        self.client = TableClient(address, plays=not spectator)
        # Without a GPU there is no vsync, and the renderer shares the server's cores. So there a
        # spectator too draws each snapshot as it arrives, which ends before the next tick.
        self.may_sync = not renders_in_software(self.ctx)
        self.is_live = address.is_local and not (spectator and self.may_sync)
        is_table = self.is_live and self._with_hands
        self._timeline = (
            LiveTimeline(Predictor() if is_table else None)
            if self.is_live
            else Timeline(_SPECTATOR_DELAY if spectator else _PLAYER_DELAY)
        )
        self._shifter = TickShifter(address) if is_table and self.may_sync else None
        self._look_fallback = LookFallback()
        catalogues = catalogues_in([BUILT_IN], config.theme.language)
        self._words = Translator(catalogues + config.theme.own_catalogues)
        shows_code = config.web.show_code and not config.network.watching_needs_key
        self._web_code = WebCode(address) if shows_code else None
        self._mouse = Mouse()
        self._mouse.table = config.size
        self._renderer = MeshRenderer(self.ctx, self.client.assets.get)
        self._table_renderer = TableRenderer(self._renderer, upright=spectator)
        self._speaker = Speaker(config.display.volume, self.client.assets.get)
        self._meter = debug.RateMeter()
        self._debug_batch, self._overlay_batch = Batch(self.ctx), Batch(self.ctx)
        self._shown: tuple[Snapshot, dict[int, Look], float] | None = None  # and when it was shown
        self._shows_help = self._shows_debug = False
        self._wants_picture = False
        self._notice = "", "", -math.inf  # its headline, its detail, and when it was given
        self._pointer_moved = -math.inf
        self._has_seen_help = self._pointer_hidden = False
        self._fullscreen_key: int | None = None  # while it is held
        self._input_sent = monotonic()
        # The main loop updates and draws. arcade's own schedule would do both a second time.
        clock.unschedule(self._dispatch_frame)
        self.set_minimum_size(160, 90)
        if fullscreen:
            self.fill_monitor(True)

    @property
    def _table_view(self) -> View:
        headroom = overlays.SCORE_HEIGHT * View.of_window(self.size).zoom if self._spectator else 0
        return self.view_of(self._mouse.table, headroom)

    def close(self) -> None:
        self._speaker.close()
        self.client.close()
        if self._shifter:
            self._shifter.close()
        super().close()

    def send_input(self) -> None:
        clock.tick()
        with self._keepalive.allowing(_EVENTS_TIMEOUT):
            self.dispatch_events()
        now = monotonic()
        self._mouse.advance(now - self._input_sent)
        self._input_sent = now
        self._send_mouse()
        self._send_touches()
        hidden = self.fullscreen and now - self._pointer_moved > _POINTER_SECONDS
        if hidden != self._pointer_hidden:
            self._pointer_hidden = hidden
            self.set_mouse_visible(not hidden)

    def receive(self, seconds: float) -> bool:
        self.client.wait(seconds)
        now, wall_time = monotonic(), wall_clock()
        if snapshot := self.client.poll(now, wall_time):
            snapshot = for_spectators(snapshot) if self._spectator else snapshot
            self._timeline.add(snapshot, now, wall_time)
            self._mouse.table = snapshot.size
        return snapshot is not None

    def present(self) -> None:
        with self._keepalive.allowing(_SWAP_TIMEOUT):
            self.flip()
            wait_for_swap(self)

    def shift_ticks(self, seconds: float, early: bool) -> None:
        if self._shifter:
            self._shifter.shift(seconds, early)

    def on_draw(self) -> None:
        """Draw outside the frame loop. On Windows, pyglet calls it while the window is dragged."""
        self.receive(0)
        self.render(monotonic())

    def render(self, shown_at: float) -> None:
        now = monotonic()
        if interpolated := self._timeline.at(shown_at):
            snapshot, events = interpolated
            snapshot = self._look_fallback.apply(snapshot, self.client.looks)
            last = self._shown
            new_run = last and last[0].run != snapshot.run and now - last[2] < _LOOKS_TIMEOUT
            if last is None or self.client.has_every_look or not new_run:
                last = self._shown = snapshot, self.client.looks, now
            view = self._table_view
            self._table_renderer.draw(view, last[0], last[1], events, shown_at)
            if self._shows_debug:
                self._renderer.begin(view)
                self._renderer.draw(self._debug_batch.load(debug.marks(snapshot)))
            sounds = snapshot.sounds if self.client.is_up(now) else ()
            self._speaker.update(snapshot.run, sounds, events, now)
        else:
            self.clear()
        if self._wants_picture:
            self._save_picture(now)
        self._draw_overlays(now)
        self.ctx.finish()

    def _save_picture(self, now: float) -> None:
        self._wants_picture, translate = False, self._words.translate
        try:
            self._notice = translate("Picture saved"), str(save_picture(arcade.get_image())), now
        except OSError as error:
            self._notice = translate("The picture was not saved"), str(error), now

    def _draw_overlays(self, now: float) -> None:
        view = View.of_window(self.size, self._layout, self.get_pixel_ratio())
        newest, looks, translate = self._timeline.newest, [], self._words.translate
        if newest and self._spectator:
            looks.append(overlays.score(view.table, newest.score, newest.records))
        if newest and self._web_code:
            looks += self._web_code.looks(view.table, newest, now)
        if newest:
            self._meter.count_frame(now, newest, self.client)
        if reason := self.client.watch_rejection:
            looks.append(overlays.link_down(view.table, translate("Connection rejected"), reason))
        elif not self.client.is_up(now):
            down, waiting = translate("Link down: reconnecting"), translate("Waiting for the table")
            detail = self.client.receiver.rejections.last or str(self.client.address)
            looks.append(overlays.link_down(view.table, down if newest else waiting, detail))
        elif now - self._notice[2] < _HINT_SECONDS:
            looks.append(overlays.notice(view.table, *self._notice[:2]))
        elif self.client.play_rejection:
            headline = translate("Only watching")
            looks.append(overlays.notice(view.table, headline, self.client.play_rejection))
        if self._shows_debug:
            looks.append(overlays.debug_panel(view.table, self._meter.lines))
        if self._shows_help:
            plays = self._with_hands and not self.client.play_rejection
            app = self.client.controls if plays else ()
            mouse = overlays.mouse_controls(newest.ignores) if plays and newest else ()
            looks.append(overlays.help_page(view.table, app, mouse, self._words))
        elif now - self._pointer_moved < _HINT_SECONDS and not self._has_seen_help:
            looks.append(overlays.hint(view.table, translate("H  help")))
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
            self.client.send(self._mouse.frame(pause=self._shows_help))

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
        elif symbol == keys.F12:
            self._wants_picture = True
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
            self.fill_monitor(not self.fullscreen)
        self._mouse.release(_key_name(symbol))
        self._send_mouse()

    def on_deactivate(self) -> None:
        self._mouse.release_all()


def _key_name(symbol: int) -> str:
    return keys.symbol_string(symbol).lower().lstrip("_")[:32]
