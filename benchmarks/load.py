"""How loading and scoring grow with the number of stored replies. Prints `name value` lines."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import selfknow as sk

USUAL = 10_000
# Each load gets its own process, for its peak memory. Imports are left out of the time, or they would hide the growth.
LOAD = """
import resource, sys, time
from selfknow.api import load
began = time.perf_counter()
rows = len(load(sys.argv[1]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
print([rows, time.perf_counter() - began, peak])
"""


def store_of(folder: Path, seed_lines: list[str], replies: int) -> Path:
    """Simulated replies with their working, copied under new keys until there are enough."""
    folder.mkdir()
    with (folder / "replies.jsonl").open("w") as file:
        for number in range(replies):
            print(json.dumps(json.loads(seed_lines[number % len(seed_lines)]) | {"key": str(number)}), file=file)
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        problems = sk.multiplication(range(2, 7), per_size=500)
        sk.run("simulated:calibrated", problems, ["forecast", "vanilla", "rigor", "mandatory"], data=f"{scratch}/seed")
        lines = next(Path(scratch, "seed").glob("*.jsonl")).read_text().splitlines()
        replies = [line for line in lines if '"kind":"reply"' in line]
        seconds = []
        for count in (USUAL, 10 * USUAL):
            folder = store_of(Path(scratch, str(count)), replies, count)
            rows, took, peak = json.loads(subprocess.check_output([sys.executable, "-c", LOAD, folder]))
            print(f"{rows:,} replies: {took:.1f} s, {peak:.2f} GiB", file=sys.stderr)
            seconds.append(took)
    print(f"load_growth {seconds[1] / seconds[0]:.2f}")


if __name__ == "__main__":
    main()
