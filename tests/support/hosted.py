"""A real server or relay on real sockets, in a thread of the test's own process."""

import itertools
import threading
from contextlib import contextmanager

from shieldwall import Contact, Frame
from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, NetworkConfig
from shieldwall._net.address import Address
from shieldwall._net.sockets import ask
from shieldwall_server._loop import Server
from shieldwall_server._sim.catalogue import find_app
from shieldwall_server._sim.simulation import Simulation, first_start
from shieldwall_server.api import App, Circle, Entity, Look
from support.processes import PATIENCE, wait_for

AFAR = "127.0.0.2"  # on loopback, but a table and its clients treat it as another machine
_seq = itertools.count()


class Witness(App):
    """An app that shows a few looks, and records the presses and commands that it gets."""

    looks = 5

    def start(self):
        self.presses, self.commands = {}, []
        for n in range(self.looks):
            self.world.add(Entity(look=Look(Circle(n + 1))))

    def on_press(self, touch):
        self.presses[touch.source] = self.presses.get(touch.source, 0) + 1

    def on_command(self, name, value):
        self.commands.append(name)

    def status(self):
        return {"presses": self.presses, "commands": self.commands}


@contextmanager
def serving(service):
    stop, failures = threading.Event(), []

    def serve():
        try:
            service.serve(stop)
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield service
    finally:
        stop.set()
        thread.join(PATIENCE)
        service.close()
    assert not failures


def table(port, share=None, app=Witness, **network):
    start = first_start(Config(server={"launcher_locked": True}), "launcher", 1)
    simulation = Simulation(start, lambda name: app if name == "launcher" else find_app(name))
    return serving(Server(simulation, port, share, NetworkConfig(**network)))


def status_when(address, condition=bool, meanwhile=lambda: None):
    def met():
        meanwhile()
        try:
            status = ask(
                address if isinstance(address, Address) else Address(port=address), "status"
            )
        except UserError:
            return None
        return condition(status) and status

    return wait_for(met, "the table's status")


def touch(source, *fingers, start=0):
    contacts = tuple(Contact(n, 0.5, 0.5) for n in fingers)
    return Frame(source, start, next(_seq), 0.0, contacts=contacts)
