import pytest

from shieldwall._keys import new_key, write_key
from shieldwall._network_config import NetworkConfig


@pytest.fixture
def port(processes):
    return processes.port


@pytest.fixture
def key(private_home):
    """The key of any table that the test starts."""
    write_key(NetworkConfig().key_path, made := new_key())
    return made
