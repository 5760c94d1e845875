"""The cache of encoded looks."""

import msgpack

from shieldwall._protocol import wire
from shieldwall._protocol.looks import Circle, Look, Polygon, look_fields
from shieldwall_server._net.look_cache import LookCache

SMALL = look_fields(Look(Circle(5)))
LARGE = look_fields(Look(Polygon([(n, n % 7) for n in range(2000)])))


def ids_in(answer):
    return [number for number, _ in msgpack.unpackb(answer)["looks"]]


def test_an_answer_from_the_cache_has_the_bytes_of_one_that_is_packed_whole():
    cache, controls = LookCache(10**6), [["Größe", "tap"]]
    cache.set_run(2**31 - 1)
    for count in (0, 1, 20):  # msgpack has a longer header for a list of over 15
        looks = [(n, LARGE if n == 3 else SMALL) for n in range(count)]
        whole = wire.pack("looks", {"run": cache.run, "controls": controls, "looks": looks})
        answer = cache.answer(
            list(range(count)), controls, lambda ids, looks=looks: [looks[ids[0]]]
        )
        assert answer == whole


def test_the_least_recently_used_look_is_evicted_and_a_new_run_empties_the_cache():
    cache = LookCache(2 * len(msgpack.packb([1, SMALL])))
    cache.put(1, SMALL)
    cache.put(2, SMALL)
    cache.answer([1], [])
    cache.put(3, SMALL)
    assert ids_in(cache.answer([1, 2, 3], [])) == [1, 3]
    cache.set_run(8)
    assert ids_in(cache.answer([1, 2, 3], [])) == []


def test_a_look_that_is_larger_than_the_cache_is_still_served():
    assert ids_in(LookCache(100).answer([1], [], lambda _: [(1, LARGE)])) == [1]
