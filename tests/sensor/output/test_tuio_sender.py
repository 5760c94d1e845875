import math
import shutil
import socket
import subprocess
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import shapely
from pythonosc.osc_packet import OscPacket
from pythontuio import TuioClient

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import disc, mug, open_hand, ruler
from shieldwall._protocol.frame import Contact, Frame
from shieldwall_sensor._output.tuio_encoder import DATAGRAM, TuioEncoder
from shieldwall_sensor._output.tuio_sender import TuioSender
from support.processes import assert_refused, shieldwall, wait_for
from support.tuio import TABLE, Listener, cursors, send

RULER = ruler().placed(442.5 + 249j, 0.5).shield(1, TABLE)
CARD = replace(ruler(60, 60).placed(177 + 124.5j, 0).shield(2, TABLE), tag=7, angle=-math.pi / 2)
FRAME = Frame("a", 0, 0, 1e9, "person", (Contact(1, 0.25, 0.75, 0.02, 0.5, -0.5),), (RULER, CARD))


def make_encoder(version, **more):
    return TuioEncoder(Config(tuio={"out_version": version, **more}), "us")


def sender_to(port, version):
    return closing(TuioSender(Config(tuio={"out": [f"127.0.0.1:{port}"], "out_version": version})))


def messages(bundles):
    return [(m.message.address, *m.message.params) for b in bundles for m in OscPacket(b).messages]


def test_python_tuio_sees_fingers_blobs_and_objects_come_and_go(port):
    client = TuioClient(("127.0.0.1", port))
    with socket.socket(type=socket.SOCK_DGRAM) as end:
        end.bind(("127.0.0.1", port))
        end.settimeout(60)

        def three_bundles():
            for _ in range(3):
                client.call_handlers_for_packet(*end.recvfrom(65536))

        with sender_to(port, "1.1") as out:
            out.send(FRAME)
            three_bundles()
            [cursor], [card], (blob, _) = client.cursors, client.objects, client.blobs
            assert (cursor.position, cursor.velocity) == ((0.25, 0.75), (0.5, -0.5))
            assert (card.class_id, *card.position, card.angle) == pytest.approx(
                (7, 0.2, 0.25, 1.5 * math.pi)
            )
            assert (*blob.position, blob.angle) == pytest.approx((0.5, 0.5, 0.5), abs=1e-3)
            assert np.multiply(blob.dimension, TABLE) == pytest.approx((220, 22), abs=0.1)
            assert blob.area * TABLE[0] * TABLE[1] == pytest.approx(220 * 22, rel=1e-3)
        three_bundles()
    assert not (client.cursors or client.objects or client.blobs)


@pytest.mark.skipif(not shutil.which("oscdump"), reason="needs oscdump, from Debian's liblo-tools")
@pytest.mark.parametrize(
    ("version", "lines"),
    [
        (
            "1.1",
            [
                '/tuio/2Dcur sifffff "set" 1 0.250000 0.750000 0.500000 -0.500000',
                '/tuio/2Dobj siiffffffff "set" 3 7 0.200000 0.250000 4.712389',
                '/tuio/2Dblb sifffffffffff "set" 2 0.500000 0.500000 0.500000',
                '/tuio/2Dblb si "fseq"',
            ],
        ),
        (
            "2.0",
            [
                "/tuio2/frm itis",
                "/tuio2/ptr iiifffffffffff 1 0 0 0.250000 0.750000",
                "/tuio2/tok iiiffffffff 3 0 7 0.200000 0.250000 4.712389",
                "/tuio2/bnd ifffffffffff 2 0.500000 0.500000",
                "/tuio2/ocg iffffffff 2",
                "/tuio2/alv iii 1 2 3",
            ],
        ),
    ],
)
def test_oscdump_reads_every_message(port, tmp_path, version, lines):
    with (
        (dump := tmp_path / "dump").open("w") as file,
        subprocess.Popen(["oscdump", "-L", str(port)], stdout=file, stderr=file) as oscdump,
        sender_to(port, version) as out,
    ):
        try:
            wait_for(lambda: out.send(FRAME) or all(line in dump.read_text() for line in lines))
        finally:
            oscdump.terminate()
    assert "error" not in dump.read_text().lower()


@pytest.mark.parametrize("version", ["1.1", "2.0"])
def test_a_crowded_frame_is_split_into_datagrams_that_add_up(version):
    contacts = tuple(Contact(n, n / 100, 0.05) for n in range(100))
    hands = tuple(open_hand().placed(n * 20 + 300j, n).shield(n, TABLE) for n in range(40))
    bundles = make_encoder(version).bundles(replace(FRAME, contacts=contacts, shields=hands))
    assert len(bundles) > 5 and max(map(len, bundles)) <= DATAGRAM
    reading = Listener().hear(*bundles)
    assert (len(reading.contacts), len(reading.shields)) == (100, 40)


def test_tuio_2_carries_true_outlines_and_thins_only_what_cannot_fit():
    shapes = open_hand(), mug(), disc(150, 2000)
    shields = tuple(s.placed(400 + 250j, 1).shield(n, TABLE) for n, s in enumerate(shapes))
    bundles = make_encoder("2.0").bundles(replace(FRAME, shields=shields))
    hand, cup, plate = Listener().hear(*bundles).shields
    assert np.allclose(hand.outline, shields[0].outline)
    assert np.allclose(cup.holes[0], shields[1].holes[0])
    rings = (shapely.LinearRing(s.outline * TABLE) for s in (plate, shields[2]))
    assert shapely.hausdorff_distance(*rings) < 0.5 and max(map(len, bundles)) <= DATAGRAM


def test_an_empty_table_has_heartbeats_in_every_profile():
    out = make_encoder("1.1")
    sent = messages(b for n in range(90) for b in out.bundles(Frame("a", 0, n, n / 30)))
    beats = [sent.count((f"/tuio/2D{profile}", "alive")) for profile in ("cur", "obj", "blb")]
    assert beats == [90, 6, 6]


def test_sources_and_their_restarts_never_share_a_session_id():
    out, frame = make_encoder("1.1", out_sizes=True), replace(FRAME, shields=())
    frames = frame, replace(frame, source="b"), replace(frame, start=1)
    sent = [messages(out.bundles(frame)) for frame in frames]
    assert [sorted(said[1][2:]) for said in sent] == [[1], [1, 2], [2, 3]]
    assert sent[0][2][-2:] == pytest.approx((0.02, 0.02 * TABLE[0] / TABLE[1]))


def test_the_sensor_sends_to_several_programs_with_no_server(processes, port):
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as two:
        flags = ["--source", f"tuio:{port}", "--tuio-version", "2.0"]
        for end in (one, two):
            end.bind(("127.0.0.1", 0))
            end.settimeout(90)
            flags += ["--tuio-out", f"127.0.0.1:{end.getsockname()[1]}"]
        sensor = processes.start("sensor", *flags)
        for end in (one, two):
            table = Listener()
            while not table.hear(end.recv(65536)).contacts:
                send(port, cursors(-1, {1: (0.25, 0.5)}, source="finger"))
        assert processes.interrupt(sensor) == 0
        while table.hear(two.recv(65536)) and table.wait(0.1).contacts:
            pass  # until the bundle that ends every session


def test_sending_to_its_own_input_is_refused(port):
    flags = "--source", f"tuio:{port}", "--tuio-out", f"localhost:{port}", "--port", port + 1
    assert_refused(shieldwall("sensor", *flags), "would feed")
