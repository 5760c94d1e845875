"""A built-in app works when its folder is copied elsewhere under another name."""

import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

import shieldwall_apps
from shieldwall_server.testing import Table

FOLDERS = sorted(
    path.parent for path in Path(shieldwall_apps.__file__).parent.glob("*/__init__.py")
)


def play(app):
    table = Table(app)
    finger = table.press(440, 300)
    finger.move(520, 260, seconds=0.2)
    finger.lift()
    table.wait(0.3)
    return table.app.status(), [(e.kind, e.position) for e in table.world.entities]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_copy_of_an_app_plays_like_the_original(folder, tmp_path, monkeypatch):
    name, class_name = f"my_{folder.name}", folder.name.title()
    shutil.copytree(folder, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (tmp_path / name).rglob("*.py"):
        assert "shieldwall_apps" not in path.read_text("utf-8"), f"{path.name} needs the original"
    script = tmp_path / "mine.py"
    script.write_text(f"from {name} import {class_name}\nclass Mine({class_name}): pass\n")
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading the script adds its folder
    original = getattr(import_module(f"shieldwall_apps.{folder.name}"), class_name)
    assert play(str(script)) == play(original)
    assert Path(import_module(name).__file__).is_relative_to(tmp_path)
