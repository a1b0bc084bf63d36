"""Real trainings on CIFAR-10: an epoch's rate beside `--bench`, a trainer's memory, and accuracy by precision."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import FIVE, ROOT, Word, command, megabytes, processor, run, settings

INVERTED = ROOT / "networks" / "inverted.json"


def train(network: Path, preset: str, *words: Word) -> list[Word]:
    return [command("nas-train"), network, "--config", preset, "--backend", "cpu", *words]


def timed_epoch(network: Path, data: Path, examples: int) -> tuple[float, float]:
    """Images per second and megabytes in a second epoch, with its shuffle, augmentation and validation on a ninth."""
    recipe = {
        "data.limit": examples,
        "data.validation": examples / 9 / 50_000,
        "training.epochs": 3,
        "training.flip": True,
        "training.shift": 2,
    }
    with tempfile.TemporaryDirectory() as folder:
        words = train(network, "paper", "--data", data, "--out", folder, *settings(recipe))
        with subprocess.Popen(
            list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as job:
            assert job.stderr
            ends = [(time.monotonic(), megabytes(job.pid, "RssAnon")) for line in job.stderr if ": cost " in line]
    return examples / (ends[1][0] - ends[0][0]), ends[1][1]


def epochs(data: Path) -> None:
    print("A real epoch against --bench at batch 16, in turns, and the trainer's memory beside the shared data")
    for network in [*FIVE, INVERTED]:
        ratios = []
        for _ in range(5):
            rate = json.loads(run(train(network, "paper", "--bench")))["images_per_second"]
            real, memory = timed_epoch(network, data, min(int(rate * 0.7) // 16 * 16, 40_000))
            ratios.append(real / rate)
        print(
            f"  {network.stem:12} median {statistics.median(ratios):4.0%}, from {min(ratios):.0%} to {max(ratios):.0%}"
            f" {memory:5.0f} MB",
            flush=True,
        )


def accuracy(data: Path) -> None:
    def score(case: tuple[Path, str, str, int]) -> str:
        network, preset, precision, seed = case
        with tempfile.TemporaryDirectory() as folder:
            result = json.loads(
                run(
                    train(
                        network,
                        preset,
                        "--data",
                        data,
                        "--out",
                        folder,
                        "--seed",
                        seed,
                        *settings({"training.precision": precision}),
                    )
                )
            )
        return f"  {network.stem} {preset} {precision} seed {seed}: {result['test_accuracy']:.2%}"

    print("Test accuracy")
    cases = [(FIVE[3], "modern", precision, 1) for precision in ("fp32", "bf16")]
    cases += [(FIVE[1], "paper", "fp32", seed) for seed in range(1, 6)]
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(score, cases):
            print(line, flush=True)


def int8(data: Path) -> None:
    def score(network: Path) -> str:
        with tempfile.TemporaryDirectory() as folder:
            preset = "paper" if network in FIVE[:3] else "modern"
            run(train(network, preset, "--data", data, "--out", folder, *settings({"training.epochs": 3})))
            said = run([command("nas-export"), folder, "--c", folder, "--data", data])
        return f"  {network.stem:12} {said.splitlines()[-1]}"

    print("After three epochs, and as an exported C model")
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(score, [INVERTED, *FIVE[::-1]]):
            print(line, flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (epochs, accuracy, int8)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with CIFAR-10's binary files")
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of {', '.join(parts)}")
    args = parser.parse_args()
    print(processor())
    for name in args.parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
