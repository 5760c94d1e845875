"""The sensor on a thread, joined to a window of the display's with no socket between them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import monotonic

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
    """Until `sense` returns or the window is closed. `sense` must return once `stop` is set."""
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
