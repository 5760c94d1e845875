import sys

import cv2
import pytest

from shieldwall_sensor._sources import devices as _devices
from support.fake_camera import Driver
from support.processes import reserve_ports


@pytest.fixture
def driver(monkeypatch, tmp_path):
    """A Linux machine whose devices lie under tmp_path, and whose cameras are all this driver."""
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(_devices, "SYS", tmp_path / "sys")
    monkeypatch.setattr(_devices, "DEV", tmp_path / "dev")
    monkeypatch.setattr(cv2, "VideoCapture", fake := Driver())
    return fake


@pytest.fixture
def port():
    """A base port that is reserved for this test."""
    base, reservation = reserve_ports()
    with reservation:
        yield base
