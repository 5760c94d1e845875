import math
import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._sources.evdev import panel as p
from shieldwall_sensor._sources.evdev.evemu import EvemuLog
from support.garbage import damaged
from support.tuio import places

SIZE, RANGE = Config().size, p.Axis(0, 1000)
PLAIN = {p.MT_X: RANGE, p.MT_Y: RANGE, p.ABS_X: RANGE, p.ABS_Y: RANGE}
NEXT, DROPPED = (p.EV_SYN, p.SYN_MT_REPORT, 0), (p.EV_SYN, p.SYN_DROPPED, 0)


def axes(**values):
    return [(p.EV_ABS, getattr(p, name.upper()), value) for name, value in values.items()]


def finger(slot, number, x, y):
    return axes(mt_slot=slot, mt_id=number, mt_x=x, mt_y=y)


def key(value, code=p.BTN_TOUCH):
    return [(p.EV_KEY, code, value)]


def panel(ranges=PLAIN, keys=None):
    """Return a function that decodes one report, a tenth of a second after the last."""
    decoder, clock = p.TouchDecoder(p.Description("", ranges, keys), SIZE, count(1)), count(0, 0.1)

    def report(*events):
        now = next(clock)
        return [decoder.take(*e, now) for e in (*events, (p.EV_SYN, p.SYN_REPORT, 0))][-1]

    return report


def test_slots_keep_their_values_and_a_new_tracking_id_is_a_new_contact():
    report = panel()
    first, other = report(*finger(0, 5, 100, 200), *finger(3, 0, 900, 800)).contacts
    assert places(report(*axes(mt_x=850))) == [(0.1, 0.2), (0.85, 0.8)]
    second, same = report(*axes(mt_slot=0, mt_id=6, mt_x=300)).contacts
    assert (second.x, second.y, same.id) == (0.3, 0.2, other.id) and second.id != first.id
    assert places(report(*axes(mt_id=-1), *key(0))) == [(0.85, 0.8)]


def test_ranges_need_not_start_at_zero_and_values_may_overshoot():
    report = panel({p.MT_X: p.Axis(-500, 1500), p.MT_Y: p.Axis(100, 200)})
    assert places(report(*finger(0, 1, 0, 230))) == [(0.25, 1.0)]


@pytest.mark.parametrize(("resolution", "size"), [(0, 0.02), (2, 0.1)])
def test_a_size_is_in_the_units_of_x_unless_it_has_a_resolution(resolution, size):
    sides = dict.fromkeys((p.MT_MAJOR, p.MT_MINOR), p.Axis(0, 255, resolution))
    report = panel(PLAIN | {p.MT_X: p.Axis(0, 1000, 10)} | sides)
    [contact] = report(*finger(0, 1, 5, 5), *axes(mt_major=40, mt_minor=10)).contacts
    assert contact.size == pytest.approx(size)


@pytest.mark.parametrize(
    ("low", "high", "value", "degrees"),
    [(-90, 90, 0, -90), (-90, 90, 90, 0), (-32, 32, -16, -135), (0, 1, 1, None)],
)
def test_orientation_runs_clockwise_from_up(low, high, value, degrees):
    report = panel(PLAIN | {p.MT_ORIENTATION: p.Axis(low, high)})
    [contact] = report(*finger(0, 1, 5, 5), *axes(mt_orientation=value)).contacts
    assert contact.angle == (None if degrees is None else pytest.approx(math.radians(degrees)))


def test_a_hovering_finger_is_nothing_and_a_palm_is_a_shield():
    report = panel()
    assert not report(*finger(0, 1, 500, 500), *axes(mt_distance=1)).contacts
    assert report(*axes(mt_distance=0)).contacts
    palm = report(*axes(mt_tool=2))
    assert (len(palm.contacts), len(palm.shields)) == (0, 1)


