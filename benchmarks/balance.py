"""The balance of base defence and hockey, in matches between scripted players with human limits.

A player reacts after 250 ms, moves at 1 m/s at most, aims unsteadily, and has one finger and one
hand. Every match has the default settings, and the figures do not depend on the machine's speed.
"""

import argparse
import json
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any, NamedTuple

from _report import report
from support.matches import defense, hockey
from support.matches.limits import DEVICES, SIZE, play

PLAYERS: dict[str, dict[str, Any]] = {
    "tapper": {"taps": 1},  # it goes from one cannon to the other
    "masher": {"taps": 8},
    "aimer": {},
    "blocker": {"blocks": True},
    "batter": {"bats": True},
    "aimer with a mug": {"parks": defense.a_mug},
    "mug alone": {"fires": False, "parks": defense.a_mug},
    "wall alone": {"fires": False, "parks": defense.a_wall},
}
ROUND_ROBIN = "tapper", "masher", "aimer", "blocker", "batter"
GAMES = "defense", "hockey"
LEVELS = "easy", "normal", "hard"
# The least and most wins, in per cent, of the first of a pair.
TARGETS = {
    ("tapper", "normal"): (None, 10),
    ("masher", "normal"): (None, 10),
    ("aimer", "normal"): (None, 25),
    ("blocker", "normal"): (60, 85),
    ("blocker", "tapper"): (90, None),
    ("blocker", "masher"): (90, None),
    ("blocker", "aimer"): (90, None),
    ("batter", "blocker"): (50, None),
    ("aimer with a mug", "aimer"): (50, None),
    ("mug alone", "normal"): (None, 0),
    ("wall alone", "normal"): (None, 0),
}
HOCKEY = [
    ("finger", "plays", "easy"),
    ("finger", "plays", "normal"),
    ("finger", "plays", "hard"),
    ("hand", "plays", "normal"),
    ("mug", "plays", "normal"),
    ("hand", "waves", "normal"),
    ("mug", "parks", "normal"),
]


class Result(NamedTuple):
    won: bool
    seconds: float
    lead: int  # in hits or goals, at the end


class Matches:
    """Plays matches in a pool of processes. With a file, each match is played only once."""

    def __init__(self, pool: ProcessPoolExecutor, seeds: Sequence[int], file: Path | None) -> None:
        self._pool, self._seeds, self._file = pool, seeds, file
        lines = file.read_text().splitlines() if file and file.exists() else []
        self._known = {(name, seed): Result(*rest) for name, seed, *rest in map(json.loads, lines)}

    def results(self, game: Callable[..., Result], *settings: object) -> list[Result]:
        name = repr(settings)
        missing = [seed for seed in self._seeds if (name, seed) not in self._known]
        played = self._pool.map(partial(game, *settings), missing)
        for seed, result in zip(missing, played, strict=True):
            self._known[name, seed] = result
            if self._file:
                with self._file.open("a") as file:
                    print(json.dumps([name, seed, *result]), file=file)
        return [self._known[name, seed] for seed in self._seeds]


def pairs() -> list[tuple[str, str]]:
    among = [(b, a) for a, b in combinations_with_replacement(ROUND_ROBIN, 2)]
    levels = [("aimer", "easy"), ("blocker", "easy"), ("blocker", "hard"), ("batter", "hard")]
    return list(dict.fromkeys([*TARGETS, ("batter", "normal"), *levels, *among]))


def match(first: str, second: str, device: str, size: tuple[float, float], seed: int) -> Result:
    """Play one match. Two players change sides with each seed."""
    rules = {"computer_level": second} if second in LEVELS else {}
    one = defense.Player(device, **PLAYERS[first])
    other = None if rules else defense.Player(device, **PLAYERS[second])
    side = 1 if rules else seed % 2
    game, seconds = play("defense", *((other, one) if side else (one, other)), seed, rules, size)
    own, enemy = game.teams[side], game.teams[1 - side]
    return Result(game.winner is own, seconds, own.hits_left - enemy.hits_left)


def hockey_match(
    holds: str, style: str, level: str, size: tuple[float, float], seed: int
) -> Result:
    rules = {"computer_level": level}
    game, seconds = play("hockey", None, hockey.Player(holds, style), seed, rules, size)
    status = game.status()
    return Result(
        status["winner"] == "blue", seconds, status["goals"]["blue"] - status["goals"]["red"]
    )


def show_hockey(name: str, results: list[Result]) -> None:
    report(f"{name}, wins", 100 * statistics.mean(r.won for r in results), "%")
    report(f"{name}, mean lead", statistics.mean(r.lead for r in results), "goals")
    report(f"{name}, median", statistics.median(r.seconds for r in results), "s")


def show(device: str, pair: tuple[str, str], results: list[Result]) -> None:
    name, (least, most) = f"{device}: {pair[0]} v {pair[1]}", TARGETS.get(pair, (None, None))
    wins, times = 100 * statistics.mean(r.won for r in results), [r.seconds for r in results]
    if least is not None and most is not None:
        report(f"{name}, wins", wins, "%", least=least)
    report(f"{name}, wins", wins, "%", most=most, least=least if most is None else None)
    report(f"{name}, mean lead", statistics.mean(r.lead for r in results), "hits")
    even = pair[0] == pair[1] or pair == ("blocker", "normal")
    report(f"{name}, median", statistics.median(times), "s", least=60 if even else None)
    report(f"{name}, shortest", min(times), "s", least=30)
    report(f"{name}, longest", max(times), "s", most=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50, help="matches for each pair")
    parser.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--devices", nargs="+", choices=DEVICES, default=list(DEVICES))
    parser.add_argument("--pairs", nargs="+", metavar="A:B", help="such as blocker:normal")
    parser.add_argument("--size", nargs=2, type=float, default=SIZE, metavar="MM")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="results, to continue a run")
    options = parser.parse_args()
    chosen = [tuple(pair.split(":")) for pair in options.pairs] if options.pairs else pairs()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with ProcessPoolExecutor(options.jobs) as pool:
        matches, size = Matches(pool, seeds, options.keep), tuple(options.size)
        for device in options.devices if "defense" in options.games else ():
            for first, second in chosen:
                show(device, (first, second), matches.results(match, first, second, device, size))
        for holds, style, level in HOCKEY if "hockey" in options.games else ():
            results = matches.results(hockey_match, holds, style, level, size)
            show_hockey(f"hockey: a {holds} that {style} v {level}", results)


if __name__ == "__main__":
    main()
