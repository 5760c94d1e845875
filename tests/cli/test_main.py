"""The help, the arguments and the error messages of the command line."""

import pytest

from shieldwall_cli._commands.services import relay as relay_command
from shieldwall_cli._main import _with_default_addresses, cli
from shieldwall_server import _facade
from support.processes import assert_refused, shieldwall


@pytest.mark.parametrize("command", ["run", "canvas export"])
def test_the_help_shows_no_type_for_a_flag_and_no_long_range(command):
    shown = shieldwall(*command.split(), "--help").stdout
    assert "--overwrite" in shown
    assert "<bool>" not in shown
    assert str(2**62)[:8] not in shown


def test_config_refuses_an_apps_unknown_key_and_prints_no_escape_code(tmp_path):
    (path := tmp_path / "\u009b2J.toml").write_text('[apps.defense]\n"\\u001b[2J" = 1')
    result = shieldwall("config", "--config", path)
    assert_refused(result, "unknown key ?[2J")
    path.write_text("nonsense")
    assert_refused(shieldwall("config", "--config", path), "?2J.toml")


@pytest.mark.parametrize(
    ("words", "share"),
    [
        ("--share table.lan", "0.0.0.0"),
        ("table.lan --share", "0.0.0.0"),
        ("--share 127.0.0.2 table.lan", "127.0.0.2"),
    ],
)
def test_a_relay_finds_its_host_before_or_after_share(monkeypatch, words, share):
    calls = []
    monkeypatch.setattr(_facade, "run_relay", lambda *given: calls.append(given))
    monkeypatch.setattr(relay_command, "stop_event", lambda _: None)
    cli(_with_default_addresses(["relay", *words.split()]), standalone_mode=False)
    assert [(table.host, shared) for table, _, shared, *_ in calls] == [("table.lan", share)]