def test_type_a_contacts_keep_their_ids_whatever_their_order():
    report = panel()
    left, right = report(*axes(mt_x=100, mt_y=5), NEXT, *axes(mt_x=800, mt_y=5), NEXT).contacts
    moved = report(*axes(mt_x=780, mt_y=9), NEXT, *axes(mt_x=130, mt_y=9), NEXT).contacts
    assert [contact.id for contact in moved] == [right.id, left.id]
    assert [c.id for c in report(*axes(mt_x=130, mt_y=9), NEXT).contacts] == [left.id]


def test_type_a_tracking_ids_count_for_more_than_nearness():
    report = panel()
    [first] = report(*axes(mt_id=0, mt_x=100, mt_y=5), NEXT).contacts
    events = *axes(mt_id=1, mt_x=100, mt_y=5), NEXT, *axes(mt_id=0, mt_x=900, mt_y=5), NEXT
    assert [contact.id == first.id for contact in report(*events).contacts] == [False, True]


@pytest.mark.parametrize("lift", [[NEXT], key(0), [*axes(mt_major=0, mt_x=1, mt_y=1), NEXT]])
def test_type_a_has_three_ways_to_lift(lift):
    report = panel()
    assert report(*axes(mt_major=9, mt_x=1, mt_y=1), NEXT, *key(1)).contacts
    assert not report(*lift).contacts


@pytest.mark.parametrize(
    ("keys", "press"),
    [
        ({p.BTN_TOUCH, p.BTN_LEFT}, key),
        ({p.BTN_LEFT}, lambda value: key(value, p.BTN_LEFT)),
        (set(), lambda value: axes(abs_pressure=value * 50)),
    ],
)
def test_single_touch_presses_by_button_or_pressure(keys, press):
    report = panel(dict.fromkeys((p.ABS_X, p.ABS_Y, p.ABS_PRESSURE), RANGE), frozenset(keys))
    assert not report(*axes(abs_x=100, abs_y=200)).contacts
    [first], lifted, [second] = (report(*press(value)).contacts for value in (1, 0, 1))
    assert (first.x, first.y, lifted) == (0.1, 0.2, ()) and first.id != second.id


def test_after_dropped_events_in_a_log_only_what_goes_on_moving_stays_down():
    report = panel()
    moving, _ = report(*finger(0, 1, 100, 100), *finger(1, 2, 500, 500)).contacts
    assert report(DROPPED, *axes(mt_slot=0, mt_y=999)) is None
    for x in (110, 120, 130):
        reading = report(*axes(mt_x=x))
    assert places(reading) == [(0.13, 0.1)] and reading.contacts[0].id == moving.id
    assert len(report(*axes(mt_slot=2, mt_x=7, mt_y=7)).contacts) == 2  # it landed unseen
    assert not report(*axes(mt_slot=0, mt_id=-1), *key(0)).contacts


HEAD = "N: Panel\nI: 0003 0001 0001 0001\nA: 2f 0 9 0 0\nA: 35 0 1000 0 0\nA: 36 0 1000 0 0\n"
TAP = "".join(
    f"E: {time} {event}\n"
    for time, events in [
        ("1284881103.900000", ["0003 0039 0000", "0003 0035 0250", "0003 0036 0500"]),
        ("1284881104.150000", ["0003 0039 -001\t# a note"]),
    ]
    for event in [*events, "0000 0000 0000"]
)


def play(folder, text):
    (folder / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(EvemuLog(folder / "log").readings(SIZE))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_old_log_plays_from_zero_and_a_cut_line_is_counted(tmp_path, ending, caplog):
    down, up = play(tmp_path, (HEAD + TAP + "E: 12848").replace("\n", ending))
    assert (down.time, places(down), up.time, places(up)) == (0, [(0.25, 0.5)], 0.25, [])
    assert "line 12" in caplog.text


def test_a_log_may_begin_in_any_slot(tmp_path):
    note = "#     Event code 47 (ABS_MT_SLOT)\n#       Value      2\n"
    lift = TAP.replace("0003 0039 -001", "0003 002f 0002\nE: 1284881104.150000 0003 0039 -001")
    assert not play(tmp_path, note + HEAD + lift)[-1].contacts


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "not the evemu log"), (TAP, "evemu-describe"), (HEAD, "no events")]
    + [(HEAD.replace("0 1000", "0 0") + TAP, "not the evemu log")],
)
def test_a_file_that_cannot_play_says_why(tmp_path, text, words):
    with pytest.raises(UserError, match=words):
        play(tmp_path, text)


