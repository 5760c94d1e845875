import math
from datetime import date

import pytest

from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot, for_spectators
from shieldwall_server._records_file import update_records
from shieldwall_server.api import App, Button, Label, Records
from shieldwall_server.testing import Table
from support.drawn import texts
from support.paths import GOLDEN


class Game(App):
    def start(self):
        self.records = self.world.add(Records((400, 20), title="Points"))


def sent(table):
    return decode_snapshot(encode_snapshot(table._snapshots.snapshot([])))


def test_a_report_says_which_record_it_beats_and_players_and_spectators_see_it(tmp_path):
    (tmp_path / "records.json").write_bytes((GOLDEN / "records-v1.json").read_bytes())
    table = Table(Game, folder=tmp_path)
    table.step()
    assert sent(table).records == "Points  ·  Record 1,200"
    beaten = [table.app.records.report(result) for result in (5, 5, 1200, 1201.0)]
    assert beaten == ["today", "", "today", "all_time"]
    table.step()
    again = Table(Game, folder=tmp_path)
    again.step()
    assert texts(again)[0][0] == sent(again).records == "Points  ·  Today 1,201  ·  Record 1,201"
    assert not len(for_spectators(sent(again)).entities.ids)  # they have the line, not the label


def test_the_golden_file_is_written_as_it_was_released(tmp_path):
    path = tmp_path / "records.json"
    for day, points, seconds in (1, 1200, 64.25), (2, 300, 71.5), (2, 200, 80):
        update_records(path, "", points, False, date(2026, 3, day))
        update_records(path, "time", seconds, True, date(2026, 3, day))
    assert path.read_bytes() == (GOLDEN / "records-v1.json").read_bytes()
    assert update_records(path, "time", None, True, date(2026, 3, 2)) == [71.5, 64.25]
    assert update_records(path, "time", None, True, date(2026, 3, 3)) == [None, 64.25]


def test_a_replay_sets_no_record(tmp_path):
    table = Table(Game, folder=tmp_path)
    table._inputs.append(Frame("tape", 0, 0, 0.0, "replay", (Contact(1, 0.5, 0.5),)))
    table.step()
    assert table.app.records.report(9) == ""
    table.step(2)
    assert table.app.records.all_time is None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("damaged", [b"", b"\xff\x00\x01", b"[]", b'{"version": 1, "rec'])
def test_a_damaged_file_is_set_aside(tmp_path, damaged):
    (path := tmp_path / "records.json").write_bytes(damaged)
    assert update_records(path, "", 4, False, date(2026, 3, 1)) == [4, 4]
    assert (tmp_path / "records.json.damaged-1").read_bytes() == damaged


def test_a_later_releases_file_is_left_alone(tmp_path):
    (path := tmp_path / "records.json").write_text('{"version": 2}')
    table = Table(Game, folder=tmp_path)
    table.app.records.report(4)
    table.step(2)
    assert (table.app.records.all_time, path.read_text()) == (4, '{"version": 2}')


def test_a_result_that_is_no_number_is_refused():
    with pytest.raises(ValueError, match="must be a number"):
        Table(Game).app.records.report(math.nan)


def test_spectators_see_no_menu_button_and_nothing_of_a_marked_entity():
    table = Table(App)
    kept = table.world.add(Label("score", (100, 100)))
    for prompt in Button("go", (200, 200)), Label("touch here", (300, 300), side="both"):
        table.world.add(prompt).players_only = True
    table.step()
    assert for_spectators(sent(table)).entities.ids.tolist() == [kept.id]
    prompt.players_only = False
    table.step()
    assert len(for_spectators(sent(table)).entities.ids) == 3
