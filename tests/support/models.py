"""Small trained models that hold every layer type between them."""

import array
import itertools
import json
import math
import random
import zipfile

from harness import nas, sets
from sounds import write_whistles

SAME = {"padding": "same"}
EVERY_LAYER = [
    {"type": "batch_norm"},
    {"type": "conv", "filters": 9, "kernel_h": 4, "kernel_w": 3, "stride_w": 2, "activation": "tanh", **SAME},
    {"type": "max_pool", "kernel_h": 3, "kernel_w": 2, "stride_h": 2},
    {"type": "residual", "filters": 24},
    {"type": "residual", "filters": 24, "activation": "hard_swish"},
    {"type": "inverted", "filters": 20, "kernel": 3, "repeats": 2, "activation": "hard_swish"},
    {"type": "separable", "filters": 40, "kernel": 3, "stride": 2},
    {"type": "dropout", "rate": 0.1},
    {"type": "avg_pool", "kernel": 2},
    {"type": "conv", "filters": 16, "kernel": 2, "activation": "relu", "batch_norm": True, **SAME},
    {"type": "global_avg_pool"},
    {"type": "batch_norm"},
    {"type": "dense", "units": 12, "activation": "sigmoid"},
]
PLAIN = [{"type": "conv", "filters": 16, "kernel": 3, "activation": "relu"}, {"type": "max_pool", "kernel": 2}]
DENSE = [{"type": "dense", "units": 256, "activation": "relu"}]
SEQUENCE = [
    {"type": "conv", "filters": 16, "kernel_w": 5, "stride_w": 2, "activation": "relu", "batch_norm": True},
    {"type": "conv", "filters": 16, "kernel_w": 5, "activation": "relu", "batch_norm": True},
    {"type": "global_avg_pool"},
]
# Each would break out of a C string or comment, an HTML page, a spreadsheet's cell or a line.
ODD_NAMES = ['=1+"1" */ \\', "<img src=x onerror=alert(1)>??/", "é'ü\nmodel_x $type"]


def write_table(path, rows=240, names=ODD_NAMES):
    generator = random.Random(1)
    lines = ["length,colour,weight,label"]
    for row in range(rows):
        label = row % len(names)
        colour = generator.choice(["red", "green", "blue"]) if row % 5 == 0 else ["red", "green", "blue"][label % 3]
        quoted = names[label].replace('"', '""')
        lines.append(f'{generator.gauss(3 * label, 0.6):.2f},{colour},{generator.gauss(900, 90):.1f},"{quoted}"')
    path.write_text("\n".join(lines) + "\n")
    return path


# How each column of hard numbers is made from a standard normal number. A draw from 0 to 1 picks the odd cells.
HARD_COLUMNS = {
    "floats": {
        "sentinel": lambda x, draw: -9999 if draw < 0.05 else 20 + x,
        "outliers": lambda x, draw: 9.9e37 if draw < 0.003 else x,
        "tiny": lambda x, _: 1e-20 * x,
        "huge": lambda x, _: 1e20 * x,
        "offset": lambda x, _: 10000 + x,
    },
    "doubles": {
        "offset": lambda x, _: 1.7e12 + x,
        "tiny": lambda x, _: 1e-200 * x,
        "huge": lambda x, draw: 1e300 if draw < 0.003 else 1e200 * x,
    },
}


