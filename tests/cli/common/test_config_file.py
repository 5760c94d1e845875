"""The commented config, and changes to the user's own."""

import re
import tomllib
from pathlib import Path

import pytest

from shieldwall._config.schema import Config, check_config
from shieldwall._config.settings import inner_table
from shieldwall_cli._commands.setup.config import config
from shieldwall_cli._common.config_file import commented_config, with_changes
from shieldwall_server._sim.catalogue import installed_apps, rules_for
from support.paths import GOLDEN


def test_every_setting_is_there_described_and_valid_once_uncommented():
    values = tomllib.loads(re.sub(r"(?m)^# (\w+ = )", r"\1", commented_config()))
    checked = check_config(values, Path("config.toml"))
    assert all(rules_for(name, app, checked) for name, app in installed_apps().items())
    tables = [(values[n], t) for n, f in Config.model_fields.items() if (t := inner_table(f))]
    tables += [(values["apps"].get(name, {}), app.Rules) for name, app in installed_apps().items()]
    for written, model in tables:
        assert list(written) == list(model.model_fields)
        assert all(field.description for field in model.model_fields.values()), model


def test_an_old_file_can_be_printed_with_todays_comments(capsys):
    golden = GOLDEN / "config-1.toml"
    config(golden)
    text = capsys.readouterr().out
    printed, written = (check_config(tomllib.loads(t), golden) for t in (text, golden.read_text()))
    assert printed.apps["defense"] == written.apps["defense"]
    assert printed.model_dump(exclude={"apps"}) == written.model_dump(exclude={"apps"})
    assert "## How loud sounds are; 0 for none.\nvolume = 0.25\n" in text


def test_a_change_takes_the_line_of_its_default():
    before = commented_config()
    after = with_changes(before, {"camera": {"width": 320}, "table": {"height_mm": 500.5}})
    assert after == before.replace("# width = 640", "width = 320").replace(
        "# height_mm = 498.0", "height_mm = 500.5"
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[table] # mine\nwidth_mm = 700 # measured\n[display]\n# width_mm = 1",
        "table.height_mm = 400 # mine\n",
        "table = { height_mm = 400 } # mine",
        "[table]\n\n[network]\n# width_mm = 1\n",
    ],
)
def test_a_change_keeps_the_comments_and_other_values_however_they_are_written(text):
    changed = with_changes(text, {"table": {"width_mm": 900}, "sensor": {"source": "C:\\a.avi"}})
    wanted = tomllib.loads(text) | {"sensor": {"source": "C:\\a.avi"}}
    wanted.setdefault("table", {})["width_mm"] = 900
    assert tomllib.loads(changed) == wanted
    assert re.findall("#.*", changed) == re.findall("#.*", text)