def test_real_logs_give_a_frame_for_each_report_and_an_id_for_each_landing(real_data):
    paths = sorted((real_data / "evemu").glob("*.events"))
    assert paths
    for path in paths:
        readings, text = list(EvemuLog(path).readings(SIZE)), path.read_text()
        ids = {contact.id for reading in readings for contact in reading.contacts}
        assert len(readings) == len(re.findall(r"^E: \S+ 0000 0000 ", text, re.M))
        assert len(ids) == len(re.findall(r"^E: \S+ 0003 0039 \d", text, re.M))
        assert not readings[-1].contacts


def assert_sendable(reading):
    decode_frame(encode_frame(Frame("", 0, 0, 0, "person", reading.contacts, reading.shields)))


_VALUES = st.integers(-1, 3) | st.integers(-(2**31), 2**31 - 1)
_CODES = [p.ABS_X, p.ABS_Y, p.ABS_PRESSURE, p.MT_SLOT, *p.MT_CODES]
_EVENTS = st.one_of(
    st.tuples(st.just(p.EV_ABS), st.sampled_from(_CODES), _VALUES).map(lambda event: [event]),
    st.builds(finger, _VALUES, _VALUES, _VALUES, _VALUES),
    st.sampled_from([[NEXT], [DROPPED], key(0), key(1), axes(mt_tool=2)]),
)
_RANGES = st.dictionaries(st.sampled_from(_CODES), st.builds(p.Axis, _VALUES, _VALUES, _VALUES))


@settings(max_examples=150)
@given(_RANGES, st.lists(st.lists(_EVENTS, max_size=6), max_size=5))
def test_no_events_give_a_frame_that_the_server_would_refuse(ranges, reports):
    report = panel(PLAIN | ranges)
    for events in reports:
        if reading := report(*(event for several in events for event in several)):
            assert_sendable(reading)


@given(data=damaged((HEAD + TAP * 2).encode()))
def test_a_damaged_log_is_refused_or_plays_forwards(tmp_path_factory, data):
    try:
        readings = play(tmp_path_factory.getbasetemp(), data)
    except UserError:
        return
    assert [r.time for r in readings] == sorted(r.time for r in readings)
    for reading in readings:
        assert_sendable(reading)


@pytest.mark.parametrize(
    ("press", "lift"),
    [
        (key(1), key(0)),
        (key(1), [*key(0), *axes(mt_x=1, mt_y=1)]),
        (axes(mt_id=0), axes(mt_id=-1)),
        (axes(mt_major=9), axes(mt_major=0)),
        (axes(mt_id=0, mt_pressure=9), axes(mt_pressure=0, mt_x=0, mt_y=0)),
        (axes(abs_pressure=9), axes(abs_pressure=0)),
        ([], []),
    ],
)
def test_a_panel_with_neither_slots_nor_type_a_reports_has_many_ways_to_lift(press, lift):
    report, seen = panel(), []
    for x in (100, 600):
        seen += report(*press, *axes(mt_x=x, mt_y=5)).contacts
        assert report(*axes(mt_x=x + 1)).contacts[0].id == seen[-1].id
        assert not report(*lift).contacts
    assert [(contact.id, contact.x) for contact in seen] == [(1, 0.1), (2, 0.6)]


def test_a_first_touch_on_an_edge_has_a_position_in_any_slot_and_in_single_touch():
    reading = panel()(*finger(0, 1, 500, 500), *axes(mt_slot=1, mt_id=2, mt_y=300))
    assert places(reading) == [(0, 0.3), (0.5, 0.5)]
    assert places(panel()(*key(1), *axes(abs_x=200))) == [(0.2, 0)]
