"""Data of each kind, and the runs on it that tests/samples/release-* keep.

`python3 releases.py BIN FOLDER KIND...` stores those of the release whose commands are in BIN."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from datasets import write_pictures
from harness import sets, write_bars
from mended import write_rows
from models import write_npz, write_swings, write_table
from sounds import write_whistles


def new_pictures(folder):
    return sorted(write_pictures(folder.parent / "new", ["a"], each=3).rglob("*.png"))


def idx(folder):
    return write_bars(folder, count=60, side=8), new_pictures(folder)


def cifar(folder):
    generator = random.Random(1)
    folder.mkdir()
    for name, count in (("data_batch_1.bin", 60), ("test_batch.bin", 10)):
        records = (
            bytes([i % 10, *(generator.randrange(150) + 10 * (i % 10) for _ in range(3072))]) for i in range(count)
        )
        (folder / name).write_bytes(b"".join(records))
    (folder / "batches.meta.txt").write_text("".join(f"level{i}\n" for i in range(10)))
    return folder, new_pictures(folder)


def pictures(folder):
    return write_pictures(folder, ["red", "green"]), sorted(folder.rglob("part0_*.png"))


def arrays(folder):
    generator, path = random.Random(1), folder.with_suffix(".npz")
    write_npz(path, x=[[generator.gauss(i % 2, 1), generator.gauss(50, 9)] for i in range(60)], y=[0, 1] * 30)
    return path, [path]


def table(folder):
    path = write_table(folder.with_suffix(".csv"), rows=90, names=["low", "middle", "high"])
    return path, [path]


def regression(folder):
    generator = random.Random(1)
    points = [(round(generator.gauss(0, 1), 3), round(generator.gauss(0, 1), 3)) for _ in range(100)]
    path = write_rows(
        folder.with_suffix(".csv"), "a,b,load", [[a, b, round(100 + 8 * a - 3 * b, 3)] for a, b in points]
    )
    return path, [path]


def sound(folder):
    return write_whistles(folder), sorted(folder.rglob("*.wav"))[::15]


def logs(folder):
    return write_swings(folder), sorted(folder.rglob("0.csv"))


# Each gives the data and some files to predict on.
KINDS = {write.__name__: write for write in (idx, cifar, pictures, arrays, table, regression, sound, logs)}
MOST_PREDICTIONS = 12


def answers(lines):
    return [[line["value"]] if "value" in line else line["probabilities"] for line in lines[:MOST_PREDICTIONS]]


def store(commands, kind, sample):
    with tempfile.TemporaryDirectory() as scratch:
        data, files = KINDS[kind](Path(scratch) / kind)
        small = sets(limits__parameters=1000, training__epochs=1, final__epochs=4, final__candidates=1)
        preset = ["--config", "mcu"] if kind in ("pictures", "sound") else []
        search = [
            "--data",
            data.name,
            "--out",
            "run",
            "--trials",
            2,
            "--backend",
            "cpu",
            "--workers",
            1,
            *preset,
            *small,
        ]
        subprocess.run([commands / "nas-run", *map(str, search)], cwd=scratch, check=True)
        lines = subprocess.check_output([commands / "nas-predict", "run", *files, "--json"], cwd=scratch).splitlines()
        shutil.copytree(Path(scratch) / "run", sample, ignore=shutil.ignore_patterns("report.html", "*lock", "logs"))
        (sample / "predictions.json").write_text(json.dumps(answers([json.loads(line) for line in lines])) + "\n")


if __name__ == "__main__":
    for name in sys.argv[3:]:
        store(Path(sys.argv[1]), name, Path(sys.argv[2]) / name)
