"""Exported models on an emulated Cortex-M: their instructions, RAM and flash, beside what the screen predicts.

    chip.py networks    the networks in networks/, at -O2 and -Os
    chip.py random      random networks of preset mcu, for pictures, sound and logs
    chip.py layers      the instructions for each MAC in single layers
    chip.py prices      fit the rows of encoding/prices.h again, after a kernel has changed
    chip.py mlperf      MLPerf Tiny's int8 models in the folder --models, beside the published cycles

It needs `scripts/packages chip` and NumPy. QEMU counts the instructions, so the machine's load does not matter.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from chip_tasks import BARE, TASKS, Task, export, logs, pictures, settled, write_network
from common import FIVE, ROOT, command, run, settings

sys.path.append(str(ROOT / "tests" / "support"))
from chip_prices import TRACE, calls_in_trace, print_prices  # noqa: E402
from emulator import CORES, Measured, measure_model  # noqa: E402

TARGETS = {"resnet8": 24_000_000, "separable": 14_000_000}
MLPERF: dict[str, tuple[float, str, list[str]]] = {
    "pretrainedResnet_quant": (1.59, "STMicroelectronics", ["--range", "0,255"]),
    "kws_ref_model": (1.95, "STMicroelectronics", []),
    "vww_96_int8": (1.42, "STMicroelectronics", ["--range", "0,1"]),
    "ad01_int8": (1.84, "Plumerai", []),
}
DEFAULT_HERTZ = 80e6  # of the chip that nas-import estimates for
LEAST_MACS = 100_000  # below which the two ends of a model outweigh its layers


@dataclass(frozen=True)
class Outcome:
    predicted: dict[str, Any]  # result.json
    levels: list[Measured]  # at -O2, and then at -Os
    input_bytes: int

    def macs(self) -> int:
        return int(self.predicted["macs"])

    def per_mac(self) -> float:
        return self.levels[0].instructions / self.macs()

    def error(self) -> float:
        return int(self.predicted["instructions"]) / self.levels[0].instructions - 1

    def slowdown(self) -> float:
        return self.levels[1].instructions / self.levels[0].instructions

    def spare_ram(self) -> int:
        return int(self.predicted["ram_bytes"]) - max(level.ram_bytes for level in self.levels) - self.input_bytes

    def spare_flash(self) -> int:
        return int(self.predicted["flash_bytes"]) - max(level.flash_bytes for level in self.levels)


def try_network(folder: Path, network: Path, task: Task, core: str) -> Outcome:
    predicted = export(folder, network, task, core)
    return Outcome(predicted, [measure_model(folder, core, [level]) for level in ("-O2", "-Os")], task.input_bytes)


def print_networks(folder: Path, core: str) -> None:
    task = pictures(folder)
    print("| Network | MACs | Instructions | Target | Per MAC | Predicted | -Os | Estimated ms | RAM | Flash |")
    for network in FIVE:
        got = try_network(folder, network, task, core)
        target = f"{TARGETS[network.stem]:,}" if network.stem in TARGETS and core == "cortex-m4" else ""
        print(
            f"| {network.stem} | {got.predicted['macs']:,} | {got.levels[0].instructions:,} | {target} "
            f"| {got.per_mac():.2f} | {got.error():+.1%} | {got.slowdown():.2f}x "
            f"| {1000 * got.predicted['latency_seconds']:.0f} "
            f"| {got.predicted['ram_bytes']:,} ({got.spare_ram():,} spare) "
            f"| {got.predicted['flash_bytes']:,} ({got.spare_flash():,} spare) |"
        )


def print_mlperf(folder: Path, models: Path) -> None:
    """The published figures are the best on a Cortex-M4, from real boards with their flash. Ours are from none."""
    print("| Model | MACs | Emulated instructions per MAC | Our cycles per MAC, estimated | Published cycles per MAC |")
    for name, (cycles, by, options) in MLPERF.items():
        run([str(command("nas-import")), str(models / f"{name}.tflite"), "--out", str(folder), *options])
        run([str(command("nas-export")), str(folder), "--c", str(folder)])
        sizes = json.loads((folder / "result.json").read_text())
        macs, instructions = sizes["macs"], measure_model(folder, "cortex-m4", ["-O2"]).instructions
        estimate = sizes["latency_seconds"] * DEFAULT_HERTZ / macs
        print(f"| {name} | {macs:,} | {instructions / macs:.2f} | {estimate:.2f} | {cycles} ({by}) |", flush=True)


def print_layers(folder: Path, core: str) -> None:
    """Each follows a convolution that gives 32 channels, and is the last call of its kernel in a trace."""
    same = {"filters": 32, "padding": "same", "activation": "relu"}
    picture, log = partial(pictures, side=16), partial(logs, rows=256)
    cases: list[tuple[str, Callable[[Path], Task], dict[str, Any], str, int]] = [
        ("convolution, 3x3", picture, {"type": "conv", "kernel": 3, **same}, "conv", 9 * 32),
        ("convolution, 1x5", log, {"type": "conv", "kernel_w": 5, **same}, "conv", 5 * 32),
        ("pointwise", picture, {"type": "conv", "kernel": 1, **same}, "conv", 32),
        ("dense, 8 units", picture, {"type": "dense", "units": 8}, "dense", 8),
        ("depthwise, 3x3", picture, {"type": "separable", "filters": 4, "kernel": 3}, "depthwise", 9),
        ("depthwise, 5x5", picture, {"type": "separable", "filters": 4, "kernel": 5}, "depthwise", 25),
        ("depthwise, 1x9", log, {"type": "separable", "filters": 4, "kernel_w": 9}, "depthwise", 9),
    ]
    print("| Layer, on 256 places of 32 channels | Per MAC |")
    for name, make, layer, kernel, macs_per_value in cases:
        task = make(Path(tempfile.mkdtemp(dir=folder)))
        layers = [{"type": "conv", "kernel": 1, **same}, layer]
        export(folder, write_network(folder, settled(folder, task)["space"], layers), task, core)
        measure_model(folder, core, ["-O2"], *TRACE)
        *_, (instructions, _) = calls_in_trace(folder, core, kernel)
        print(f"| {name} | {instructions / (256 * 32 * macs_per_value):.2f} |", flush=True)


def random_networks(folder: Path, task: Task, count: int, seed: int) -> list[dict[str, Any]]:
    """From the space that a search on this data would have."""
    (folder / "config.json").write_text(json.dumps(settled(folder, task)))
    options = ["--config", str(folder / "config.json"), "--seed", str(seed), *settings({"space.seeds": []})]
    decode = [str(command("nas-decode")), *options]
    candidates = map(
        json.loads, run([*decode, "--json"], stdin=run([*decode, "--start", str(10 * count)])).splitlines()
    )
    return [candidate["architecture"] for candidate in candidates if candidate["feasible"]][:count]


def instructions_of_ends(folder: Path, task: Task, core: str) -> int:
    """What a model of this data takes whatever its layers: that of one that has only a global pool."""
    return (
        try_network(folder, write_network(folder, settled(folder, task)["space"], BARE), task, core)
        .levels[0]
        .instructions
    )


def print_random(folder: Path, core: str, kinds: list[str], count: int, seed: int) -> None:
    print(
        "| Data | Per MAC: median, worst | The ends | Median without them | Predicted within 10% | Worst error "
        "| Worst -Os | Least spare RAM, flash |"
    )
    for kind in kinds:
        (folder / kind).mkdir()
        task = TASKS[kind](folder / kind)
        outcomes, ends = [], instructions_of_ends(folder, task, core)
        for network in random_networks(folder, task, count, seed):
            (folder / "network.json").write_text(json.dumps(network))
            outcomes.append(try_network(folder, folder / "network.json", task, core))
        large = [got for got in outcomes if got.macs() > LEAST_MACS]
        whole = [got.per_mac() for got in large] or [math.nan]
        layers = [got.per_mac() - ends / got.macs() for got in large] or [math.nan]
        print(
            f"| {kind} | {statistics.median(whole):.2f}, {max(whole):.2f} (of {len(large)}) "
            f"| {ends:,} | {statistics.median(layers):.2f} "
            f"| {sum(abs(got.error()) <= 0.1 for got in outcomes)} of {len(outcomes)} "
            f"| {max((got.error() for got in outcomes), key=abs):+.1%} "
            f"| {max(got.slowdown() for got in outcomes):.2f}x "
            f"| {min(got.spare_ram() for got in outcomes)}, {min(got.spare_flash() for got in outcomes)} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "part", nargs="?", choices=["networks", "random", "layers", "mlperf", "prices"], help="the first two by default"
    )
    parser.add_argument("--core", choices=CORES, default="cortex-m4")
    parser.add_argument("--kinds", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--count", type=int, default=40, help="of random networks of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--models", type=Path, default=Path("models"), help="the folder of MLPerf Tiny's files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.part in ("networks", None):
            print_networks(Path(name), arguments.core)
        if arguments.part in ("random", None):
            print_random(Path(name), arguments.core, arguments.kinds, arguments.count, arguments.seed)
        if arguments.part == "layers":
            print_layers(Path(name), arguments.core)
        if arguments.part == "mlperf":
            print_mlperf(Path(name), arguments.models)
        if arguments.part == "prices":
            print_prices(Path(name))


if __name__ == "__main__":
    main()
