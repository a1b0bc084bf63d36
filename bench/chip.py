"""Exported models on an emulated core: their instructions, RAM and flash, beside what the screen predicts.

    chip.py networks    the networks in networks/, at -O2 and -Os
    chip.py random      random networks of preset mcu, for pictures, sound and logs
    chip.py layers      the instructions for each MAC in single layers
    chip.py listening   the spectrogram, and a second of listening with a hop of 100 ms
    chip.py goals       all that has a goal, beside it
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
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from chip_tasks import BARE, TASKS, Task, export, logs, pictures, settled, sound, write_network
from common import FIVE, ROOT, command, run, settings

sys.path.append(str(ROOT / "tests" / "support"))
from chip_prices import TRACE, calls_in_trace, print_prices, trace_ends  # noqa: E402
from emulator import CORES, Measured, measure_model  # noqa: E402
from streams import instructions_of_listening  # noqa: E402

INVERTED, RESNET8, SOUND = (ROOT / "networks" / f"{name}.json" for name in ("inverted", "resnet8", "sound"))
# What release ec018ef takes on the Cortex-M4, by the same measures.
RELEASE = {"inverted": 11_661_200, "inverted RAM": 44_432, "listening": 10_386_320}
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
    print("| Network | MACs | Instructions | Per MAC | Predicted | -Os | Estimated ms | RAM | Flash |")
    for network in [*FIVE, INVERTED]:
        got = try_network(folder, network, task, core)
        print(
            f"| {network.stem} | {got.predicted['macs']:,} | {got.levels[0].instructions:,} "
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


def measure_layers(folder: Path, core: str) -> dict[str, float]:
    """Instructions for each MAC. That is all calls of its kernel, on data of 32 channels."""
    same = {"filters": 32, "padding": "same", "activation": "relu"}
    picture, log = partial(pictures, side=16, channels=32), partial(logs, rows=256, channels=32)
    cases: list[tuple[str, Callable[[Path], Task], dict[str, Any], str, int]] = [
        ("convolution, 3x3", picture, {"type": "conv", "kernel": 3, **same}, "conv", 9 * 32),
        ("convolution, 1x5", log, {"type": "conv", "kernel_w": 5, **same}, "conv", 5 * 32),
        ("pointwise", picture, {"type": "conv", "kernel": 1, **same}, "conv", 32),
        ("dense, 8 units", picture, {"type": "dense", "units": 8}, "dense", 8),
        ("depthwise, 3x3", picture, {"type": "separable", "filters": 4, "kernel": 3}, "depthwise", 9),
        ("depthwise, 5x5", picture, {"type": "separable", "filters": 4, "kernel": 5}, "depthwise", 25),
        ("depthwise, 1x9", log, {"type": "separable", "filters": 4, "kernel_w": 9}, "depthwise", 9),
    ]
    found = {}
    for name, make, layer, kernel, macs_per_value in cases:
        task = make(Path(tempfile.mkdtemp(dir=folder)))
        layers = [{"type": "batch_norm"}, layer]
        export(folder, write_network(folder, settled(folder, task)["space"], layers), task, core)
        measure_model(folder, core, ["-O2"], *TRACE)
        calls = [instructions for instructions, _ in calls_in_trace(folder, core, kernel)]
        found[name] = sum(calls) / (256 * 32 * macs_per_value)
    return found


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


def spectrogram_of_a_second(folder: Path, core: str) -> tuple[int, int]:
    """Its instructions and cycles: those of a model with hardly any layers, less those of the layers."""
    task = sound(Path(tempfile.mkdtemp(dir=folder)))
    export(folder, write_network(folder, settled(folder, task)["space"], BARE), task, core)
    return trace_ends(folder, core)


def second_of_listening(folder: Path, core: str) -> int:
    """The instructions of networks/sound.json once its first window is full, with an answer every 100 ms."""
    task = sound(Path(tempfile.mkdtemp(dir=folder)))
    export(folder, SOUND, replace(task, settings={**task.settings, "data.hop": 1600}), core)
    return instructions_of_listening(folder, core)


def print_goals(folder: Path) -> None:
    """A figure of the Cortex-M4, unless it names another core."""
    task = pictures(folder)
    on_m4, on_m55 = (
        {path.stem: try_network(folder, path, task, core) for path in (INVERTED, RESNET8)}
        for core in ("cortex-m4", "cortex-m55")
    )
    fast, slow = (spectrogram_of_a_second(folder, core) for core in ("cortex-m4", "cortex-m0plus"))
    inverted = on_m4["inverted"].levels[0]
    rows = [
        *(
            (f"{name}, for each MAC", value, 2.0)
            for name, value in measure_layers(folder, "cortex-m4").items()
            if "depthwise" in name
        ),
        ("a second's spectrogram, in millions", fast[0] / 1e6, 0.8),
        ("its cycles on a Cortex-M0+, over those", slow[1] / fast[1], 8),
        ("inverted, over the release", inverted.instructions / RELEASE["inverted"], 0.75),
        ("its RAM, over the release's", (inverted.ram_bytes + task.input_bytes) / RELEASE["inverted RAM"], 0.5),
        ("listening, over the release", second_of_listening(folder, "cortex-m4") / RELEASE["listening"], 0.5),
        *(
            (
                f"{name} on a Cortex-M55, over the M4",
                on_m55[name].levels[0].instructions / got.levels[0].instructions,
                0.35,
            )
            for name, got in on_m4.items()
        ),
    ]
    print("| Instructions, or what is named | Measured | Goal |")
    for name, value, goal in rows:
        print(f"| {name} | {value:.4f} | {goal} |{'' if value <= goal else ' missed'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "part",
        nargs="?",
        choices=["networks", "random", "layers", "listening", "goals", "mlperf", "prices"],
        help="the first two by default",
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
            print("| Layer, on 256 places of 32 channels | Per MAC |")
            for layer, per_mac in measure_layers(Path(name), arguments.core).items():
                print(f"| {layer} | {per_mac:.2f} |")
        if arguments.part == "listening":
            print(f"a second's spectrogram: {spectrogram_of_a_second(Path(name), arguments.core)[0]:,} instructions")
            print(f"a second of listening: {second_of_listening(Path(name), arguments.core):,}")
        if arguments.part == "goals":
            print_goals(Path(name))
        if arguments.part == "mlperf":
            print_mlperf(Path(name), arguments.models)
        if arguments.part == "prices":
            print_prices(Path(name))


if __name__ == "__main__":
    main()
