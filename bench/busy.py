"""Times whole trainings with two threads against one, alone and beside busy processes, all on the same two cores."""

import argparse
import json
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT, Word, command, processor, run, settings

SIDE, CLASSES = 28, 10
# Each takes about half a second on one free core.
EPOCHS = {"lenet": 50, "resnet8": 3, "inverted": 2}


def write_noise(folder: Path) -> None:
    for part, count in (("train", 1000), ("t10k", 20)):
        pixels = random.Random(count).randbytes(count * SIDE * SIDE)
        labels = bytes(index % CLASSES for index in range(count))
        (folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, count, SIDE, SIDE) + pixels)
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, count) + labels)


def seconds(folder: Path, name: str, threads: int) -> float:
    network = {**json.loads((ROOT / "networks" / f"{name}.json").read_text()), "input": [SIDE, SIDE, 1]}
    (folder / "network.json").write_text(json.dumps(network))
    places: list[Word] = ["--data", folder / "data", "--out", folder / "out"]
    recipe = settings({"training.epochs": EPOCHS[name], "training.batch": 32, "training.patience": None})
    words: list[Word] = [command("nas-train"), folder / "network.json", *places, "--backend", "cpu", *recipe]
    return float(json.loads(run([*words, "--threads", threads]))["seconds"])


def measure(folder: Path, name: str, rounds: int) -> str:
    pairs = [(seconds(folder, name, 1), seconds(folder, name, 2)) for _ in range(rounds)]
    ratios = [one / two for one, two in pairs]
    one, two = (statistics.median(column) for column in zip(*pairs, strict=True))
    return f"{one:.2f} s | {two:.2f} s | {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def measure_beside(folder: Path, count: int, rounds: int) -> None:
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        for name in EPOCHS:
            print(f"| `{name}` | {count} | {measure(folder, name, rounds)} |", flush=True)
    finally:
        for process in busy:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--busy", type=int, nargs="+", default=[0, 4], help="how many busy processes")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"{processor()}\n| Network | Busy processes | One thread | Two | Speed of two against one |")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "data").mkdir()
        write_noise(Path(folder) / "data")
        for count in arguments.busy:
            measure_beside(Path(folder), count, arguments.rounds)


if __name__ == "__main__":
    main()
