"""What the config changes without a fork: language, colours and the launcher."""

import re
import shutil
from dataclasses import replace

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall._media.fonts import bundled_fonts
from shieldwall._protocol.looks import EM
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.inputs import Command
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.recorder import Recorder
from shieldwall_server._replay.rotating_recording import RotatingRecording
from shieldwall_server._sim import catalogue
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import Image, Look, Text
from shieldwall_server.testing import Table
from support.drawn import drawn, texts
from support.paths import DOCS

MANUAL = (DOCS / "themes.md").read_text()
MENU = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0]
(GOALS_PO,) = re.findall(r"```po\n(.*?)```", MANUAL, re.DOTALL)
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10"><circle r="9"/></svg>'
GOALS = """from shieldwall_server.api import App
class Goals(App):
    def status(self): return {"words": self.world.translate("{count} goals", count=3)}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def start_with(folder, config, app=None):
    return first_start(load_config(write(folder / "config.toml", config)), app and str(app), 0)


def record(start, path, commands=()):
    simulation = Simulation(start)
    recorder = Recorder(simulation, RotatingRecording(path))
    for command in commands:
        recorder.add(simulation.advance([command]))
        for _ in range(60):
            recorder.add(simulation.advance([]))
    recorder.close()


def replayed(path):
    playback = Playback(InputFile(path), Config(), verify=True)
    assert not any(outcome.failures for outcome in playback)
    assert playback.hashes_compared
    return playback.simulation


@pytest.mark.parametrize(("language", "word"), [("en", "Base defence"), ("JA-jp", "基地防衛")])
def test_the_launcher_and_the_help_speak_the_language(language, word):
    table = Table("launcher", theme={"language": language})
    assert word in [text for text, *_ in texts(table)]
    table.command("app", "defense")
    assert ("Hold a cannon" in dict(table._simulation.run.controls())) == (language == "en")


@pytest.mark.parametrize("app", ["launcher", "defense", "sandbox", "stack", "pinball", "sketch"])
def test_each_app_shows_the_colours_and_the_logo_of_the_theme(app, tmp_path):
    logo = str(write(tmp_path / "logo.svg", LOGO))
    plain, themed = (
        [part for row in drawn(table).values() if row.layer < 100 for part in row.look.parts]
        for table in (Table(app), Table(app, theme={"background": "maroon", "logo": logo}))
    )
    assert [part.path for part in themed if isinstance(part, Image)] == [logo]
    assert [p.colour for p in themed if not isinstance(p, Image)] != [p.colour for p in plain]


def test_an_app_without_a_background_gets_the_themes(tmp_path):
    app = str(write(tmp_path / "goals.py", GOALS))
    lowest = min(drawn(Table(app, theme={"background": "white"})).values(), key=lambda r: r.layer)
    assert (lowest.layer, lowest.look.parts[0].colour) == (-128, (255, 255, 255))


def test_the_themes_font_sets_and_measures_text_and_its_accent_colours_hands():
    widths = []
    for theme in (
        {},
        {"font": str(bundled_fonts() / "Liberation_Mono_Regular.ttf"), "accent": "red"},
    ):
        table, look = Table("launcher", theme=theme), Look(Text("iiii", 10))
        table.world.outside.measure(look.parts[0], lambda answer: widths.append(answer.value[0]))
        table.put_hand(400, 250), table.step(2)
        (line,) = table._snapshots.assets.resolve(look).parts
        assert -line.glyphs[0][1] / EM * 20 == pytest.approx(widths[-1], abs=0.1)
    assert widths[1] == pytest.approx(24, abs=0.1) != widths[0]
    assert table.world.shields[0].colour == (255, 0, 0)


@pytest.mark.parametrize("name", ["de.po", "de/LC_MESSAGES/goals.po"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_app_has_its_own_catalogue(tmp_path, name, encoding):
    app = str(write(tmp_path / "goals.py", GOALS))
    write(tmp_path / "locale" / name, "").write_text(GOALS_PO.replace("Tore", "Törchen"), encoding)
    assert Table(app, theme={"language": "de_AT"}).app.status() == {"words": "3 Törchen"}
    assert Table(app, theme={"language": "fr"}).app.status() == {"words": "3 goals"}


def test_the_operators_catalogue_adds_a_language(tmp_path):
    write(tmp_path / "it.po", 'msgid "RED"\nmsgstr "ROSSO"\n\n#, fuzzy\nmsgid "BLUE"\nmsgstr "?"\n')
    start = start_with(tmp_path, '[theme]\nlanguage = "it"\ncatalogue = "it.po"')
    assert "".join(text for text, _ in Simulation(start).run.world.score) == "ROSSO 3  :  3 BLUE"


@pytest.mark.parametrize(
    ("config", "catalogue", "error"),
    [
        ('[theme]\nlanguage = "jp"', "", "no catalogue; choose from en, de, es, fr, ja"),
        ('[theme]\nlanguage = "../x"', "", 'write it like "de"'),
        ('[theme]\naccent = "ff8800"', "", 'theme.accent.*write it like "#ff8800"'),
        ('[theme]\ncatalogue = "absent.po"', "", "absent.po does not exist"),
        ('[theme]\ncatalogue = "my.po"', "Hello = Ciao", "my.po is not a gettext catalogue"),
        ('[theme]\ncatalogue = "my.po"', GOALS_PO.replace("t} T", "er} T"), "line 1.*{count}"),
        ('[theme]\nlogo = "absent.png"', "", "no file .*absent.png"),
        ('[theme]\nfont = "my.po"', "?", "my.po cannot be used as a font"),
        ('[server]\nlauncher = "absent.py"', "", "absent.py does not exist"),
    ],
)
def test_a_mistake_is_named_at_the_start(tmp_path, config, catalogue, error):
    write(tmp_path / "my.po", catalogue)
    with pytest.raises(UserError, match=error):
        start_with(tmp_path, config)


def test_the_config_chooses_the_launcher_and_the_built_in_one_follows_if_it_fails(tmp_path):
    menu = write(tmp_path / "menu.py", MENU)
    simulation = Simulation(start_with(tmp_path, '[server]\nlauncher = "menu.py"'))
    simulation.advance([Command("app", "launcher")])
    world = simulation.run.world
    assert (simulation.start.app, world.came_from) == (str(menu), "defense:default")
    (build, _), menus = ([e for e in world.entities if e.kind == k] for k in ("button", "menu"))
    build.action()
    assert (simulation.advance([]).started.scene, menus) == ("tower", [])
    write(menu, MENU + "    def on_tick(self): 1 / 0\n")
    simulation.advance([Command("app", "launcher")])
    assert simulation.advance([]).failures
    assert (simulation.run.app.status(), simulation.start.previous) == (
        {"phase": "apps"},
        "stack:tower",
    )


@pytest.mark.parametrize("package", ["aaa", "zzz"])
def test_the_alphabet_does_not_decide_between_two_launchers(
    tmp_path, monkeypatch, request, package
):
    write(tmp_path / f"{package}.py", MENU)
    info = tmp_path / f"{package}-1.dist-info"
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    write(info / "entry_points.txt", f"[shieldwall.apps]\nlauncher = {package}:Menu\n")
    monkeypatch.syspath_prepend(tmp_path)
    catalogue._installed.cache_clear()
    request.addfinalizer(catalogue._installed.cache_clear)
    for config, name in ("", "Menu"), ('[server]\nlauncher = "launcher@shieldwall"', "Launcher"):
        assert type(Simulation(start_with(tmp_path, config, "launcher")).run.app).__name__ == name


def test_a_recording_replays_in_its_own_language_after_its_folder_has_moved(tmp_path):
    old = tmp_path / "old"
    app = write(old / "apps/goals.py", GOALS)
    write(old / "apps/locale/de.po", GOALS_PO)
    write(old / "menu.py", MENU)
    start = start_with(old, '[theme]\nlanguage = "de"\n[server]\nlauncher = "menu.py"', app)
    (old / "recordings").mkdir()
    switches = [Command("app", choice) for choice in ("launcher", f"{app}:default")]
    record(start, old / "recordings/day.mcap", switches)
    new = old.rename(tmp_path / "new")
    simulation = replayed(new / "recordings/day.mcap")
    assert simulation.start.app == str(new / "apps/goals.py")
    assert simulation.run.app.status() == {"words": "3 Tore"}


def test_a_copied_recording_takes_the_copy_of_its_app_if_the_original_was_edited(tmp_path):
    app = write(tmp_path / "old/goals.py", GOALS)
    start = replace(start_with(tmp_path, "", app), seed=3)
    record(start, tmp_path / "old/day.mcap", [Command("anything")])
    shutil.copytree(tmp_path / "old", tmp_path / "copy")
    write(app, GOALS.replace("3", "4"))
    assert replayed(tmp_path / "copy/day.mcap").start.app == str(tmp_path / "copy/goals.py")
