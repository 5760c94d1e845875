import tomllib

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, default_config_path, load_config
from support.paths import GOLDEN

GOLDEN_FILE = GOLDEN / "config-1.toml"


def test_the_golden_config_is_read_whole():
    written, config = tomllib.loads(GOLDEN_FILE.read_text()), load_config(GOLDEN_FILE)
    written["sensor"]["calibration"] = str(GOLDEN_FILE.with_name("calibration-1.json"))
    assert config.model_dump(mode="json", exclude_unset=True) == written


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "cp1252"), ("", "utf-16-le")] + [("\ufeff", f"utf-{e}") for e in (8, "16-le", "16-be")],
)
def test_a_file_saved_by_notepad_just_works(tmp_path, mark, encoding, ending):
    text = f'{mark}# Größe\n[display]\nmonitor = "Büro"\n'.replace("\n", ending)
    (tmp_path / "c.toml").write_bytes(text.encode(encoding))
    assert load_config(tmp_path / "c.toml").display.monitor == "Büro"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[dispaly]", "unknown key dispaly; did you mean display?"),
        ("[display]\nvolumen = 1", "display.volumen; did you mean volume?"),
        ("[display]\nVOLUME = 1", "did you mean volume?"),
        ("volume = 1", "did you mean volume, under [display]?"),
        ("[sensor]\nexposure = 1", "did you mean exposure_ms, under [camera]?"),
        ("[table]\nwidth = 900", "did you mean width_mm?"),
        ("[display]\nvolume = 70", "display.volume = 70: it must be at most 1"),
        ("[display]\nvolume = true", "display.volume = true: it must be a number"),
        ("[display]\nvolume = nan", "it must be a number"),
        ("[display]\nrotation = 100", "display.rotation = 100: did you mean 90?"),
        ("[display]\nrotation = -90", "choose from 0, 90, 180, 270"),
        ('[display]\nrotation = "180"', "without quotes"),
        ('[camera]\npixel_format = "MJPEG"', 'like "MJPG"'),
        ('[display]\nfullscreen = "ture"', "did you mean true?"),
        ("[display]\nmonitor = 0", "display.monitor = 0: it must be at least 1"),
        ("[camera]\nwidth = 640.5", "a whole number"),
        ("[sensor]\nmasks = [[0, 0, 1, 1]]", "write it like [[[0.0, 0.0], [0.1, 0.2]]]"),
        ("[sensor]\nmasks = [[[0, 0], [300, 1]]]", "at most 1"),
        ("display = 1", "[display]"),
        ("version = 2\n[holograms]", "upgrade"),
        ("[display]\nvolume = 0,5", "line 2"),
        ("[display]\nvolume = 0,5", "decimal point"),
        ("[display]\nfullscreen = True", "small letters"),
        ("[sensor]\nsource = camera:0", '"quotes"'),
        ("[sensor]\nsource = “demo”", "straight quotes"),
        ('[sensor]\nsource = "C:\\Users\\a.avi"', "single quotes"),
        ("[table]\nwidth_mm = 900 mm", "without its unit"),
        ("[table]\n[table]", "twice"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text, "utf-8")
    with pytest.raises(UserError) as refusal:
        load_config(tmp_path / "c.toml")
    assert words in str(refusal.value) and "c.toml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_paths_start_from_the_configs_folder(tmp_path):
    (tmp_path / "clip.avi").touch()
    (tmp_path / "c.toml").write_text('[sensor]\nsource = "clip.avi"')
    config = load_config(tmp_path / "c.toml")
    assert config.sensor.source == str(tmp_path / "clip.avi")
    assert config.calibration_path == tmp_path / "calibration.json"


def test_reading_the_users_config_writes_nothing():
    assert load_config(None) == Config()
    assert not default_config_path().parent.exists()
