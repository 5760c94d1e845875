import pytest

from shieldwall._base.errors import UserError
from shieldwall._base.text import encode_like, read_text
from support.paths import ROOT

FORMS = [(e, bom) for e in ("utf-8", "utf-16-le", "utf-16-be") for bom in ("", "\ufeff")]


@pytest.mark.parametrize(("encoding", "bom"), [*FORMS, ("cp1252", "")])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_short_file_with_one_accent_is_read_and_written_back(tmp_path, encoding, bom, line_end):
    forms = '[sensor]\nsource = "caf{}.avi"\n', "# {}\n", 'title = "{}"\n', "# 88 {} 49\n[table]\n"
    for text in (form.format(letter) for form in forms for letter in "éüßñÅçøÉ×°–€µ™½"):
        data = (bom + text.replace("\n", line_end)).encode(encoding)
        (tmp_path / "config.toml").write_bytes(data)
        assert read_text(tmp_path / "config.toml") == text
        assert encode_like(text, data) == data


def test_a_file_in_no_known_encoding_is_refused_by_name(tmp_path):
    (tmp_path / "config.toml").write_bytes(b"a = 1\n\x81\x8d\x90")
    with pytest.raises(UserError, match=r"config\.toml is not text .* save it as UTF-8"):
        read_text(tmp_path / "config.toml")


@pytest.mark.parametrize("name", ["넋셨맴 문났", "桌子", "стол", "🙂"])
def test_one_foreign_name_in_an_english_file_is_read_as_utf_8(tmp_path, name):
    playfield = next(ROOT.glob("services/**/playfield.toml")).read_text("utf-8")
    text = f'name = "{name}"\n{playfield}'
    (tmp_path / "playfield.toml").write_bytes(text.encode())
    assert read_text(tmp_path / "playfield.toml") == text
