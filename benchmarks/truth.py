"""The game of tests/timelines/test_truth.py, played long.

python3 scripts/dev.py bench truth [STEPS] [PROCESSES] [FIRST_SEED]
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.family_game import Game

STEPS_IN_A_GAME = 125


def play(seed: int) -> Counter[str]:
    """Three games in four have a model."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            return Game(seed, Path(folder) / "game.db", with_model=seed % 4 != 3).play(STEPS_IN_A_GAME)
        except Exception as error:
            print(f"Seed {seed} failed: {error!r:.400}", flush=True)
            return Counter(failures=1)


def main(steps: int = 100_000, processes: int = 2, first_seed: int = 0) -> int:
    tally: Counter[str] = Counter()
    with ProcessPoolExecutor(processes) as pool:
        for games, result in enumerate(
            pool.map(play, range(first_seed, first_seed + steps // STEPS_IN_A_GAME)), 1
        ):
            tally += result
            if games % 8 == 0:
                print(f"{games * STEPS_IN_A_GAME:,} steps, {tally['failures']} failed games", flush=True)
    for name, number in tally.most_common():
        print(f"{name:22}{number:>8,}")
    return 1 if tally["failures"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
