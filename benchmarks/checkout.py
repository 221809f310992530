"""Where things are. Importing this also makes the tests' helpers importable, as `support`."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benchmarks" / "data"
PUBLIC_DATA = ROOT.parent / "shared" / "bench"

sys.path.insert(0, str(ROOT / "tests"))
