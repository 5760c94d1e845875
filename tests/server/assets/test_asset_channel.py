"""Fetching assets from a real table, directly and through relays."""

import io
import time
from collections import Counter
from contextlib import closing, suppress

import PIL.Image
import pytest
from hypothesis import given

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._net.address import Address
from shieldwall._net.asset_fetcher import AssetFetcher
from shieldwall._net.sockets import ask
from shieldwall._protocol import wire
from shieldwall._protocol.assets import chunk_answer
from shieldwall_display._client.table_client import TableClient
from shieldwall_server._assets.files import content_id
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._relay.relay import Relay
from shieldwall_server.api import App, Entity, Image, Look
from support.garbage import with_a_field_replaced
from support.hosted import serving, table
from support.media import tone
from support.processes import wait_for

SOUND, ASSET = tone(440, 4), "a" * 32  # three chunks


@pytest.fixture
def gallery(tmp_path):
    PIL.Image.new("RGB", (600, 300), "red").save(tmp_path / "red.png")
    for name in ("loop.wav", "copy.wav"):
        (tmp_path / name).write_bytes(SOUND)
    (tmp_path / "private.wav").write_bytes(tone(500))

    class Gallery(App):
        def start(self):
            self.world.add(Entity(Look(Image(tmp_path / "red.png"))))
            self.world.play(tmp_path / "loop.wav", loop=True)
            self.world.play(tmp_path / "copy.wav", loop=True)

    return Gallery


def fetch_all(address):
    """Return the picture and the two sounds, as a display gets them."""

    def poll(then):
        return wait_for(lambda: then(client.poll(time.monotonic(), time.time())))

    with closing(TableClient(address)) as client:
        sounds = poll(lambda shot: shot and client.looks and shot.sounds[1:] and shot.sounds)
        (look,) = client.looks.values()
        ids = [f"{look.parts[0].asset}@128", *(sound.sound for sound in sounds)]
        return [poll(lambda _, asset=asset: client.assets.get(asset)) for asset in ids]


def test_relays_pass_assets_on_and_the_table_sends_each_chunk_once(port, gallery, monkeypatch):
    sent, answer = Counter(), AssetLibrary.answer

    def count(library, request):
        reply = answer(library, request)
        sent[request["id"], request["offset"]] += "data" in wire.unpack(reply, None, 2**20)
        return reply

    monkeypatch.setattr(AssetLibrary, "answer", count)
    with (
        table(port, app=gallery),
        serving(Relay(Address(port=port), port + 2, None, False)),
        serving(Relay(Address(port=port + 2), port + 4, None, False)),
    ):
        for _ in range(2):
            picture, *sounds = fetch_all(Address(port=port + 4))
            assert PIL.Image.open(io.BytesIO(picture)).size == (128, 64)
            assert sounds == [SOUND, SOUND]
    assert list(sent.values()) == [1] * 4


def test_a_table_serves_only_what_its_app_has_named(port, gallery, tmp_path):
    def request(asset):
        return ask(Address(port=port), "asset", {"id": asset, "offset": 0})

    with table(port, app=gallery):
        assert wait_for(lambda: request(content_id(SOUND)).get("total")) == len(SOUND)
        assert "data" not in request(content_id(tone(500)))
        with pytest.raises(UserError, match="must be a hash"):
            request(str(tmp_path / "private.wav"))


def test_a_lost_answer_is_asked_for_again_and_a_repeated_one_does_no_harm():
    fetcher, requests = AssetFetcher(), []
    for second in range(60):
        if data := fetcher.get(ASSET):
            break
        fetcher.request(lambda _, fields: requests.append(fields), second)
        if len(requests) % 2 == 0:  # the answer to every other request is lost
            answer = wire.unpack(chunk_answer(ASSET, requests[-1]["offset"], SOUND), None, 2**20)
            fetcher.store(answer)
            fetcher.store(answer)
    assert data == SOUND
    assert len(requests) == 6


def test_a_download_that_nobody_wants_any_more_is_abandoned():
    fetcher = AssetFetcher()
    fetcher.get(ASSET)
    for second in range(8):
        fetcher.request(lambda *_: None, second)
    assert not fetcher.is_busy


@given(with_a_field_replaced(chunk_answer(ASSET, 0, b"whole")))
def test_any_answer_is_stored_whole_or_rejected(data):
    fetcher = AssetFetcher()
    fetcher.get(ASSET)
    with suppress(BadMessage):
        fetcher.store(wire.unpack(data, None, 2**20))
    assert (got := fetcher.get(ASSET)) is None or len(got) == wire.unpack(data, None, 2**20)[
        "total"
    ]
