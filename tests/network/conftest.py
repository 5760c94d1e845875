import pytest

from shieldwall._config.network_config import NetworkConfig
from shieldwall._net.keys import new_key, write_key


@pytest.fixture
def port(processes):
    return processes.port


@pytest.fixture
def key(private_home):
    """The key of any table that the test starts."""
    write_key(NetworkConfig().key_path, made := new_key())
    return made
