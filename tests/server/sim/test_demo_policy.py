import pytest

from shieldwall import Frame
from shieldwall_server._sim.demo_policy import Control, DemoPolicy
from shieldwall_server.api import App

PERSON, DEMO, REPLAY = (Frame(name, 0, 0, 0.0, name) for name in ("person", "demo", "replay"))


class Canvas(App):
    keeps_work = plays_demo = True


@pytest.mark.parametrize(
    ("ticks", "state", "interrupted"),
    [
        ([[]], Control.OPEN, False),
        ([[REPLAY]], Control.AUTOMATED, False),
        ([[PERSON]], Control.ATTENDED, False),
        ([[REPLAY], [PERSON]], Control.MIXED, True),
        ([[REPLAY, PERSON]], Control.MIXED, False),
        ([[REPLAY, PERSON], [PERSON]], Control.MIXED, True),
    ],
)
def test_a_person_ends_only_a_run_in_which_automated_input_has_acted(ticks, state, interrupted):
    policy = DemoPolicy(Canvas, True, 0)
    results = [policy.observe(active, demo_is_playing=False) for active in ticks]
    assert (policy.state, results[-1]) == (state, interrupted)


def test_a_person_ends_a_demo_that_has_not_moved_yet():
    assert DemoPolicy(Canvas, True, 0).observe([PERSON], demo_is_playing=True)


def test_automated_input_is_ignored_until_people_have_been_gone_for_the_limit():
    policy, seen = DemoPolicy(Canvas, True, 50), []
    for active in ([PERSON], [], [], []):
        policy.observe(active, demo_is_playing=False)
        seen.append((policy.time_out(2), policy.accepts(DEMO), policy.accepts(PERSON)))
    assert seen == [(False, False, True)] * 2 + [(True, True, True), (False, True, True)]


def test_an_ordinary_app_never_gets_the_demo_and_takes_a_replay_as_a_person():
    policy = DemoPolicy(App, True, 0)
    assert not policy.accepts(DEMO)
    policy.observe([REPLAY], demo_is_playing=False)
    assert policy.state is Control.ATTENDED
    assert policy.accepts(REPLAY)
