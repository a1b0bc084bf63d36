"""Times `nas-train --bench` beside peers/torch_step.py, in turns, on one core or on a GPU.

Run it with a Python that has PyTorch. On a GPU both sides have the same precision, and PyTorch runs both eagerly and
in a CUDA graph. With --release it compares with another release instead.
"""

import argparse
import contextlib
import io
import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import goals
from common import BUILD, FIVE, ROOT, Word, command, processor, run, settings
from step_timing import STAND_IN_BATCH, WINNERS, bench_words, slow_paths

BLOCKS = {
    "space.layers": 5,
    "space.types": [
        {"type": "residual", "filters": {"from": 8, "to": 96}, "stride": [1, 2]},
        {"type": "separable", "filters": {"from": 8, "to": 192}, "kernel": [3, 5], "stride": [1, 2]},
    ],
}
INVERTED = {
    "space.layers": 4,
    "space.types": [
        {
            "type": "inverted",
            "filters": {"from": 8, "to": 64},
            "kernel": [3, 5],
            "stride": [1, 2],
            "expansion": [2, 3, 4],
            "repeats": [1, 2, 3],
            "activation": ["relu", "hard_swish"],
        },
    ],
}
SPACES: dict[str, dict[str, Any]] = {"paper": {}, "blocks": BLOCKS, "inverted": INVERTED}
AVX2 = {
    "NAS_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass
class Row:
    title: str
    batch: int = 16
    precision: str = "fp32"


ROWS = {
    "five": Row("The five networks, fp32, batch 16"),
    "large": Row("The five networks, fp32, batch 128", batch=128),
    "auto": Row("The five networks, auto against PyTorch's better precision, batch 16", precision="auto"),
    "paper": Row("30 random networks of the paper space, fp32, batch 16"),
    "blocks": Row("10 random networks of residual and separable layers, fp32, batch 16"),
    "inverted": Row("10 random networks of inverted layers, fp32, batch 16"),
    "avx2": Row("The five networks, both held to AVX2, fp32, batch 16"),
    "threads": Row("resnet8 at batch 64, two threads against one", batch=64),
}
GPU_ROWS = {
    **{name: ROWS[name] for name in ("five", "large", "paper", "blocks")},
    "auto": Row("The five networks, tf32, batch 16", precision="tf32"),
    "winners": Row("Inverted networks for pictures and sound, tf32, batch 16", precision="tf32"),
}


def our_rate(path: Path, row: Row, threads: int = 1) -> float:
    line = run([*bench_words(BUILD, path, "cpu", row.precision, row.batch), "--threads", threads])
    return float(json.loads(line)["images_per_second"])


def torch_rate(path: Path, batch: int, precision: str, *flags: str) -> float:
    """Calls the peer in this process, which spares it PyTorch's start for each measurement."""
    sys.path.insert(0, str(ROOT / "peers"))
    import torch_step

    sys.argv = ["torch_step", str(path), "--batch", str(batch), "--precision", precision, "--seconds", "0.5", *flags]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        torch_step.main()
    return float(json.loads(printed.getvalue())["images_per_second"])


def random_networks(name: str, seed: int, folder: Path) -> Iterator[Path]:
    space: list[Word] = ["--config", "paper", *settings({"space.seeds": [], **SPACES[name]})]
    genes = run([command("nas-decode"), *space, "--start", 100, "--seed", seed])
    lines = run([command("nas-decode"), *space, "--json"], stdin=genes).splitlines()
    for index, line in enumerate(lines[: 30 if name == "paper" else 10]):
        path = folder / f"{name}-{index + 1}.json"
        path.write_text(json.dumps(json.loads(line)["architecture"]))
        yield path


def fma_peak() -> float:
    return float(run([BUILD / "bench" / "bench_peak"]).split()[0])


def median_ratio(ours: list[float], theirs: list[float]) -> float:
    """The machine's speed drifts, so only the figures of one round are divided."""
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def compare_on_cpu(path: Path, name: str, rounds: int) -> dict[str, float]:
    row, ours, theirs = ROWS[name], [], []
    for _ in range(rounds):
        ours.append(our_rate(path, row, 2 if name == "threads" else 1))
        if name == "threads":
            theirs.append(our_rate(path, row))
        else:
            precisions = ["fp32"] if row.precision == "fp32" else ["fp32", "bf16"]
            theirs.append(max(torch_rate(path, row.batch, precision) for precision in precisions))
    ratio, rate, share = median_ratio(ours, theirs), statistics.median(ours), ""
    if name == "five":
        flops = float(run([BUILD / "bench" / "bench_peak", path]))
        share = f"  {rate * flops / fma_peak() / 1e9:4.0%} of the FMA peak"
    print(f"  {path.stem:12}{rate:10,.0f} /{statistics.median(theirs):9,.0f} images/s {ratio:6.2f}x{share}", flush=True)
    return {"": ratio}


def compare_on_gpu(path: Path, row: Row, rounds: int, stand_in: bool) -> dict[str, float]:
    """The ratio to each of PyTorch's ways. A network that took a slow path gets a line that begins with FAILED."""
    batch, peer_precision = row.batch, row.precision
    ways = {"eager": ["--device", "cuda"], "graph": ["--device", "cuda", "--graph"]}
    if stand_in:
        batch, peer_precision, ways = STAND_IN_BATCH, "fp32", {"on the CPU": []}
    ours: list[float] = []
    theirs: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):
        timing = json.loads(run(bench_words(BUILD, path, "cudnn", row.precision, batch)))
        ours.append(timing["images_per_second"])
        for way, flags in ways.items():
            theirs[way].append(torch_rate(path, batch, peer_precision, *flags))
    ratios = {f" PyTorch {way}": median_ratio(ours, rates) for way, rates in theirs.items()}
    columns = "".join(
        f" |{label} {statistics.median(rates):9,.0f} {ratio:6.2f}x"
        for (label, ratio), rates in zip(ratios.items(), theirs.values(), strict=True)
    )
    print(f"  {path.stem:12}{statistics.median(ours):10,.0f} images/s{columns}", flush=True)
    for complaint in slow_paths(timing):
        print(f"FAILED: {path.stem}: {complaint}", flush=True)
    return ratios


