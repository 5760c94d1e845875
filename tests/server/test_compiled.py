import importlib
import logging
import subprocess
import sys

import numba
import pytest

from shieldwall_server._compiled import compile_pending

LOOP = """
from shieldwall_server.api import compiled
from my_helper import factor

@compiled("(float64,)")
def scaled(x):
    return x * factor()
"""
HELPER = """
from shieldwall_server.api import compiled

@compiled()
def factor():
    return {}
"""


@pytest.fixture
def start(tmp_path, monkeypatch, caplog):
    """Loads a loop as a new process would. Returns it, and whether it had to be compiled."""
    compile_pending()
    caplog.set_level(logging.INFO, "shieldwall")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "my_loop.py").write_text(LOOP)

    def start(factor=2):
        (tmp_path / "my_helper.py").write_text(HELPER.format(factor))
        importlib.invalidate_caches()
        caplog.clear()
        module = importlib.import_module("my_loop")
        compile_pending()
        del sys.modules["my_loop"], sys.modules["my_helper"]
        return module.scaled, "compiling" in caplog.text

    return start


def test_only_the_first_start_compiles_and_it_says_so(start):
    assert [start()[1], start()[1]] == [True, False]


def test_a_call_with_other_types_raises_instead_of_compiling_in_a_tick(start):
    scaled, _ = start()
    assert scaled(3) == 6
    with pytest.raises(TypeError):
        scaled(3j)


def test_a_change_in_another_file_is_not_hidden_by_the_cache(start):
    assert [start(2)[0](1), start(5)[0](1)] == [2, 5]


def test_a_damaged_cache_is_written_again(start, tmp_path):
    start()
    for path in tmp_path.glob("__pycache__/*.nb?"):
        path.write_bytes(b"")
    assert start()[0](1) == 2
    assert not start()[1]


def test_a_cache_that_cannot_be_written_only_costs_time(start, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    assert start()[1]
    scaled, compiled_again = start()
    assert compiled_again and scaled(1) == 2


def test_importing_the_server_and_its_apps_runs_no_loop_and_needs_no_scipy():
    script = """
import sys
import shieldwall_server._main
from shieldwall_server import _compiled, api
api.installed_apps()
print([loop for loop, _ in _compiled._pending if loop.signatures])
print([name for name in ("scipy.linalg", "scipy.ndimage") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n[]\n"
