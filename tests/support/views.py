"""Small models whose front end has a transform."""

import math
import random

from harness import sets
from models import SEQUENCE, train, write_log

ROWS = 50
SMALL_DENSE = [{"type": "dense", "units": 16, "activation": "relu"}]
TRANSFORMS = {
    "centre": {"data__centre": True},
    "spectrum": {"data__spectrum": True},
    "both": {"data__centre": True, "data__spectrum": True},
}


def hum(label, rows, generator, origin=0):
    """Rows of three sensors, each with an offset of its own. Two hum the higher, the higher the class is."""
    offsets, phase = [origin + generator.uniform(-5, 5) for _ in range(3)], generator.uniform(0, 7)
    return [
        [
            offset + (axis < 2) * math.sin(phase + axis + (0.4 + 0.7 * label) * i) + generator.gauss(0, 0.2)
            for axis, offset in enumerate(offsets)
        ]
        for i in range(rows)
    ]


def write_hums(folder, origin=0):
    generator = random.Random(1)
    for label in range(3):
        for take in range(12):
            write_log(folder / f"class{label}" / f"{take}.csv", hum(label, 150, generator, origin))
    return folder


def train_on_hums(folder, transform, origin=0, rows=ROWS, layers=SEQUENCE, options=()):
    """The logs are in hums/."""
    options = [*sets(data__window=rows, data__hop=20, **TRANSFORMS[transform]), *options]
    return train(folder, write_hums(folder / "hums", origin), [1, rows, 3], layers, epochs=12, options=options)


def write_bands(path, rows=600):
    """The class changes at each whole number of `x`. `rare` is mostly 0, and `kind` is a flag."""
    generator = random.Random(1)
    features = [
        [round(generator.uniform(0, 4), 3), max(round(generator.gauss(-1, 1), 2), 0), generator.randrange(2)]
        for _ in range(rows)
    ]
    path.write_text("x,rare,kind,label\n" + "".join(f"{x},{r},{k},c{int(x) % 2}\n" for x, r, k in features))
    return features


def train_on_bands(folder, bins=8, layers=SMALL_DENSE, options=()):
    """Returns the model, and the rows of bands.csv."""
    features, options = write_bands(folder / "bands.csv"), [*sets(data__bins=bins), *options]
    return train(folder, folder / "bands.csv", [3], layers, epochs=12, classes=2, options=options), features
