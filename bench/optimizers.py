"""Compares optimizers on a table such as NAS-Bench-Macro: the distance from its best network, in accuracy points.

Run it with the peers' Python: bench/optimizers.py TABLE [SEEDS] [OPTIMIZER...]
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import optuna
from common import ROOT, Word, command, run, settings

BUDGETS = (50, 100)


def ours(table: Path, optimizer: str, seed: int) -> list[float]:
    chosen = {"oracle.command": [sys.executable, "-S", str(ROOT / "examples/table_worker.py"), str(table)]}
    other = {} if optimizer == "guided" else {"search.optimizer": optimizer, "search.population": 20}
    with tempfile.TemporaryDirectory() as folder:
        words: list[Word] = ["--config", ROOT / "examples/table.json", "--out", folder, "--seed", seed]
        run([command("nas-run"), *words, "--trials", max(BUDGETS), "--backend", "cpu", *settings({**chosen, **other})])
        events = map(json.loads, (Path(folder) / "journal.jsonl").read_text().splitlines())
        trials = sorted((event["trial"], event["accuracy"]) for event in events if event["event"] == "trial")
    return [100 * accuracy for _, accuracy in trials]


def tpe(accuracies: dict[str, float], seed: int) -> list[float]:
    """A repeated network is answered for free, as the oracle's cache would."""
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    seen: dict[str, float] = {}
    while len(seen) < max(BUDGETS) and len(study.get_trials(deepcopy=False)) < 3 * max(BUDGETS):
        trial = study.ask()
        key = "".join(str(trial.suggest_categorical(f"layer{layer}", "012")) for layer in range(8))
        study.tell(trial, seen.setdefault(key, accuracies[key]))
    return list(seen.values())


def main(table: Path, seeds: int, optimizers: list[str]) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    accuracies = {key: row["mean_acc"] for key, row in json.loads(table.read_text()).items()}
    best = max(accuracies.values())
    print(f"Mean and standard error of seeds 1 to {seeds}, after {BUDGETS[0]} and {BUDGETS[1]} trials")
    for name in optimizers:
        runs = [tpe(accuracies, seed) if name == "tpe" else ours(table, name, seed) for seed in range(1, seeds + 1)]
        gaps = [[best - max(found[:budget]) for found in runs] for budget in BUDGETS]
        cells = [f"{statistics.mean(gap):.3f} +- {statistics.stdev(gap) / seeds**0.5:.3f}" for gap in gaps]
        print(f"{name:8}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main(
        Path(sys.argv[1]).resolve(),
        int(sys.argv[2]) if len(sys.argv) > 2 else 100,
        sys.argv[3:] or ["guided", "tlbo", "random", "tpe"],
    )
