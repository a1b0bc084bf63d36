"""Times each feature through the interfaces that users call, on a small input and on one ten times as large, beside the
fastest peer. Run it with the peers' Python.

A command's time includes its start. A peer runs in this process, so its start and its imports are not counted.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, Word, processor, run

sys.path.insert(0, str(BUILD / "python"))
from wide_inputs import Inputs
from wide_rows import ROWS, Job

# A child's peak memory starts at its parent's, so a small program stands between.
MEASURE = """
import os, subprocess, sys, time
start = time.monotonic()
job = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(job.pid, 0)
print([time.monotonic() - start, usage.ru_maxrss / 1000])
sys.exit(status != 0)
"""


def measure(job: Job) -> tuple[float, float]:
    """Seconds, and for a command its peak megabytes. A function may give its own seconds."""
    if callable(job):
        start = time.monotonic()
        told = job()
        return told if type(told) is float else time.monotonic() - start, 0
    words: list[Word] = [sys.executable, "-S", "-c", MEASURE, *job]
    seconds, megabytes = json.loads(run(words))
    return seconds, megabytes


def best_in_turns(jobs: list[Job], rounds: int) -> list[tuple[float, float]]:
    found = []
    for _ in range(rounds):
        for job in jobs:
            time.sleep(0.2)  # idle threads of the one before stop spinning
            found.append(measure(job))
    return [min(found[i :: len(jobs)]) for i in range(len(jobs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[row.make.__name__ for row in ROWS], metavar="ROW")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the inputs")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs and the models")
    arguments = parser.parse_args()
    print(f"{processor()}, {len(os.sched_getaffinity(0))} cores, seed {arguments.seed}\n")
    print(
        "| Work | Through | Small | Ten times that | Growth of time, memory | Peer | Its time over ours: small, large |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Inputs(arguments.keep or Path(temporary), arguments.seed)
        for row in ROWS:
            if arguments.only and row.make.__name__ not in arguments.only:
                continue
            small, large = (best_in_turns(row.make(inputs, n), arguments.rounds) for n in (row.count, 10 * row.count))
            growth = ", ".join(f"{big / little:.1f}" for little, big in zip(small[0], large[0], strict=True) if little)
            ratios = ", ".join(f"{size[1][0] / size[0][0]:.1f}" for size in (small, large) if row.peer)
            cells = [row.work.format(row.count), row.interface, f"{small[0][0]:.3f} s", f"{large[0][0]:.2f} s"]
            print("|", " | ".join([*cells, growth, row.peer, ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
