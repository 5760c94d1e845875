"""The key file, and the command that makes it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._net.keys import read_key
from shieldwall_cli._commands.setup.key import key as key_command
from support.garbage import damaged
from support.paths import GOLDEN
from support.processes import shieldwall

GOLDEN_FILE = GOLDEN / "table-1.key"


def test_a_stored_key_gives_the_same_curve_keys_for_ever():
    key = read_key(GOLDEN_FILE)
    assert key.fingerprint == key.for_watching().fingerprint == "0118-36ae"
    assert key.pair("table")[0] == b"KClrA)oRJv60j6:d#BQ#p&k*!d6<Vdm#yvC-E33c"
    assert key.for_watching().pair("guest")[0] == b"f>{vVG(BsOCN^Nw1U&#z6i*HM^Xx6GQEq8N1}gM9"
    assert repr(key) == "Key(role='play')"


def test_one_command_makes_a_key_for_its_owner_alone_and_never_replaces_it_unasked(tmp_path):
    path = Path(shieldwall("key", umask=0).stdout.strip())
    assert path.stat().st_mode & 0o777 == 0o600
    first, watching = read_key(path), tmp_path / "hall.key"
    key_command(watch_only=watching)
    assert read_key(path) == first
    assert read_key(watching) == first.for_watching()
    assert first.secret.hex() not in watching.read_text()
    for taken in (watching, path):
        with pytest.raises(UserError, match="is taken"):
            key_command(watch_only=taken)
    key_command(new=True)
    assert read_key(path) != first


def test_the_key_lies_beside_its_config(tmp_path):
    (config := tmp_path / "museum.toml").write_text("")
    key_command(config=config)
    assert load_config(config).network.stored_key() == read_key(tmp_path / "table.key")


def test_a_key_that_went_through_notepad_works_and_loose_modes_are_told(tmp_path, caplog):
    path = tmp_path / "copy.key"
    path.write_bytes(GOLDEN_FILE.read_text().replace("\n", "\r\n").encode("utf-16"))
    path.chmod(0o644)
    assert read_key(path).secret == bytes(range(32))
    assert f"chmod 600 {path}" in caplog.text


@given(data=damaged(GOLDEN_FILE.read_bytes()) | st.binary())
def test_a_damaged_key_is_refused_in_one_line(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged.key"
    path.write_bytes(data)
    try:
        assert len(read_key(path).secret) == 32
    except UserError as error:
        assert "\n" not in str(error)
