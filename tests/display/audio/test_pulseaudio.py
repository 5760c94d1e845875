"""Playing through a real PulseAudio server of the test's own, and with no device at all."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from shieldwall._media.decoding import RATE
from shieldwall._protocol.events import Event, PlayingSound
from shieldwall_display._audio.device import audio_driver
from shieldwall_display._audio.speaker import Speaker
from support.media import level, tone
from support.processes import wait_for

TONE = "a" * 32


@pytest.fixture
def socket(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
        yield Path(folder, "socket")


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def pulseaudio(socket):
    """Run a server with a null sink, and yield a function that returns all that it has played."""
    if not (shutil.which("pulseaudio") and shutil.which("parec")):
        pytest.skip("needs pulseaudio and pulseaudio-utils, which scripts/test installs on Debian")
    socket.unlink(missing_ok=True)
    home = tempfile.mkdtemp(dir=socket.parent)
    server = (
        *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
        "--load=module-null-sink sink_name=test rate=44100 norewinds=1",
        f"--load=module-native-protocol-unix auth-anonymous=1 socket={socket}",
    )
    environment = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home}
    recording = Path(home, "recording")
    recorder = "parec", "--device=test.monitor", "--format=s16le", "--latency-msec=20"

    def played():
        data = recording.read_bytes()
        return np.frombuffer(data, np.int16, len(data) // 4 * 2).reshape(-1, 2)

    with running(*server, env=environment), recording.open("wb") as file:
        wait_for(socket.exists, "PulseAudio")
        with running(*recorder, stdout=file):
            wait_for(lambda: len(played()), "the recording")
            yield played


def test_every_built_in_sound_is_played_however_short(socket):
    with pulseaudio(socket) as played, closing(Speaker(1.0, {}.get)) as speaker:
        wait_for(lambda: speaker._device.is_open, "the device")
        for run, (name, samples) in enumerate(speaker._built_in.items()):
            wait_for(lambda: not played()[-RATE // 20 :].any(), "silence")
            start, loud = len(played()), np.abs(samples).max() / 2
            speaker.update(run, (), [Event("", (0, 0), sound=name)], time.monotonic())
            wait_for(lambda s=start, loud=loud: (np.abs(played()[s:]) > loud).any(), name)
            speaker.mixer.clear()


def test_a_loop_is_heard_when_the_server_starts_late_and_again_after_it_restarts(socket):
    def hears_the_loop():
        speaker.update(1, (PlayingSound(1, TONE, 9.0, 1.0, True),), [], time.monotonic())
        return level(played()[-RATE // 10 :], 440) == pytest.approx(0.25, abs=0.03)

    with closing(Speaker(0.5, {TONE: tone(440)}.get)) as speaker:
        for _ in range(2):
            with pulseaudio(socket) as played:
                wait_for(hears_the_loop, "the loop")


def test_without_a_device_nothing_is_printed(socket):
    program = (
        "from shieldwall_display._audio.speaker import Speaker\n"
        "import time; speaker = Speaker(1.0, {}.get); time.sleep(0.3); speaker.close()"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_doctor_names_the_system_that_plays(socket):
    with pulseaudio(socket):
        assert audio_driver() == "PulseAudio"


def test_importing_arcade_opens_no_second_audio_driver(socket, monkeypatch):
    """With OpenAL installed and no sound card, that driver prints nine lines of errors."""
    monkeypatch.delenv("PYGLET_AUDIO")
    program = (
        "import shieldwall_display, arcade, pyglet\n"
        "print(type(pyglet.media.get_audio_driver()).__name__)"
    )
    with pulseaudio(socket):
        result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("SilentDriver\n", "")
