"""Ten thousand shots at a 4 mm ruler, for each way that it moves."""

from _report import report
from support.firing_range import MOTIONS, fire_at_ruler

SHOTS = 10_000

if __name__ == "__main__":
    for motion in MOTIONS:
        passed, bounced = fire_at_ruler(motion, SHOTS)
        report(f"{motion} ruler: passed through, of {SHOTS} ({bounced} bounced)", passed, most=0)
