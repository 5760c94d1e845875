import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldwall._geometry.spans import with_spanning_shields
from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame

TABLE = (1000.0, 500.0)


def span(places, before=()):
    contacts = [Contact(n, x / TABLE[0], y / TABLE[1]) for n, (x, y) in places.items()]
    return with_spanning_shields(contacts, TABLE, before)


def test_close_fingers_span_one_shield_and_a_far_one_stays_alone():
    contacts, (shield,) = span({1: (100, 100), 2: (140, 100), 3: (180, 110), 4: (400, 100)})
    assert [contact.hand for contact in contacts] == [shield.id] * 3 + [None]
    assert shapely.Polygon(shield.outline * TABLE).contains(shapely.Point(120, 100))


def test_distances_are_millimetres_on_both_axes():
    assert span({1: (100, 100), 2: (100, 155)})[1]
    assert not span({1: (100, 100), 2: (165, 100)})[1]


def test_a_shield_keeps_its_id_when_its_first_finger_lifts_and_another_lands():
    contacts, (first,) = span({1: (100, 100), 2: (140, 100), 3: (180, 100)})
    _, (second,) = span({2: (140, 100), 3: (180, 100), 4: (220, 100)}, contacts)
    assert second.id == first.id


def test_a_shield_stretches_without_flicker_and_then_parts():
    contacts, counts = (), []
    for gap in (59, 61, 59, 75, 85, 75):
        contacts, shields = span({1: (100, 100), 2: (100 + gap, 100)}, contacts)
        counts.append(len(shields))
    assert counts == [1, 1, 1, 1, 0, 0]


def test_a_pinch_is_no_shield_until_the_fingers_all_but_touch():
    contacts, counts = (), []
    for gap in (120, 50, 30, 20):
        contacts, shields = span({1: (100, 100), 2: (100 + gap, 100)}, contacts)
        counts.append(len(shields))
    assert counts == [0, 0, 0, 1]


def test_fingers_whose_hand_is_known_are_left_alone():
    contacts = (Contact(1, 0.5, 0.5, hand=7), Contact(2, 0.51, 0.5, hand=7), Contact(3, 0.52, 0.5))
    assert with_spanning_shields(contacts, TABLE) == (contacts, ())


PLACES = st.tuples(st.floats(0, 200), st.floats(0, 100))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.dictionaries(st.integers(0, 14), PLACES), max_size=4))
def test_any_fingers_make_a_valid_frame_whose_shields_cover_them(moments):
    contacts = ()
    for places in moments:
        contacts, shields = span(places, contacts)
        decode_frame(encode_frame(Frame("panel", 0, 0, 0.0, "person", contacts, shields)))
        polygons = {shield.id: shapely.Polygon(shield.outline) for shield in shields}
        for contact in (contact for contact in contacts if contact.hand is not None):
            assert polygons[contact.hand].contains(shapely.Point(contact.x, contact.y))
