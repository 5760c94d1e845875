"""Runs the sensor on a thread, with a window in the same process."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from shieldwall._base.clock import monotonic
from shieldwall._config.schema import DisplayConfig
from shieldwall_display._facade import Page, open_page_window

_PERIOD = 1 / 30  # seconds


def run_joined(
    title: str,
    layout: DisplayConfig,
    sense: Callable[[], None],
    page: Callable[[], Page],
    stop: Event,
) -> None:
    """Show `page()` until `sense` returns or the window closes. `stop` must end `sense`."""
    window = open_page_window(title, layout, (1180, 664))
    # A slow window must not hold the tracker up, and on macOS only the main thread may draw.
    with ThreadPoolExecutor(1) as pool:
        try:
            window.show(page())
            sensing = pool.submit(sense)
            while not (sensing.done() or window.closing):
                began = monotonic()
                window.show(page())
                if stop.wait(max(began + _PERIOD - monotonic(), 0.002)):
                    break
        finally:
            stop.set()
            window.close()
    sensing.result()
