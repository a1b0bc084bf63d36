"""Made-up inputs for wide.py, and briefly trained models for them. Each is made once."""

import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import ROOT, Word, command, run, settings
from PIL import Image

RATE, WINDOW, HOP, SENSORS, COLUMNS = 16_000, 100, 50, 6, 20
BRIEFLY = {"search.baselines": [], "final.models": 1, "final.epochs": 1, "training.epochs": 1}


def write_wave(path: Path, samples: Any) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())


@dataclass
class Inputs:
    folder: Path
    seed: int

    def made(self, name: str, make: Callable[[Path, np.random.Generator], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(exist_ok=True)
            make(path, np.random.default_rng([self.seed, *name.encode()]))
        return path

    def classes(self, name: str, count: int, write: Callable[[Path, int, np.random.Generator], object]) -> Path:
        """Files in a folder for each of two classes."""

        def make(path: Path, draw: np.random.Generator) -> None:
            for index in range(count):
                (path / ("other", "word")[index % 2]).mkdir(parents=True, exist_ok=True)
                write(path / ("other", "word")[index % 2] / str(index), index % 2, draw)

        return self.made(f"{name}-{count}", make)

    def arrays(self, count: int) -> Path:
        def make(path: Path, draw: np.random.Generator) -> None:
            path.mkdir()
            np.save(path / "x.npy", draw.integers(0, 256, (count, 32, 32, 3), np.uint8))
            np.save(path / "y.npy", np.arange(count) % 10)

        return self.made(f"arrays-{count}", make)

    def photos(self, count: int) -> Path:
        def write(path: Path, _: int, draw: np.random.Generator) -> None:
            coarse = Image.fromarray(draw.integers(0, 256, (30, 40, 3), np.uint8))
            coarse.resize((320, 240)).save(path.with_suffix(".jpg"))

        return self.classes("photos", count, write)

    def scenes(self, count: int) -> Path:
        """Bright squares, with their boxes as YOLO has them."""

        def make(path: Path, draw: np.random.Generator) -> None:
            path.mkdir()
            for index in range(count):
                pixels, corners = draw.integers(0, 60, (96, 96, 3), np.uint8), draw.integers(0, 86, (5, 2))
                for x, y in corners:
                    pixels[y : y + 10, x : x + 10] = 220
                Image.fromarray(pixels).save(path / f"{index}.png")
                boxes = (f"0 {(x + 5) / 96} {(y + 5) / 96} {10 / 96} {10 / 96}\n" for x, y in corners)
                (path / f"{index}.txt").write_text("".join(boxes))

        return self.made(f"scenes-{count}", make)

    def clips(self, count: int) -> Path:
        def write(path: Path, label: int, draw: np.random.Generator) -> None:
            tone = np.sin(np.arange(RATE) * draw.uniform(0.1, 0.3)) * np.hanning(RATE) * 3000 * label
            write_wave(path.with_suffix(".wav"), draw.normal(0, 500, RATE) + tone)

        return self.classes("clips", count, write)

    def recording(self, seconds: int) -> Path:
        return self.made(
            f"long-{seconds}.wav", lambda path, draw: write_wave(path, draw.normal(0, 500, RATE * seconds))
        )

    def logs(self, count: int) -> Path:
        def write(path: Path, label: int, draw: np.random.Generator) -> None:
            rows = draw.normal(0, 1 + label, (2000, SENSORS))
            np.savetxt(path.with_suffix(".csv"), rows, "%.4f", ",", header="a,b,c,d,e,f", comments="")

        return self.classes("logs", count, write)

    def table(self, count: int) -> Path:
        def make(path: Path, draw: np.random.Generator) -> None:
            table = pd.DataFrame(draw.normal(size=(count, COLUMNS)).round(5)).add_prefix("x")
            table.assign(label=(table.x0 > 2).astype(int)).to_csv(path, index=False)

        return self.made(f"table-{count}.csv", make)

    def searched(self, name: str, data: Path, values: dict[str, Any]) -> Path:
        """The default first design."""
        words: list[Word] = [command("nas-run"), "--data", data, "--trials", 1, *settings(BRIEFLY | values)]
        return self.made(name, lambda path, _: run([*words, "--out", path]))

    def picture_model(self) -> Path:
        """Of 13 million MACs."""
        words: list[Word] = [command("nas-train"), ROOT / "networks/seed.json", "--data", self.arrays(200)]
        return self.made("pictures", lambda path, _: run([*words, "--out", path, *settings({"training.epochs": 1})]))

    def object_model(self) -> Path:
        return self.searched("objects", self.scenes(200), {"data.size": [96, 96], "final.epochs": 4})

    def table_model(self) -> Path:
        return self.searched("tables", self.table(30_000), {})

    def anomaly_model(self) -> Path:
        return self.searched("anomalies", self.table(5000), {"data.task": "anomaly"})

    def sound_model(self) -> Path:
        return self.searched("sound", self.clips(100), {"training.steps": 20})

    def event_model(self) -> Path:
        return self.searched("events", self.clips(100), {"data.task": "events"})

    def log_model(self) -> Path:
        return self.searched("logs", self.logs(40), {"data.window": WINDOW, "data.hop": HOP, "training.steps": 20})

    def exported(self, model: Path, form: str) -> Path:
        return self.made(f"{model.name}.{form}", lambda to, _: run([command("nas-export"), model, f"--{form}", to]))
