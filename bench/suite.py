"""Runs eight tasks with the search and with no search, and compares their test errors in equal time."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from common import Word, command, processor, settings

FASHION = "/usr/share/datasets/fashion-mnist"
# The data's path within the data folder, and the settings. Every second task has tight limits.
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "cifar-10": ("cifar-10", {"limits.parameters": 71_859}),
    "fashion": (FASHION, {"limits.parameters": 5000}),
    "watch-logs": ("suite/watch-logs.tar.gz", {"data.group": "^s[0-9]+", "data.window": 100, "data.hop": 50}),
    "hand-signs": ("suite/hand-signs.tar.gz", {"limits.parameters": 700}),
    "adult": ("suite/adult.tar.gz", {}),
    "letters": ("suite/letters.tar.gz", {"limits.parameters": 5000}),
    "concrete": ("suite/concrete.tar.gz", {"data.label": "strength"}),
    "spoken-digits": ("suite/spoken-digits.tar.gz", {"limits.parameters": 800}),
}
# The first seed, with all of the time to itself.
NO_SEARCH: list[Word] = ["--trials", 1, *settings({"search.baselines": []})]


def error_of(words: list[Word]) -> float | None:
    """The share of wrong test answers, or the RMSE. None if the command refuses the task."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*map(str, words), "--out", folder], capture_output=True, text=True, check=False)
        if done.returncode == 2:
            return None
        if done.returncode:
            raise SystemExit(done.stderr)
        result = json.loads(Path(folder, "result.json").read_text())
    return float(result["test_rmse"] if "test_rmse" in result else 1 - result["test_accuracy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with cifar-10/ and suite/")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--time", default="1m")
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--other", type=Path, metavar="NAS_RUN", help="another release's command, to compare with")
    arguments = parser.parse_args()
    arms: dict[str, list[Word]] = {"search": [command("nas-run")], "no search": [command("nas-run"), *NO_SEARCH]}
    arms |= {"other": [arguments.other]} if arguments.other else {}
    ratios: dict[str, list[float]] = {name: [] for name in arms if name != "search"}
    print(f"{processor()}. Test errors for each seed")
    for task in arguments.only:
        path, values = TASKS[task]
        words: list[Word] = ["--data", arguments.data / path, "--time", arguments.time, *settings(values)]
        means = {}
        for name, start in arms.items():
            errors = [error_of([*start, *words, "--seed", seed + 1]) for seed in range(arguments.seeds)]
            known = [error for error in errors if error is not None]
            print(f"{task:14} {name:10}", *([f"{error:.4f}" for error in known] or ["cannot run it"]), flush=True)
            if known:
                means[name] = statistics.mean(known)
        if 0 in means.values():
            raise SystemExit(f"{task} is saturated: some arm made no mistake, so there is no ratio")
        for name in ratios.keys() & means.keys():
            ratios[name].append(means["search"] / means[name])
    for name, found in ratios.items():
        if found:
            print(f"Our error against {name}, over {len(found)} tasks: {statistics.geometric_mean(found):.3f}")


if __name__ == "__main__":
    main()
