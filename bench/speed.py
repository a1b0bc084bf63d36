"""Times `nas-train --bench` beside peers/torch_step.py, in turns, on one core. Run it with the peers' Python."""

import argparse
import contextlib
import io
import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import BUILD, FIVE, ROOT, Word, command, processor, run, settings

BLOCKS = {
    "space.layers": 5,
    "space.types": [
        {"type": "residual", "filters": {"from": 8, "to": 96}, "stride": [1, 2]},
        {"type": "separable", "filters": {"from": 8, "to": 192}, "kernel": [3, 5], "stride": [1, 2]},
    ],
}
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
    "avx2": Row("The five networks, both held to AVX2, fp32, batch 16"),
    "threads": Row("resnet8 at batch 64, two threads against one", batch=64),
}


def our_rate(path: Path, row: Row, device: str, threads: int = 1) -> float:
    line = run(
        [
            command("nas-train"),
            path,
            "--bench",
            "--config",
            "paper",
            "--threads",
            threads,
            "--backend",
            "cpu" if device == "cpu" else "cudnn",
            *settings({"training.batch": row.batch, "training.precision": row.precision}),
        ]
    )
    return float(json.loads(line)["images_per_second"])


def torch_rate(path: Path, row: Row, device: str) -> float:
    """Calls the peer in this process, which spares it PyTorch's start for each measurement."""
    sys.path.insert(0, str(ROOT / "peers"))
    import torch_step

    rates = []
    for precision in ["fp32"] if row.precision == "fp32" or device != "cpu" else ["fp32", "bf16"]:
        sys.argv = [
            "torch_step",
            str(path),
            "--batch",
            str(row.batch),
            "--precision",
            precision,
            "--device",
            device,
            "--seconds",
            "0.5",
        ]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            torch_step.main()
        rates.append(float(json.loads(printed.getvalue())["images_per_second"]))
    return max(rates)


def random_networks(name: str, seed: int, folder: Path) -> Iterator[Path]:
    space: list[Word] = ["--config", "paper", *settings({"space.seeds": [], **(BLOCKS if name == "blocks" else {})})]
    genes = run([command("nas-decode"), *space, "--start", 100, "--seed", seed])
    lines = run([command("nas-decode"), *space, "--json"], stdin=genes).splitlines()
    for index, line in enumerate(lines[: 10 if name == "blocks" else 30]):
        path = folder / f"{name}-{index + 1}.json"
        path.write_text(json.dumps(json.loads(line)["architecture"]))
        yield path


def fma_peak() -> float:
    return float(run([BUILD / "bench" / "bench_peak"]).split()[0])


def compare(path: Path, name: str, args: argparse.Namespace) -> float:
    """The median ratio of the rounds. The machine's speed drifts, so only neighbouring figures are divided."""
    row, pairs = ROWS[name], []
    for _ in range(args.rounds):
        if name == "threads":
            pairs.append((our_rate(path, row, "cpu", 2), our_rate(path, row, "cpu")))
        else:
            pairs.append((our_rate(path, row, args.device), torch_rate(path, row, args.device)))
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    ours, theirs = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    share = ""
    if name == "five" and args.device == "cpu":
        flops = float(run([BUILD / "bench" / "bench_peak", path]))
        share = f"  {ours * flops / fma_peak() / 1e9:4.0%} of the FMA peak"
    print(f"  {path.stem:12}{ours:10,.0f} /{theirs:9,.0f} images/s {ratio:6.2f}x{share}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["five"], help=f"any of {', '.join(ROWS)}, or all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the random networks")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--keep", type=Path, help="a folder for the random networks")
    args = parser.parse_args()
    cores = os.sched_getaffinity(0)
    for name in ROWS if args.rows == ["all"] else args.rows:
        os.sched_setaffinity(0, cores)
        if name == "avx2" and not AVX2.items() <= os.environ.items():
            # The libraries read these settings when they load.
            print(run([sys.executable, __file__, name, "--rounds", args.rounds], AVX2), end="")
            continue
        if name != "threads":
            os.sched_setaffinity(0, {max(cores)})
        drawn = name in ("paper", "blocks")
        print(
            f"{ROWS[name].title} ({processor() if args.device == 'cpu' else 'GPU'}"
            f"{f', seed {args.seed}' if drawn else ''})"
        )
        with tempfile.TemporaryDirectory() as folder:
            paths = random_networks(name, args.seed, args.keep or Path(folder)) if drawn else FIVE
            ratios = [compare(path, name, args) for path in ([FIVE[3]] if name == "threads" else paths)]
        print(f"  geometric mean {statistics.geometric_mean(ratios):.2f}x, lowest {min(ratios):.2f}x", flush=True)


if __name__ == "__main__":
    main()
