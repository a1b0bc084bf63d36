"""Small trained models that hold every layer type between them."""

import json
import random

from harness import nas, sets

SAME = {"padding": "same"}
EVERY_LAYER = [
    {"type": "batch_norm"},
    {"type": "conv", "filters": 9, "kernel_h": 4, "kernel_w": 3, "stride_w": 2, "activation": "tanh", **SAME},
    {"type": "max_pool", "kernel_h": 3, "kernel_w": 2, "stride_h": 2},
    {"type": "residual", "filters": 24},
    {"type": "residual", "filters": 24},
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
# Each would break out of a C string or comment, an HTML page, or a spreadsheet's cell.
ODD_NAMES = ['=1+"1" */ \\', "<img src=x onerror=alert(1)>??/", "é'ü"]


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


def train(folder, data, shape, layers, epochs=6, classes=3, options=()):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "network.json").write_text(json.dumps({"input": shape, "classes": classes, "layers": layers}))
    recipe = sets(training__epochs=epochs, training__batch=16, training__precision="fp32", data__folds=1)
    nas("train", folder / "network.json", "--data", data, "--out", folder, "--backend", "cpu", *recipe, *options)
    return folder / "model.safetensors"


def predictions(model, *files):
    return [json.loads(line) for line in nas("predict", model, *files, "--json").stdout.splitlines()]
