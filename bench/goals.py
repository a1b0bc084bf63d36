"""The speeds that users wait for most, as ratios to another release. The two take turns. speed.py calls this."""

import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import sharing
from common import BUILD, ROOT, Word, run, settings
from step_timing import bench_words

PICTURES = 10_000
# With the batch and the optimizer that a search gives each.
OTHERS = [("series", 32, "muon"), ("sound", 32, "muon"), ("table", 64, "adamw")]


def pinned(words: list[Word]) -> str:
    return run(["taskset", "-c", max(os.sched_getaffinity(0)), *words])


def compare_steps(release: Path, network: Path, batch: int, optimizer: str, rounds: int) -> float:
    timings: list[list[dict[str, Any]]] = [
        [json.loads(pinned(bench_words(build, network, "cpu", "fp32", batch, optimizer))) for build in (BUILD, release)]
        for _ in range(rounds)
    ]
    ratio = statistics.median(ours["images_per_second"] / old["images_per_second"] for ours, old in timings)
    ours, old = timings[0]
    flops = float(run([BUILD / "bench/bench_peak", network])) * max(pair[0]["images_per_second"] for pair in timings)
    peak = float(pinned([BUILD / "bench/bench_peak"]).split()[0]) * 1e9
    print(
        f"  {network.stem:12} batch {batch}: {ratio:5.2f} times as fast, {flops / peak:4.0%} of the peak;",
        f"{ours['memory_bytes'] / 1e6:5.1f} MB against {old['memory_bytes'] / 1e6:5.1f}",
        flush=True,
    )
    return float(ratio)


def write_pictures(folder: Path, training: int, test: int) -> Path:
    folder.mkdir()
    draw = np.random.default_rng(1)
    for split, count in (("train", training), ("test", test)):
        np.save(folder / f"x_{split}.npy", draw.integers(0, 256, (count, 32, 32, 3), np.uint8))
        np.save(folder / f"y_{split}.npy", np.arange(count) % 10)
    return folder


def compare_command(title: str, release: Path, name: str, words: list[Word], rounds: int) -> None:
    def seconds(build: Path) -> float:
        start = time.monotonic()
        run([build / "bin" / name, *words])
        return time.monotonic() - start

    ours, old = (min(times) for times in zip(*[(seconds(BUILD), seconds(release)) for _ in range(rounds)], strict=True))
    print(f"{title}: {ours:.1f} s against {old:.1f} s, or {ours / old:.2f} of the time", flush=True)


def compare_inference(release: Path, folder: Path, rounds: int) -> None:
    """The other release trains the model, since both can read that."""
    data, model = write_pictures(folder / "scored", 300, PICTURES), folder / "model"
    words: list[Word] = [ROOT / "networks/seed.json", "--data", data, "--out", model]
    run([release / "bin/nas-train", *words, *settings({"training.epochs": 1})])
    title = f"Predicting {PICTURES:,} pictures with 13 million MACs"
    compare_command(title, release, "nas-predict", [model, data / "x_test.npy"], rounds)
    compare_command("Scoring them in int8", release, "nas-export", [model, "--c", folder / "c", "--data", data], 1)


def compare_ranks(folder: Path) -> None:
    data, epochs = write_pictures(folder / "shared", 2 * PICTURES, 100), 4
    shared = sharing.train(data, 2, epochs)["seconds"]
    with ThreadPoolExecutor(2) as pool:
        apart = sum(1 / result["seconds"] for result in pool.map(lambda _: sharing.train(data, 1, epochs), range(2)))
    print(f"One training on two ranks: {1 / shared / apart:.2f} of what two separate ones get through")


def compare(release: Path, drawn: list[Path], folder: Path, rounds: int) -> None:
    print("Training inverted blocks on pictures, on one core")
    networks = [ROOT / "networks/inverted.json", ROOT / "networks/seed.json", *drawn]
    ratios = [compare_steps(release, network, 64, "muon", rounds) for network in networks]
    print(f"  geometric mean {statistics.geometric_mean(ratios):.2f}\nTraining for series, sound and tables")
    for name, batch, optimizer in OTHERS:
        compare_steps(release, ROOT / f"networks/{name}.json", batch, optimizer, rounds)
    compare_inference(release, folder, rounds)
    compare_ranks(folder)
