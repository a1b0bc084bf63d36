"""How well short trainings rank networks against long ones.

bench/ranking.py DATA [OPTION...]: options go to nas-decode, whose start population supplies the networks.
"""

import json
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import command, processor, run, settings

NETWORKS = 12
SHORT = {"training.epochs": 2, "training.batch": 32, "training.flip": False, "training.shift": 0}
LONG = {"data.limit": None, "training.epochs": 6, "training.batch": 64, "training.flip": True, "training.shift": 2}
RECIPES: dict[str, dict[str, Any]] = {
    "2 x 3,000": {**SHORT, "data.limit": 3000},
    "2 x 9,000": {**SHORT, "data.limit": 9000},
    "long": LONG,
}


def draw(options: list[str]) -> list[dict[str, Any]]:
    options = [*settings({"limits.macs": 32_000_000}), *options]
    genes = run([command("nas-decode"), "--start", 2 * NETWORKS, *options])
    lines = run([command("nas-decode"), "--json", *options], stdin=genes).splitlines()
    return [network for network in map(json.loads, lines) if network["feasible"]][:NETWORKS]


def train(data: str, network: dict[str, Any]) -> dict[str, Any]:
    row = {"parameters": network["parameters"], "macs": network["macs"]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.json"
        path.write_text(json.dumps(network["architecture"]))
        for name, recipe in RECIPES.items():
            result = json.loads(run([command("nas-train"), path, "--data", data, "--out", folder, *settings(recipe)]))
            row[name] = result["cost"]
    print(json.dumps({**row, "accuracy": result["validation_accuracy"], "seconds": result["seconds"]}), flush=True)
    return row


def spearman(first: list[float], second: list[float]) -> float:
    return statistics.correlation(*([sorted(values).index(value) for value in values] for values in (first, second)))


def main(data: str, options: list[str]) -> None:
    print(processor())
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(lambda network: train(data, network), draw(options)))
    for name in list(RECIPES)[:-1]:
        for bonus in (0, 0.02, 0.05, 0.1):
            merits = [row[name] * (row["parameters"] * row["macs"]) ** (-bonus / 2) for row in rows]
            print(f"{name}, search.size_bonus {bonus}: Spearman {spearman(merits, [row['long'] for row in rows]):.2f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
