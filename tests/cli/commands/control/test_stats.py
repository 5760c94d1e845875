import json
from datetime import date

from shieldwall._recording.usage import Increment, append_usage, usage_folder
from support.paths import GOLDEN
from support.processes import shieldwall


def test_stats_adds_up_the_golden_file_and_survives_a_line_that_was_cut():
    (folder := usage_folder(7460)).mkdir(parents=True)
    cut = (GOLDEN / "usage-v1.jsonl").read_text() + '{"version":1,"day":"20'
    (folder / "2026-12.jsonl").write_text(cut)
    append_usage(folder, Increment(day=date(2026, 12, 24), app="defense", matches=1))
    result = shieldwall("stats", "--json")
    expected = {"day": "2026-12-24", "app": "defense", "visits": 2, "minutes": 1.5, "matches": 2}
    assert json.loads(result.stdout)[0] == expected
    assert "line 5 is not counted" in result.stderr
    assert shieldwall("stats", "--csv").stdout.splitlines()[-1] == "2026-12-25,'=cmd,1,0.1,0"
    assert shieldwall("stats").stdout.splitlines()[-1].split() == ["total", "3", "1.6", "2"]