def print_means(results: list[dict[str, float]]) -> None:
    for peer in results[0]:
        ratios = [result[peer] for result in results]
        print(f"  geometric mean {statistics.geometric_mean(ratios):.2f}x{peer}, lowest {min(ratios):.2f}x", flush=True)


def run_row(name: str, args: argparse.Namespace) -> None:
    on_cpu, drawn = args.device == "cpu", name in SPACES
    row = (ROWS if on_cpu else GPU_ROWS)[name]
    place = {"cpu": processor(), "cuda": "GPU", "stand-in": f"simulated at batch {STAND_IN_BATCH}"}[args.device]
    print(f"{row.title} ({place}{f', seed {args.seed}' if drawn else ''})", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        paths: Iterable[Path] = random_networks(name, args.seed, args.keep or Path(folder)) if drawn else FIVE
        paths = WINNERS[:-1] if name == "winners" else paths  # the peer takes no table
        if on_cpu:
            paths = [FIVE[3]] if name == "threads" else paths
            print_means([compare_on_cpu(path, name, args.rounds) for path in paths])
        else:
            print_means([compare_on_gpu(path, row, args.rounds, args.device == "stand-in") for path in paths])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["five"], help=f"any of {', '.join(ROWS)}, or all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the random networks")
    parser.add_argument(
        "--device",
        choices=["cpu", "cuda", "stand-in"],
        default="cpu",
        help="stand-in only tries this script out, on the plug-in of tests/gpu",
    )
    parser.add_argument("--keep", type=Path, help="a folder for the random networks")
    parser.add_argument("--release", type=Path, metavar="BUILD", help="the build folder of another release")
    args = parser.parse_args()
    if args.release:
        print(f"{processor()}, seed {args.seed}")
        with tempfile.TemporaryDirectory() as folder:
            drawn = list(random_networks("inverted", args.seed, Path(folder)))[:4]
            goals.compare(args.release, drawn, Path(folder), args.rounds)
        return
    rows = ROWS if args.device == "cpu" else GPU_ROWS
    names = list(rows) if args.rows == ["all"] else args.rows
    if not set(names) <= set(rows):
        parser.error(f"the rows of --device {args.device} are {', '.join(rows)}")
    cores = os.sched_getaffinity(0)
    for name in names:
        os.sched_setaffinity(0, cores)
        if name == "avx2" and not AVX2.items() <= os.environ.items():
            # The libraries read these settings when they load.
            print(run([sys.executable, __file__, name, "--rounds", args.rounds], AVX2), end="")
            continue
        # PyTorch launches a GPU's backward pass from a second thread, so one core would hold it back.
        if name != "threads" and args.device == "cpu":
            os.sched_setaffinity(0, {max(cores)})
        run_row(name, args)


if __name__ == "__main__":
    main()
