import cmath
import math

import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shieldwall_apps.pinball._loader import STANDARD_TEXT, read_playfield
from shieldwall_apps.pinball._physics.ball import SteelBall
from shieldwall_apps.pinball._physics.machine import Machine
from shieldwall_apps.pinball._playfield.geometry import area_within, dot, pair
from shieldwall_apps.pinball._playfield.viewport import Viewport
from shieldwall_server.api import App
from support.firing_range import open_range, play

angles = st.floats(0, math.tau)


def build(text=STANDARD_TEXT):
    """Return a machine without a game, in a world of its own."""

    class Bare(App):
        def start(self):
            playfield = read_playfield(text)
            self.machine = Machine(self.world, playfield, Viewport(playfield, self.world.size))
            self.machine.hits = self.hits = []

        def on_tick(self):
            self.hits += self.machine.drive()

        def on_hit(self, entity, other, at):
            self.hits += filter(None, [self.machine.react(entity, other, at)])

    simulation = open_range(Bare)
    machine = simulation.run.app.machine
    machine.simulation = simulation
    return machine


@pytest.fixture
def machine():
    return build()


def run(machine, ticks=1):
    machine.hits.clear()
    play(machine.simulation, ticks)
    return list(machine.hits)


def bare(bounce=1.0, extra=""):
    """The standard outline and flippers, and nothing that kicks."""
    text = STANDARD_TEXT.partition("# It kicks")[0] + extra
    return build(text.replace("[outline]", f"[outline]\nbounce = {bounce}"))


@settings(max_examples=15)
@given(
    st.floats(100, 780),
    st.floats(100, 230),
    st.floats(0, 1800),
    angles,
    st.sampled_from((0, 0.45, 1)),
)
def test_no_passive_bounce_adds_energy(x, y, speed, angle, bounce):
    machine = bare(bounce)
    ball = machine.add_ball(complex(x, y), cmath.rect(speed, angle))
    least = math.inf
    for _ in range(150):
        energy = abs(ball.motion) ** 2 / 2 - dot(machine.gravity, ball.at)
        least = min(least, energy)
        assert energy <= least + abs(machine.gravity) * 2  # what a rise of two units would add
        run(machine)


@settings(max_examples=15)
@given(st.floats(-18, 18), st.floats(200, 1700), st.floats(0, 1700), angles)
def test_two_balls_exchange_momentum_as_the_elastic_formula_says(miss, speed, other_speed, angle):
    machine, way = bare(), cmath.rect(1, angle)
    machine.simulation.run.world.space.gravity = 0, 0
    one = machine.add_ball(442 + 200j - 30 * way, speed * way)
    other = machine.add_ball(442 + 200j + miss * 1j * way, -other_speed * way)
    ticks = 0
    while not any(hit.part is other for hit in run(machine)):
        ticks += 1
        assume(ticks < 10)  # the lightest graze makes no sound
    normal = complex(math.sqrt(19**2 - miss**2), miss) / 19 * way
    swapped = normal * dot((speed + other_speed) * way, normal)
    for ball, expected in ((one, speed * way - swapped), (other, swapped - other_speed * way)):
        assume(abs(expected) < 1800)
        assert ball.motion == pytest.approx(expected, abs=0.015 * (speed + other_speed))


def test_a_raised_flipper_cradles_a_ball_from_the_inlane(machine):
    flipper = machine.flippers[0]
    flipper.pressed, ball = True, machine.add_ball(287 + 322j, 130j)
    run(machine, 240)
    resting = ball.at
    run(machine, 300)
    assert abs(ball.at - resting) < 0.01
    assert flipper.gap(ball.at)[0] == pytest.approx(9.5, abs=0.1)


@pytest.mark.parametrize("side", [0, 1])
def test_a_flipper_throws_further_and_flatter_from_its_tip(side):
    throws = []
    for along in (10, 21, 32, 43, 54):
        machine = bare()
        flipper = machine.flippers[side]
        ball = machine.add_ball(
            flipper.pivot + flipper.heading * complex(along, 19 * (2 * side - 1))
        )
        flipper.pressed = True
        run(machine, 5)
        throws.append(ball.motion)
    heights = [throw.imag**2 for throw in throws]
    leans = [throw.real / abs(throw) * (1 - 2 * side) for throw in throws]
    assert heights == sorted(heights) and leans == sorted(leans)
    assert abs(throws[-1]) > 1.6 * abs(throws[0])


def test_a_flipper_stalls_rather_than_crush_a_ball_through_a_wall():
    machine = bare(extra="[[wall]]\npoints = [[340, 392], [440, 412]]")
    flipper = machine.flippers[0]
    flipper.throw = lambda *_: None
    flipper.pressed, ball = True, machine.add_ball(400 + 425j)
    for _ in range(60):
        run(machine)
        assert flipper.gap(ball.at)[0] > 9
        assert ball.at.real > 440 or ball.at.imag > 392 + (ball.at.real - 340) / 5 + 11


@settings(max_examples=15)
@given(st.floats(100, 780), st.floats(100, 230), angles)
def test_a_ball_at_any_speed_stays_inside_the_outline(x, y, angle):
    machine, field = bare(), area_within(read_playfield().outline.points).buffer(-11)
    ball = machine.add_ball(complex(x, y), cmath.rect(1e6, angle))
    for _ in range(60):
        run(machine)
        assert shapely.contains_xy(field, *pair(ball.at))


def test_a_strong_shot_rides_the_ramp_over_a_ball_below_and_into_the_inlane(machine):
    ramp = machine.ramps[0]
    ball = machine.add_ball(ramp.mouth - 20 * ramp.inward, 1000 * ramp.inward)
    run(machine, 12)
    below = machine.add_ball(ball.at + ball.motion / 60)
    assert ball.ramp is ramp and not any(isinstance(hit.part, SteelBall) for hit in run(machine, 4))
    machine.remove_ball(below)
    while ball.ramp:
        run(machine)
    assert abs(ball.at - ramp.points[-1]) < 5


def test_a_weak_shot_rolls_back_out_of_the_ramp(machine):
    ramp = machine.ramps[0]
    ball = machine.add_ball(ramp.mouth - 20 * ramp.inward, 400 * ramp.inward)
    hits = run(machine, 60)
    assert [hit.at for hit in hits if hit.part is ramp] == [ramp.mouth]
    assert ball.ramp is None and ball.at.imag > ramp.mouth.imag


def test_balls_on_one_ramp_collide(machine):
    ramp = machine.ramps[0]
    slow, fast = (
        machine.add_ball(ramp.place(90)[0]),
        machine.add_ball(ramp.place(40)[0], 1000 * ramp.inward),
    )
    slow.enter(ramp, 90)
    fast.enter(ramp, 40)
    run(machine, 6)
    assert fast.along < slow.along and slow.speed > 800 > 0 > fast.speed


def test_a_magnet_bends_a_path_only_while_it_is_on():
    ends = []
    for on in (False, True):
        machine = build()
        magnet = machine.magnets[1]
        magnet.on, ball = on, machine.add_ball(magnet.at - 25 - 40j, 400j)
        run(machine, 12)
        ends.append(ball.at.real - magnet.at.real)
    assert ends[0] == pytest.approx(-25) and ends[1] > -10


@pytest.mark.parametrize("speed", [820, 1000, 1170])
def test_every_launch_passes_the_gate_and_none_comes_back(machine, speed):
    ball = machine.add_ball(819 + 412j, -1j * speed)
    run(machine, 60)
    assert ball.at.real < 795
    ball.at, ball.motion = 815 + 125j, 1500j
    run(machine, 30)
    assert ball.at.real < 795
