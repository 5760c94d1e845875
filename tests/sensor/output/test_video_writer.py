"""The videos of `track --render`."""

from contextlib import closing

import numpy as np
import pytest

from shieldwall._base.errors import UserError
from shieldwall_sensor._output.video_writer import VideoWriter
from shieldwall_sensor._sources.files import Video


def render(path, times):
    with closing(VideoWriter(path)) as film:
        for time in times:
            film.add(np.zeros((48, 64, 3), np.uint8), time)


@pytest.mark.parametrize("count", [1, 5, 20])
def test_a_video_has_its_cameras_rate_though_the_first_images_came_late(tmp_path, count):
    render(tmp_path / "seen.avi", [0.1, *(0.3 + n / 50 for n in range(count - 1))])
    times = [image.time for image in Video(tmp_path / "seen.avi").images()]
    assert times == pytest.approx([n / 50 for n in range(count)])


@pytest.mark.parametrize("count", [1, 20])
def test_a_video_that_cannot_be_written_is_refused(tmp_path, count):
    with pytest.raises(UserError, match="check that its folder exists"):
        render(tmp_path / "nowhere/seen.avi", range(count))
