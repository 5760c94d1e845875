"""How every benchmark prints its figures, and reaches the scenes that it shares with the tests."""

import os
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))


def report(
    name: str, value: float, unit: str = "", most: float | None = None, least: float | None = None
) -> None:
    target = ""
    if most is not None:
        target = f"{'ok   ' if value <= most else 'SHORT'} (at most {most:g})"
    if least is not None:
        target = f"{'ok   ' if value >= least else 'SHORT'} (at least {least:g})"
    print(f"{name:<64}{value:>10.4g} {unit:<8}{target}", flush=True)
