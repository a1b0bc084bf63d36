"""The processor time that tlbo_nas takes to predict one row and a million, beside that of nas-predict."""

import os
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import command, run
from tlbo_nas import NasClassifier

ROWS, TRAINED, REPEATS = 1_000_000, 2000, 2000


def compare(name: str, x: Any, y: Any, file: Path) -> None:
    out = file.with_suffix(".run")
    settings = {"search.baselines": [], "final.epochs": 3, "final.models": 1}
    model = NasClassifier(trials=1, out=out, settings=settings, verbose=False).fit(x[:TRAINED], y[:TRAINED])
    row = x[:1]
    one = timeit.timeit(lambda: model.predict(row), timer=time.process_time, number=REPEATS) / REPEATS
    ours = timeit.timeit(lambda: model.predict(x), timer=time.process_time, number=1)
    before = os.times()
    run([command("nas-predict"), out, file])
    theirs = sum(os.times()[2:4]) - sum(before[2:4])
    print(
        f"{name}, {model.model_.result['parameters']:,} parameters: one row {1e6 * one:.0f} us;"
        f" a million {ours:.2f} s, and in nas-predict {theirs:.2f} s"
    )


def main(folder: Path) -> None:
    generator = np.random.default_rng(1)
    array = generator.normal(size=(ROWS, 20)).astype(np.float32)
    y = array[:, 0] > array[:, 1]
    np.save(folder / "array.npy", array)
    compare("array of 20 floats", array, y, folder / "array.npy")
    table = pd.DataFrame(array[:, :5].astype(float).round(3), columns=list("abcde")).assign(
        make=pd.Categorical(generator.choice(["ash", "elm", "oak"], ROWS)),
        site=generator.choice(np.array(["north", "south", None]), ROWS),
        seen=pd.Timestamp("2021-01-01") + pd.to_timedelta(generator.integers(10**8, size=ROWS), "s"),
    )
    table.to_csv(folder / "table.csv", index=False)
    compare("frame of 5 numbers, 2 categories and a date", table, y, folder / "table.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
