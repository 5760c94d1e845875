"""The catalogues that ship. To mend a failure, see "Adding words" in docs/themes.md."""

import runpy
import shutil

import pytest

from shieldwall._base.translation import BUILT_IN, read_catalogue
from support.paths import DOCS


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(DOCS.parent / "scripts/translate.py"))


def test_each_catalogue_has_every_message_with_its_placeholders_and_no_other(script):
    wanted = script["messages"]()
    assert {"VICTORY", "Base defence", "Hold a cannon", "Tower"} <= set(wanted)
    for language in script["LANGUAGES"]:
        path = BUILT_IN / f"{language}.po"
        assert sorted(read_catalogue(path)) == wanted, "run scripts/translate.py"
        assert path.read_text("utf-8").startswith("# Model-translated")


def test_one_command_adds_a_message_to_every_catalogue(script, tmp_path, monkeypatch):
    main, new = script["main"], '{n} "new"'
    monkeypatch.setitem(main.__globals__, "BUILT_IN", shutil.copytree(BUILT_IN, tmp_path / "po"))
    monkeypatch.setitem(main.__globals__, "messages", lambda: ["RED", new])
    assert main([]) == f"Not translated yet:\n{new}"
    assert "placeholders" in main([new, "{n} de", "es", "{n} fr", "{n} ja"])
    assert main([new, "{n} de", "{n} es", "{n} fr", "{n} 新"]) is None
    assert read_catalogue(tmp_path / "po/ja.po") == {"RED": "赤", new: "{n} 新"}
