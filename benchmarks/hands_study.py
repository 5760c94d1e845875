"""Wilson and others' three tasks under each technique, played by SCRIPTED hands, not people.

The script plays the same way under every technique, through a jittery 30 Hz sensor. So this shows
what each technique's physics allows, and nothing of the strategies that it leads people to.
"""

from statistics import mean

from _report import report
from support.players import Player

TECHNIQUES = ("force", "joints", "proxy", "particles", "hybrid")
SEEDS = range(3)
PATIENCE = 45  # seconds, which is the time of a trial that was not finished
TIE = 0.05  # times closer than this share are called the same
TASKS = {
    "place": ("place", lambda player: [player.place()]),
    "sort, one hand": ("sort", lambda player: [player.sort()]),
    "sort, two hands": ("sort", lambda player: [player.sort((0,)), player.sort((1,))]),
    "steer": ("steer", lambda player: [player.steer()]),
}


def trial(scene, hands, technique, seed):
    player = Player(scene, technique, seed)
    status = player.play(*hands(player), patience=PATIENCE)
    done = status["phase"] == "done"
    return {
        "done": done,
        "seconds": status["seconds"] if done else PATIENCE,
        "error": status["error_mm"],
        "mistakes": status["mistakes"],
        "overshoot": mean(player.overshoots.values() or [0]),
    }


def verdict(claim, winners, losers):
    """Each is a list of times; the claim is that every winner beats every loser."""
    ratio = max(winners) / min(losers)
    word = "agrees" if ratio < 1 - TIE else "disagrees" if ratio > 1 + TIE else "no difference"
    print(f"  {claim:<62}{word} (time ratio {ratio:.2f})")


if __name__ == "__main__":
    print(f"Scripted hands; means of {len(SEEDS)} trials; one unfinished counts as {PATIENCE} s.")
    print(f"{'task':<17}{'technique':<11}finished  seconds  error mm  mistakes  overshoot mm")
    results = {}
    for task, (scene, hands) in TASKS.items():
        for technique in TECHNIQUES:
            trials = [trial(scene, hands, technique, seed) for seed in SEEDS]
            row = results[task, technique] = {k: mean(t[k] for t in trials) for k in trials[0]}
            error = f"{row['error']:.1f}" if row["error"] else ""
            overshoot = f"{row['overshoot']:.1f}" if scene == "place" else ""
            print(
                f"{task:<17}{technique:<11}{row['done']:>8.0%}{row['seconds']:>9.1f}"
                f"{error:>10}{row['mistakes']:>10.1f}{overshoot:>14}",
                flush=True,
            )

    def times(task, *techniques):
        return [results[task, technique]["seconds"] for technique in techniques]

    print("Against the paper:")
    force, *others = (results["place", technique]["overshoot"] for technique in TECHNIQUES)
    word = "agrees" if force > 2 * max(others) else "disagrees"
    print(f"  {'direct force overshoots':<62}{word} ({force:.0f} mm; others {max(others):.0f})")
    verdict(
        "joints are best at placing",
        times("place", "joints"),
        times("place", "force", "proxy", "particles"),
    )
    for task in ("sort, one hand", "sort, two hands"):
        verdict(
            f"proxies and particles beat joints at: {task}",
            times(task, "proxy", "particles"),
            times(task, "joints"),
        )
    verdict(
        "... if, as people did, only they are played with two hands",
        times("sort, two hands", "proxy", "particles"),
        times("sort, one hand", "joints"),
    )
    verdict(
        "particles beat proxies at steering", times("steer", "particles"), times("steer", "proxy")
    )
    finished = mean(results[task, "hybrid"]["done"] for task in TASKS)
    report("trials finished with the default technique", 100 * finished, "%", least=100)
