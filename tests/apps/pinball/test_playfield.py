import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.pinball.placing import count, place, run_until
from shieldwall._base.errors import UserError
from shieldwall_apps.pinball._commands import playfield
from shieldwall_apps.pinball._loader import STANDARD_TEXT, read_playfield
from shieldwall_apps.pinball._playfield.viewport import Viewport
from shieldwall_server.testing import Table


def table_with(path, text):
    path.write_text(text)
    table = Table("pinball", rules={"playfield": str(path)})
    table.step()
    return table


def test_the_golden_playfield_plays(tmp_path, golden):
    table = table_with(tmp_path / "own.toml", (golden / "playfield-v1.toml").read_text())
    kinds = ("flipper", "bumper", "slingshot", "target", "lane", "magnet", "ramp")
    assert [len(table.entities(kind)) for kind in kinds] == [2, 5, 2, 9, 4, 2, 2]
    run_until(table, lambda: table.app.status()["score"], 20)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "radius = 16",
            "radios = 16",
            "[[bumper]] number 4: unknown key radios; did you mean radius?",
        ),
        ("radius = 16", "radius = -1", "[[bumper]] number 4: radius = -1: it must be at least 5"),
        ("at = [226, 122]", "", "[[bumper]] number 2: at is missing"),
        ("at = [226, 122]", "at = [226]", "[[bumper]] number 2: at = [226]: write it as [x, y]"),
        ("at = [226, 122]", "at = [100, 450]", "[[bumper]] number 2: [100, 450] is outside"),
        ("at = [226, 122]", "at = [330, 226]", "[[ramp]] number 1: [[bumper]] number 2 leaves no"),
        ("at = [347, 122]", "at = [819, 300]", "the mirror image of [[bumper]] number 4"),
        ('"#ffa032"', '"orange"', '[[bumper]] number 2: colour = "orange": write a colour like'),
        ('"stand"', '"stnad"', '[[bank]] number 3: kind = "stnad": did you mean "stand"?'),
        ("[[gate]]", "[[gait]]", "unknown entry gait; did you mean gate?"),
        ("[[gate]]", "[gate]", "begin each gate with [[gate]]"),
        ("[52, 250, 44]", "[852, 250]", "[outline] crosses itself near"),
        ("size = [885, 498]", "size = [885, 400]", "[outline] leaves `size` near"),
        ("at = [819, 412]", "at = [829, 412]", "[plunger]: [outline] leaves no room"),
        ("[805, 250], [805, 172]", "[805, 250], [805, 250]", "[[wall]] number 1: its points"),
        ("catches = true", "", '[[bank]] number 2: award = "magnet" needs a [[magnet]]'),
        ("swing = -54", "swing = 0", "[[flipper]] number 1: swing = 0"),
        ("version = 1", "version = 2", "version = 2 is from a later release"),
        ("gravity = 600", "gravity = 600,5", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, right, wrong, message):
    assert right in STANDARD_TEXT
    with pytest.raises(UserError, match=re.escape(message)) as failure:
        table_with(tmp_path / "own.toml", STANDARD_TEXT.replace(right, wrong))
    assert "own.toml" in str(failure.value) and "\n" not in str(failure.value)


@pytest.mark.parametrize("pull", [0, 1])
def test_a_portrait_table_is_filled_and_each_launch_reaches_the_field(pull):
    table = Table("pinball", size=(498, 885))
    (ball,) = table.entities("ball")
    assert all(flipper.position.y > 800 for flipper in table.entities("flipper"))
    table.app.play.launch(pull)
    run_until(table, lambda: ball.position.x < 400 and ball.position.y < 200, 2)


@pytest.mark.parametrize("size", [(885, 498), (560, 350), (610, 457), (498, 885), (350, 560)])
def test_the_menu_buttons_keep_off_the_field_and_the_plunger_s_lane(size):
    table = Table("pinball", size=size)
    viewport = Viewport(table.app.playfield, table.world.size)
    corners = [viewport.to_table(complex(x, y)) for x, y, *_ in table.app.playfield.outline.points]
    left, right = table.entities("menu")
    assert all(left.position.x + 18 < x < right.position.x - 18 for x, _ in corners)


def test_a_later_run_adds_its_scenery_over_the_first_ticks():
    first, later = Table("pinball"), Table("launcher")
    later.command("app", "pinball")
    assert not later.entities("ramp")
    later.step(10)
    assert len(later.world.entities) == len(first.world.entities)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"apps\.pinball.*gone\.toml does not exist"):
        Table("pinball", rules={"playfield": str(tmp_path / "gone.toml")}).step()


_BODY = STANDARD_TEXT[STANDARD_TEXT.index("version") :]
_VALUES = [
    match.span() for match in re.finditer(r'-?\d[\d.]*(?=[,\]\s])|"[^"]*"|\[[-\d., ]+\]', _BODY)
]


@given(
    st.sampled_from(_VALUES),
    st.sampled_from(["0", "-1", "4000", "nan", "[]", '""', "true", "[0, 0]"]),
)
def test_any_slip_either_plays_or_is_refused(tmp_path_factory, span, value):
    text = _BODY[: span[0]] + value + _BODY[span[1] :]
    try:
        table = table_with(tmp_path_factory.mktemp("slip") / "own.toml", text)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        table.app.play.launch(1)
        table.step(20)
        assert table.entities("ball")


def test_a_ball_in_a_pocket_is_nudged_and_then_served_again(tmp_path):
    pocket = "[[wall]]\npoints = [[420, 250], [420, 290], [465, 290], [465, 250], [420, 250]]"
    table = table_with(tmp_path / "own.toml", STANDARD_TEXT + pocket)
    table.tap(176, 424)
    ball = place(table, 442 + 270j)
    run_until(table, lambda: ball not in table.app.machine.balls, 20)
    run_until(table, lambda: count(table, "launch") == 2)
    assert count(table, "nudge") == 4 and table.app.status()["balls_left"] == 3


def test_the_command_copies_and_checks_and_overwrites_nothing(tmp_path, capsys):
    own = tmp_path / "own.toml"
    playfield(["copy", str(own)], standalone_mode=False)
    config = tomllib.loads(capsys.readouterr().out)
    assert config["apps"]["pinball"]["playfield"] == str(own.resolve())
    playfield(["check", str(own)], standalone_mode=False)
    assert f"{len(read_playfield().pieces)} pieces and no mistakes" in capsys.readouterr().out
    own.write_text("version = 1")
    for action, message in (("copy", "exists already"), ("check", "name is missing")):
        with pytest.raises(UserError, match=message):
            playfield([action, str(own)], standalone_mode=False)
    assert own.read_text() == "version = 1"
