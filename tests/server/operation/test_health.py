import shutil
from types import SimpleNamespace

from shieldwall import Frame
from shieldwall._protocol.frame import Problem
from shieldwall_server._operation.health import Health


def codes(health, now, frames=(), tick_rate=60):
    return [problem.code for problem in health.problems(frames, tick_rate, now)]


def sensor(name, *problems):
    return Frame(name, 0, 0, 0, required=True, problems=tuple(Problem(c, c) for c in problems))


def test_a_sensor_that_has_gone_counts_until_it_or_another_comes():
    health = Health([])
    health.add_frames([sensor("left"), sensor("right"), Frame("mouse", 0, 0, 0)], 0)
    health.add_frames([sensor("left")], 5)
    assert codes(health, 5) == ["source_gone"]
    health.add_frames([sensor("left"), sensor("right")], 6)
    assert codes(health, 6) == []
    health.add_frames([sensor("tuio")], 60)
    assert codes(health, 60) == []


def test_a_blind_camera_and_a_slow_tick_count_but_a_quiet_tracker_does_not():
    frames = [sensor("camera", "dark"), sensor("tuio", "silent")]
    assert codes(Health([]), 0, frames, tick_rate=40) == ["dark", "slow_tick"]


def test_a_failed_app_counts_for_ten_minutes():
    health = Health([])
    health.add_failure("pinball failed", 100)
    assert (codes(health, 699), codes(health, 701)) == (["app_failed"], [])


def test_the_disk_of_a_folder_that_is_not_there_yet_is_checked(tmp_path, monkeypatch):
    def nearly_full(path):
        path.stat()
        return SimpleNamespace(free=150 * 10**6)

    monkeypatch.setattr(shutil, "disk_usage", nearly_full)
    (problem,) = Health([tmp_path / "new/folder"]).problems([], 60, 0)
    assert (problem.code, "150 MB" in problem.text) == ("disk_full", True)
