"""`shieldwall mark`, on a journal that is stale, damaged or empty."""

import os
import shutil
import time

import pytest

from shieldwall._base.state_folder import image_order_path, journal_path
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.series import part_path
from support.paths import GOLDEN
from support.processes import assert_refused, shieldwall

RECORDING = GOLDEN / "recording-v1.mcap"


@pytest.fixture
def journal():
    (path := journal_path(7460)).parent.mkdir(parents=True)
    image_order_path(7460).mkdir()  # so that no image request can be written, as on a full disk
    return path


def test_a_journal_that_has_stopped_is_saved_all_the_same_and_its_age_is_told(journal, tmp_path):
    shutil.copy(RECORDING, journal)
    os.utime(journal, (time.time() - 3600,) * 2)
    part_path(journal, 2).touch()
    result = shieldwall("mark", tmp_path / "mark")
    assert (result.returncode, result.stdout) == (0, f"{tmp_path}/mark/input.mcap\n")
    assert "no images are saved" in result.stderr
    assert "input.mcap ends at" in result.stderr
    assert InputFile(tmp_path / "mark/input.mcap").outline() == InputFile(RECORDING).outline()


def test_a_damaged_journal_is_saved_as_far_as_it_goes(journal, tmp_path):
    data = bytearray(RECORDING.read_bytes())
    data[data.index(b"zstd", len(data) // 3) + 30] ^= 0xFF  # within a compressed chunk
    journal.write_bytes(data)
    result = shieldwall("mark", tmp_path / "mark")
    assert result.returncode == 0
    assert "input.mcap ends early" in result.stderr
    assert 0 < InputFile(tmp_path / "mark/input.mcap").outline()[1] < 181


def test_an_empty_journal_is_refused(journal, tmp_path):
    journal.touch()
    assert_refused(shieldwall("mark", tmp_path / "mark"), "nothing to mark")


def test_a_clean_stop_is_not_named_like_a_crash(journal, tmp_path):
    whole = RECORDING.read_bytes()
    for number, data in enumerate((whole[: len(whole) // 2], whole, whole, whole), 1):
        part_path(journal, number).write_bytes(data)
    saved = shieldwall("mark", tmp_path / "mark").stdout.replace(f"{tmp_path}/mark/input", "")
    ends = ["", "-before-stop-1", "-before-stop-2", "-before-restart-1"]
    assert saved.split() == [f"{end}.mcap" for end in ends]