def write_npz(path, **arrays):
    """Each array is a list of numbers, or of lists of them, and is saved as doubles."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, rows in arrays.items():
            nested = isinstance(rows[0], list)
            shape = (len(rows), len(rows[0])) if nested else (len(rows),)
            header = repr({"descr": "<f8", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
            values = array.array("d", itertools.chain(*rows) if nested else rows)
            archive.writestr(f"{name}.npy", b"\x93NUMPY\1\0\x76\0" + header.encode() + values.tobytes())


def write_hard_numbers(path, kind, rows=2000):
    """Every column counts for classes 0 and 1. One row in 150 is of class 2, and only the last column shows that."""
    generator, makers, features, labels = random.Random(1), HARD_COLUMNS[kind].values(), [], []
    for row in range(rows):
        numbers, rare = [generator.gauss(0, 1) for _ in makers], row % 150 == 7
        cells = [make(x, generator.random()) for make, x in zip(makers, numbers, strict=True)]
        features.append([*cells, generator.gauss(300 * rare, 1)])
        labels.append(2 if rare else int(sum(numbers) > 0))
    write_npz(path, x=features, y=labels)
    return features


def train(folder, data, shape, layers, epochs=6, classes=3, options=(), **more):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "network.json").write_text(json.dumps({"input": shape, "classes": classes, "layers": layers, **more}))
    recipe = sets(training__epochs=epochs, training__batch=16, training__precision="fp32", data__folds=1)
    nas("train", folder / "network.json", "--data", data, "--out", folder, "--backend", "cpu", *recipe, *options)
    return folder / "model.safetensors"


def train_on_whistles(folder):
    """The clips are in whistles/, and the model hears 2,400 samples."""
    options = sets(data__copies=10)
    return train(folder, write_whistles(folder / "whistles"), [1, 22, 32], SEQUENCE, epochs=20, options=options)


def swings(label, rows, generator, origin=0):
    """Rows of three sensors, two of which swing the wider the higher the class is."""
    waves = (math.sin, math.cos, lambda _: 0)
    return [[origin + wave(i) * (1 + label) + generator.gauss(0, 0.2) for wave in waves] for i in range(rows)]


def write_log(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time_ms,x,y,z\n" + "".join(f"{10 * i},{x},{y},{z}\n" for i, (x, y, z) in enumerate(rows)))
    return path


def write_swings(folder, origin=0):
    generator = random.Random(1)
    for label, take in itertools.product(range(3), range(10)):
        write_log(folder / f"class{label}" / f"{take}.csv", swings(label, 100, generator, origin))
    return folder


def train_on_swings(folder, origin=0):
    """The logs are in swings/, and the model sees 30 rows, every 14."""
    options = sets(data__window=30, data__hop=14)
    return train(folder, write_swings(folder / "swings", origin), [1, 30, 3], SEQUENCE, epochs=20, options=options)


def predictions(model, *files):
    return [json.loads(line) for line in nas("predict", model, *files, "--json").stdout.splitlines()]


def train_on_values(folder, origin):
    """A regression on values.csv, whose labels lie around `origin`. Returns the model, the features and the labels."""
    generator = random.Random(1)
    features = [[round(generator.gauss(0, 1), 3) for _ in range(3)] for _ in range(1000)]
    labels = [round(origin + 8 * a + 5 * abs(b) + 3 * b * c + generator.gauss(0, 2), 3) for a, b, c in features]
    rows = [",".join(map(str, [*row, label])) for row, label in zip(features, labels, strict=True)]
    (folder / "values.csv").write_text("\n".join(['a,b,c,"load ""*/"""', *rows]))
    options = sets(data__task="regression", data__label=4)
    return train(folder, folder / "values.csv", [3], DENSE, epochs=20, classes=1, options=options), features, labels


BLENDS = ["trace", "bulk", 'per "cent"']


def write_blends(path, count=600):
    """Three labels in very different units, among the features. Returns the features and the labels."""
    generator = random.Random(1)
    features = [[round(generator.gauss(0, 1), 3) for _ in range(3)] for _ in range(count)]
    labels = [
        [
            round(1e-3 * (a + generator.gauss(0, 0.1)), 7),
            round(5e4 + 900 * (b - c + generator.gauss(0, 0.2))),
            round(abs(c) + generator.gauss(0, 0.1), 3),
        ]
        for a, b, c in features
    ]
    rows = [",".join(map(str, [x[0], y[1], x[1], y[0], x[2], y[2]])) for x, y in zip(features, labels, strict=True)]
    path.write_text("\n".join(['a,bulk,b,trace,c,"per ""cent"""', *rows]))
    return features, labels


def train_on_blends(folder):
    """Returns the model, the features and the labels."""
    features, labels = write_blends(folder / "blends.csv")
    return (
        train(folder, folder / "blends.csv", [3], DENSE, epochs=20, options=sets(data__label=BLENDS)),
        features,
        labels,
    )


def whistle_clips(folder):
    """The samples of each, with silence up to the model's window."""
    files = sorted(folder.glob("whistles/*/*.wav"))
    return [array.array("h", file.read_bytes()[44:].ljust(4800, b"\0")).tolist() for file in files]
