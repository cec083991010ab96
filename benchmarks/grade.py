"""Replies graded a second, by `selfknow grade` and by math-verify: python benchmarks/grade.py [REPLIES.jsonl]"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import peers

from selfknow.cli.grade import grade

RECORDED = Path(__file__).parents[1] / "tests" / "records" / "447ff6e"
COUNT = 2000
# The peer only reads answers. Each side is timed in processor time, after its imports and a warm-up.
PEER = """
import json, sys, time
from math_verify import parse, verify
rows = json.load(sys.stdin)
verify(parse("6"), parse("Answer: 6"))
start = time.process_time()
for row in rows:
    verify(parse(str(int(row["a"]) * int(row["b"]))), parse(row["reply"]))
print(time.process_time() - start)
"""


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def recorded() -> list[dict]:
    """Returns a seeded sample of SmolLM3-3B's attempts at one multiplication."""
    rows = []
    for record in (record for path in sorted(RECORDED.rglob("*.jsonl")) for record in lines(path)):
        if record.get("kind") == "reply" and record["about"]["wants"] != "confidence":
            first, *others = record["about"]["problems"]
            if first["task"] == "multiplication" and not others:
                rows.append(first["detail"] | {"reply": record["settings"].get("start", "") + record["reply"]["text"]})
    return random.Random(0).sample(rows, min(COUNT, len(rows)))


def made_up() -> list[dict]:
    """Returns replies in the usual forms, for a checkout with no recorded replies."""
    draws, rows = random.Random(0), []
    for _ in range(COUNT):
        a, b = draws.randrange(100, 10**5), draws.randrange(11, 100)
        tens, units = b - b % 10, b % 10
        work = f"{a} × {tens} = {a * tens}\n{a} × {units} = {a * units}\n{a * tens} + {a * units} = {a * b}\n"
        ending = draws.choice([f"Answer: {a * b}", f"\\boxed{{{a * b}}}", f"The product is **{a * b + 10:,}**."])
        rows.append(
            {"a": a, "b": b, "reply": f"Confidence: {draws.randrange(100)}%\n{draws.choice([work, ''])}{ending}"}
        )
    return rows


def main() -> None:
    rows = lines(Path(sys.argv[1])) if sys.argv[1:] else recorded() or made_up()
    rows = [{"id": 0, "a": str(row["a"]), "b": str(row["b"]), "reply": row["reply"]} for row in rows]
    peer = subprocess.run(
        [peers.python(), "-c", PEER], input=json.dumps(rows), stdout=subprocess.PIPE, text=True, check=True
    )
    grade(0, "2", "3", "Answer: 6")
    start = time.process_time()
    for row in rows:
        grade(**row)
    ours, theirs = time.process_time() - start, float(peer.stdout)
    print(
        f"{len(rows)} replies: {len(rows) / ours:.0f} a second, math-verify {len(rows) / theirs:.0f}", file=sys.stderr
    )
    print(f"grade_vs_math_verify {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
