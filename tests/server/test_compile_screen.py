from contextlib import closing

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._net.address import Port
from shieldwall._net.sockets import SnapshotReceiver, ask
from shieldwall_server._compile_screen import CompileScreen
from support.processes import wait_for


def test_displays_and_commands_are_told_that_it_compiles_and_the_ports_are_freed(processes):
    for _ in range(2):
        with closing(CompileScreen(processes.port, Config())) as screen:
            screen.show()
            with SnapshotReceiver(processes.address) as receiver:
                snapshot = wait_for(lambda: receiver.receive(0.1))
            assert "Compiling" in snapshot.live[2].parts[1].text
            with pytest.raises(UserError, match="compiling"):
                ask(processes.address, "status")
            with pytest.raises(UserError, match="compiling"):
                ask(processes.address, "report", port=Port.CONTROL)
