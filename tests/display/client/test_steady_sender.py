from contextlib import closing

import zmq

from shieldwall import Contact, Frame
from shieldwall._net import repeating_sender
from shieldwall._net.address import Port, new_socket
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall_display._client import steady_sender as _steady_sender
from support.processes import wait_for


def test_a_held_finger_is_repeated_while_the_window_is_busy(processes, monkeypatch):
    monkeypatch.setattr(_steady_sender, "_MAX_AGE", 1000)
    frame = Frame("mouse", 0, 0, 0.0, contacts=(Contact(1, 0.5, 0.5),))
    with new_socket(zmq.PULL, 1024, 64) as server:
        server.bind(processes.address.endpoint(Port.FRAMES))
        with closing(_steady_sender.SteadySender(processes.address)) as sender:
            wait_for(lambda: sender.send(frame))
            heard = [server.poll(60_000) and decode_frame(server.recv()) for _ in range(3)]
    assert [each.contacts for each in heard] == [frame.contacts] * 3
    assert heard[0].seq < heard[1].seq < heard[2].seq


def test_an_idle_mouse_sends_few_frames_but_no_press_or_lift_is_delayed(processes, monkeypatch):
    for module in (_steady_sender, repeating_sender):
        monkeypatch.setattr(module, "LIVE_REPEAT_INTERVAL", 1000)
    empty, down = Frame("mouse", 0, 0, 0.0), Frame("mouse", 0, 0, 0.0, keys=("a",))
    with new_socket(zmq.PULL, 1024, 64) as server:
        server.bind(processes.address.endpoint(Port.FRAMES))
        with closing(_steady_sender.SteadySender(processes.address)) as sender:
            wait_for(lambda: sender.send(down))
            for frame in (empty, empty, empty, down, down, empty):
                sender.send(frame)
            heard = [server.poll(60_000) and decode_frame(server.recv()) for _ in range(5)]
    assert [len(frame.keys) for frame in heard] == [1, 0, 1, 1, 0]
