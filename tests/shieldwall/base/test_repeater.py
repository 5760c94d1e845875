from shieldwall._base.repeater import Repeater


def test_repeats_come_oldest_first_and_never_just_before_a_new_state():
    repeater = Repeater(interval=4)
    repeater.hold("a", "first", 0)
    repeater.hold("b", "second", 1)
    assert list(repeater.due(6)) == []
    assert list(repeater.due(11)) == [("first", 4), ("second", 5), ("first", 8)]
