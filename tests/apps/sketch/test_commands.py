"""`shieldwall canvas`, and real servers that save, die, record and replay."""

import json
import math
from xml.etree import ElementTree

import pytest
from PIL import Image
from typer.testing import CliRunner

from apps.sketch.test_storage import GOLDEN_FILE
from shieldwall._base.errors import UserError
from shieldwall._base.store import data_folder, write_atomically
from shieldwall._net.sockets import FrameSender
from shieldwall._protocol.frame import Contact, Frame
from shieldwall_apps.sketch._commands import canvas
from shieldwall_apps.sketch._storage.file_format import Document, decode, encode
from support.processes import shieldwall, wait_for


@pytest.fixture
def current():
    golden = decode(GOLDEN_FILE.read_bytes())
    data = encode(Document(golden.size, golden.figures[:3]))
    write_atomically(path := data_folder("sketch") / "current.canvas", data)
    return path


@pytest.fixture
def run(processes):
    def run(*words):
        words = [*map(str, words), "--port", str(processes.port)]
        result = CliRunner().invoke(canvas, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def listed(run):
    return {row["name"]: row["drawings"] for row in json.loads(run("list", "--json"))}


def sketching(processes, *flags):
    server = processes.start("server", "--app", "sketch", *flags)
    processes.wait_for_status(lambda status: status["status"].get("drawings"))
    return server


def touch_once(processes):
    """Touch an empty place once."""
    with FrameSender(processes.address) as sender:
        assert sender.wait_for_server(60)
        for seq, contacts in enumerate([(Contact(1, 0.5, 0.8),), ()]):
            sender.send(Frame("finger", 1, seq, seq / 60, "person", contacts))
        processes.wait_for_status(lambda status: status["status"]["drawings"] == 4)


def stroke_file(folder):
    lines = [
        {"t": n / 60, "contacts": [{"id": 1, "x": 0.3 + n / 99, "y": 0.75 + math.sin(n / 4) / 30}]}
        for n in range(30)
    ]
    path = folder / "stroke.jsonl"
    path.write_text("\n".join(map(json.dumps, [*lines, {"t": 0.5}, {"t": 2.2}])))
    return path


@pytest.mark.parametrize("running", [False, True])
def test_canvases_are_saved_cleared_and_opened_by_name(processes, run, current, running):
    if running:
        sketching(processes)
    run("save", "first try")
    run("clear")
    wait_for(lambda: listed(run)["current"] == 0)
    names = listed(run)
    assert names["first try"] == 3
    assert [count for name, count in names.items() if name.startswith("archive-")] == [3]
    run("open", "first try")
    wait_for(lambda: listed(run)["current"] == 3)
    assert not running or processes.status()["status"]["drawings"] == 3


def test_exports_show_the_ink_where_it_is(run, current, tmp_path):
    run("export", tmp_path / "a.svg")
    run("export", tmp_path / "a.png", "--width", 885)
    paths = ElementTree.parse(tmp_path / "a.svg").findall(".//{*}path")
    assert len(paths) == 4 and paths[0].get("d") == "M200.00 200.00 L300.00 200.00"
    picture = Image.open(tmp_path / "a.png").convert("RGB")
    assert picture.size == (885, 498)
    assert picture.getpixel((440, 200)) == (255, 98, 110)
    assert picture.getpixel((400, 200)) == (15, 18, 32)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (("open", "frist"), "did you mean first"),
        (("open", "broken"), "broken.canvas is cut short"),
        (("save", "first"), "--overwrite"),
        (("save", "../first"), "cannot name a canvas"),
        (("save", "current"), "choose a name"),
        (("export", "a.gif"), ".svg or .png"),
        (("export", "nowhere/a.svg"), "does not exist"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, current, words, told):
    run("save", "first")
    current.with_stem("broken").write_bytes(b"\x86")
    with pytest.raises(UserError, match=told):
        run(*words)
    assert listed(run) == {"current": 3, "first": 3, "broken": None}


def test_work_survives_kill_9_and_its_recording_verifies_without_the_canvas(
    processes, current, tmp_path
):
    server = sketching(processes, "--record", tmp_path / "a.mcap")
    touch_once(processes)
    tick = processes.status()["tick"]
    processes.wait_for_status(lambda s: s["tick"] > tick + 130 and s["status"]["saved"])
    server.kill()
    server.wait()
    assert len(decode(current.read_bytes()).figures) == 4
    current.unlink()
    result = shieldwall("simulate", tmp_path / "a.mcap", "--verify")
    assert "verified" in result.stdout and '"drawings": 4' in result.stdout
    assert not current.exists()


def test_simulate_and_replay_never_alter_the_saved_canvas(processes, current, tmp_path):
    result = shieldwall("simulate", stroke_file(tmp_path), "--app", "sketch")
    assert '"drawings": 1' in result.stdout
    server = sketching(processes)
    touch_once(processes)
    replay = processes.start("replay", stroke_file(tmp_path))
    assert replay.wait(90) == 0
    processes.interrupt(server)
    assert len(decode(current.read_bytes()).figures) == 4


def test_a_name_may_be_in_any_script_and_an_accent_typed_either_way(run, current):
    for name in ("चित्र", "ภาพที่หนึ่ง", "cafe\u0301"):
        run("save", name)
    run("open", "caf\u00e9")
    assert {"चित्र", "ภาพที่หนึ่ง", "caf\u00e9"} < set(listed(run))
