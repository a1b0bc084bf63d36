"""Runs 30 tasks with the search and with no search, and compares their test errors in equal time.

The eight larger tasks get a minute of all cores. The 22 of wide/ get 30 s of one core, and have peers.
"""

import argparse
import json
import os
import queue
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import Word, command, processor, settings

FASHION = "/usr/share/datasets/fashion-mnist"
# The default pipeline, with all of the time to itself.
NO_SEARCH: list[Word] = ["--trials", 1, *settings({"search.baselines": [], "final.models": 1})]
# Added to both errors of a series, so that a few mistakes more or less do not decide the mean.
SERIES_FLOOR = 0.01


@dataclass
class Task:
    path: str  # within the data folder
    values: dict[str, Any] = field(default_factory=dict)
    group: str = "larger"
    peer: float = 0  # MiniRocket's error, or the RMSE of the better of two forests


# Every second one has tight limits.
LARGER = {
    "cifar-10": Task("cifar-10", {"limits.parameters": 71_859}),
    "fashion": Task(FASHION, {"limits.parameters": 5000}),
    "watch-logs": Task("suite/watch-logs.tar.gz", {"data.group": "^s[0-9]+", "data.window": 100, "data.hop": 50}),
    "hand-signs": Task("suite/hand-signs.tar.gz", {"limits.parameters": 700}),
    "adult": Task("suite/adult.tar.gz"),
    "letters": Task("suite/letters.tar.gz", {"limits.parameters": 5000}),
    "concrete": Task("suite/concrete.tar.gz", {"data.label": "strength"}),
    "spoken-digits": Task("suite/spoken-digits.tar.gz", {"limits.parameters": 800}),
}


def wide_tasks(data: Path) -> dict[str, Task]:
    return {
        Path(path).stem: Task(f"wide/{path}", {}, "series", peers["MiniROCKET"])
        if path.startswith("series")
        else Task(f"wide/{path}", {"data.task": "regression"}, "tables", min(peers.values()))
        for path, peers in json.loads((data / "wide/peers.json").read_text()).items()
    }


def error_of(words: list[Word]) -> float:
    """The share of wrong test answers, or the RMSE."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*map(str, words), "--out", folder], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        result = json.loads(Path(folder, "result.json").read_text())
    return float(result["test_rmse"] if "test_rmse" in result else 1 - result["test_accuracy"])


def errors_on_one_core_each(runs: list[list[Word]]) -> list[float]:
    free: queue.Queue[int] = queue.Queue()
    for core in os.sched_getaffinity(0):
        free.put(core)

    def pinned(words: list[Word]) -> float:
        core = free.get()
        try:
            return error_of(["taskset", "-c", core, *words])
        finally:
            free.put(core)

    with ThreadPoolExecutor(free.qsize()) as pool:
        return list(pool.map(pinned, runs))


def ratio(task: Task, error: float, other: float) -> float:
    floor = SERIES_FLOOR if task.group == "series" else 0
    if not error + floor or not other + floor:
        raise SystemExit(f"{task.path} is saturated: some arm made no mistake, so there is no ratio")
    return (error + floor) / (other + floor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with cifar-10/, suite/ and wide/")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--only", nargs="+", help="tasks, or the groups larger, series and tables")
    parser.add_argument("--search-only", action="store_true")
    parser.add_argument("--other", type=Path, metavar="NAS_RUN", help="another release, for the larger tasks")
    arguments = parser.parse_args()
    ratios: dict[str, list[float]] = {}
    print(f"{processor()}. Test errors for each seed")
    for name, task in (LARGER | wide_tasks(arguments.data)).items():
        if arguments.only and not {name, task.group} & set(arguments.only):
            continue
        arms: dict[str, list[Word]] = {"search": [command("nas-run")]}
        arms |= {} if arguments.search_only else {"no search": [command("nas-run"), *NO_SEARCH]}
        arms |= {"other": [arguments.other]} if arguments.other and not task.peer else {}
        words: list[Word] = ["--data", arguments.data / task.path, "--time", "30s" if task.peer else "1m"]
        runs = [
            [*arm, *words, *settings(task.values), "--seed", seed] for arm in arms.values() for seed in arguments.seeds
        ]
        errors = iter(errors_on_one_core_each(runs) if task.peer else map(error_of, runs))
        means = {}
        for arm in arms:
            found = [next(errors) for _ in arguments.seeds]
            means[arm] = statistics.mean(found)
            print(f"{name:28} {arm:10}", *(f"{error:.4f}" for error in found), flush=True)
            if task.peer:
                ratios.setdefault(f"{arm} over the peer, {task.group}", []).append(ratio(task, means[arm], task.peer))
            if arm != "search":
                ratios.setdefault(f"search over {arm}", []).append(ratio(task, means["search"], means[arm]))
    for what, found in sorted(ratios.items()):
        print(f"{what}: {statistics.geometric_mean(found):.3f} in {len(found)} tasks, at worst {max(found):.2f}")


if __name__ == "__main__":
    main()
