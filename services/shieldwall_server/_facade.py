"""All that the command line may use of the server. It loads pymunk, so import it only to use it."""

from shieldwall_server._input.source_table import SILENCE_TICKS
from shieldwall_server._main import main
from shieldwall_server._relay.relay import run_relay
from shieldwall_server._replay.clip import Clip
from shieldwall_server._replay.offline import simulate
from shieldwall_server._replay.viewer import open_viewer
from shieldwall_server._sim.catalogue import find_app, installed_apps
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server._viewer_loop import serving

__all__ = [
    "SILENCE_TICKS",
    "Clip",
    "Simulation",
    "find_app",
    "first_start",
    "installed_apps",
    "main",
    "open_viewer",
    "run_relay",
    "serving",
    "simulate",
]
