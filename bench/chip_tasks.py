"""Data for bench/chip.py. It is all noise, since a model's speed does not depend on what it has learnt."""

import json
import tempfile
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from common import command, run, settings

CLASSES, EXAMPLES = 10, 60
BARE = [{"type": "global_avg_pool"}]  # the layers of a model that is little more than its two ends


@dataclass(frozen=True)
class Task:
    data: Path
    settings: dict[str, Any]
    input_bytes: int  # that the caller has to hold, which is none for a stream


def pictures(folder: Path, side: int = 32, classes: int = CLASSES, channels: int = 3) -> Task:
    pixels = numpy.random.default_rng(1).integers(256, size=(EXAMPLES, side, side, channels), dtype="uint8")
    numpy.savez(folder / "data.npz", x=pixels, y=numpy.arange(EXAMPLES) % classes)
    return Task(folder / "data.npz", {}, pixels[0].nbytes)


def example_paths(folder: Path, ending: str) -> list[Path]:
    for label in range(CLASSES):
        (folder / "data" / f"class{label}").mkdir(parents=True)
    return [folder / "data" / f"class{index % CLASSES}" / f"{index}{ending}" for index in range(EXAMPLES)]


def sound(folder: Path, step: int = 320, bands: int = 32, steps: int = 50) -> Task:
    """At 16 kHz. By default a second, as keywords have."""
    generator = numpy.random.default_rng(1)
    for path in example_paths(folder, ".wav"):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(generator.normal(0, 2000, steps * step).astype("<i2").tobytes())
    chosen = {"data.rate": 16000, "data.window": steps * step, "data.step": step, "data.bands": bands, "data.copies": 0}
    return Task(folder / "data", chosen, 0)


def logs(folder: Path, rows: int = 100, origin: float = 0, channels: int = 6) -> Task:
    """A far origin makes their model take doubles."""
    generator = numpy.random.default_rng(1)
    for path in example_paths(folder, ".csv"):
        numpy.savetxt(
            path,
            generator.normal(origin, size=(rows, channels)),
            "%.3f",
            ",",
            header=",".join(f"sensor{i}" for i in range(channels)),
            comments="",
        )
    return Task(folder / "data", {"data.window": rows}, 0)


TASKS: dict[str, Callable[[Path], Task]] = {"pictures": pictures, "sound": sound, "logs": logs}


def settled(folder: Path, task: Task) -> Any:
    """The settings that a search of preset mcu would have on this data."""
    options = ["--config", "mcu", "--backend", "cpu", *settings(task.settings)]
    planned = run([command("nas-run"), "--dry-run", "--data", task.data, "--out", folder / "run", *options])
    return json.JSONDecoder().raw_decode(planned)[0]


def write_network(folder: Path, space: dict[str, Any], layers: list[dict[str, Any]]) -> Path:
    network = {"input": space["input"], "classes": space["classes"], "layers": layers}
    (folder / "network.json").write_text(json.dumps(network))
    return folder / "network.json"


def export(folder: Path, network: Path, task: Task, core: str) -> Any:
    """Trains for a moment, writes the C files into the folder, and gives result.json."""
    recipe = {"training.epochs": 1, "training.batch": 16, "data.folds": 1, "limits.parameters": None}
    chosen = settings({**recipe, **task.settings, "chip.core": core})
    with tempfile.TemporaryDirectory(dir=folder) as model:
        run([command("nas-train"), network, "--data", task.data, "--out", model, "--backend", "cpu", *chosen])
        run([command("nas-export"), model, "--c", folder])
        return json.loads((Path(model) / "result.json").read_text())
