"""Ten thousand shots at a 4 mm ruler, for each way that it moves and each kind of shot."""

import argparse

from _report import report
from support.firing_range import MOTIONS, fire_at_ruler

KINDS = {"side": {}, "ends": {"at_ends": True}, "side, in a walled crowd": {"crowded": True}}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=10_000)
    shots = parser.parse_args().shots
    for motion in MOTIONS:
        for kind, options in KINDS.items():
            result, name = fire_at_ruler(motion, shots, **options), f"{motion} ruler, {kind}"
            report(f"{name}: passed ({result.bounced} bounced)", result.passed, most=0)
        report(
            f"{motion} ruler: through a wall ({result.collided} collided)", result.escaped, most=0
        )
