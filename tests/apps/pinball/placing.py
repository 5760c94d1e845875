"""Putting the ball of a running game where a test needs it."""


def place(table, at, velocity=0j):
    table.app.play.launch(0)
    ball = table.app.machine.balls[0]
    ball.at, ball.motion = at, velocity
    table.app.play._in_lane.clear()
    ball.sheltered_until = 0
    return ball


def drain(table):
    ball = place(table, 442.5 + 470j, 300j)
    run_until(table, lambda: ball not in table.app.machine.balls)
    table.step()


def run_until(table, condition, seconds=10):
    for _ in range(seconds * 60):
        if condition():
            return
        table.step()
    raise AssertionError(f"it did not happen within {seconds} s")


def count(table, kind):
    return sum(event.kind == kind for event in table.events)
