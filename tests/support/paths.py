"""Where the checkout's own files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
GOLDEN = ROOT / "tests" / "golden"
BESIDE_CHECKOUT = ROOT.parent / "shared"  # third-party data and tools, which are not committed
CASES = ROOT / "tests/sensor/cases"  # made-up files in the manner of other programs
