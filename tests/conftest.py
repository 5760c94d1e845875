import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from shieldwall._config.schema import NetworkConfig
from shieldwall._net.keys import new_key, write_key
from support.paths import BESIDE_CHECKOUT
from support.processes import Processes
from support.screen import Screen

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's config, saved data or screen."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    monkeypatch.delenv("DISPLAY", raising=False)
    return home


@pytest.fixture(scope="session")
def real_data():
    """Third-party recordings, which are kept beside the checkout and never in it."""
    default = BESIDE_CHECKOUT / "data"
    folder = Path(os.environ.get("SHIELDWALL_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no real recordings at {folder}; set SHIELDWALL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def compiled_loops():
    """Fills numba's cache, which lies beside the source, so that no server has to compile."""
    from shieldwall_server._compiled import compile_pending
    from shieldwall_server.api import installed_apps

    installed_apps()
    compile_pending()


@pytest.fixture
def processes(tmp_path, compiled_loops):
    """Runs `shieldwall` commands on ports of this test's own, and ends them afterwards."""
    with Processes(tmp_path) as running:
        yield running


@pytest.fixture
def port(processes):
    return processes.port


@pytest.fixture
def key(private_home):
    """The key of any table that the test starts."""
    write_key(NetworkConfig().key_path, made := new_key())
    return made


@pytest.fixture
def screen(monkeypatch, private_home):
    """An X server of this test's own, named in DISPLAY."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool, which scripts/test installs on Debian")
    reader, writer = os.pipe()
    size = "x".join(map(str, Screen.size))
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as number:
                display = ":" + number.readline().strip()
            monkeypatch.setenv("DISPLAY", display)
            yield Screen(display)
        finally:
            server.terminate()
