"""Pictures of discs with their boxes, saved as labelling tools do."""

import json
import math
import random
import shutil
from xml.sax.saxutils import escape

from datasets import write_png
from harness import ROOT, nas, sets

NAMES = ['<green> & "odd"', "red"]
COLOURS = [(40, 220, 40), (230, 40, 40)]
HEIGHT, WIDTH, SIDE = 32, 48, 6
LAYERS = [
    {
        "type": "conv",
        "filters": 8,
        "kernel": 3,
        "stride": 2,
        "padding": "same",
        "batch_norm": True,
        "activation": "relu",
    },
    {
        "type": "conv",
        "filters": 14,
        "kernel": 3,
        "stride": 2,
        "padding": "same",
        "batch_norm": True,
        "activation": "relu",
    },
    {"type": "conv", "filters": 14, "kernel": 3, "padding": "same", "batch_norm": True, "activation": "relu"},
]


def draw_boxes(generator, count):
    """Each is a class, a left and a top edge. Every second one touches the one before it."""
    boxes = []
    while len(boxes) < count:
        box = (generator.randrange(2), generator.randrange(WIDTH - SIDE), generator.randrange(HEIGHT - SIDE))
        if len(boxes) % 2 and generator.random() < 0.8:
            box = (boxes[-1][0], boxes[-1][1] + SIDE, boxes[-1][2])
        if box[1] <= WIDTH - SIDE and all(math.dist(box[1:], other[1:]) >= SIDE for other in boxes):
            boxes.append(box)
    return boxes


def paint(generator, boxes):
    rows = [bytearray(value % 48 + 60 for value in generator.randbytes(3 * WIDTH)) for _ in range(HEIGHT)]
    for kind, left, top in boxes:
        for y in range(SIDE):
            for x in range(SIDE):
                if math.hypot(x + 0.5 - SIDE / 2, y + 0.5 - SIDE / 2) <= SIDE / 2:
                    rows[top + y][3 * (left + x) : 3 * (left + x + 1)] = bytes(COLOURS[kind])
    return [bytes(row) for row in rows]


def make_scenes(train=12, val=4, test=4):
    """By split, a list of a name, rows and boxes. Some have no objects."""
    generator, scenes = random.Random(1), {}
    for split, count in (("train", train), ("val", val), ("test", test)):
        all_boxes = [draw_boxes(generator, (index + 2) % 6) for index in range(count)]
        scenes[split] = [(f"{index:03}", paint(generator, boxes), boxes) for index, boxes in enumerate(all_boxes)]
    return scenes


def voc_text(boxes, size=(WIDTH, HEIGHT), side=SIDE):
    objects = "".join(
        f"<object><name>{escape(NAMES[kind])}</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + side}</xmax><ymax>{y + side}</ymax></bndbox></object>\n"
        for kind, x, y in boxes
    )
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>\n{objects}</annotation>\n"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_voc(folder, scenes):
    for split, pictures in scenes.items():
        for name, rows, boxes in pictures:
            write_png(folder / split / f"{name}.png", rows)
            save(folder / split / f"{name}.xml", voc_text(boxes))
    return folder


def write_yolo(folder, scenes):
    """Its classes have another order, and a picture without objects has no file."""
    for split, pictures in scenes.items():
        for name, rows, boxes in pictures:
            write_png(folder / f"images/{split}/{name}.png", rows)
            shares = [
                (1 - kind, (x + SIDE / 2) / WIDTH, (y + SIDE / 2) / HEIGHT, SIDE / WIDTH, SIDE / HEIGHT)
                for kind, x, y in boxes
            ]
            if boxes:
                lines = ("{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*box) for box in shares)
                save(folder / f"labels/{split}/{name}.txt", "".join(lines))
    paths = "".join(f"{split}: ../images/{split}\n" for split in scenes)
    save(folder / "data.yaml", f"{paths}names: {json.dumps(NAMES[::-1])}\n")
    return folder


def write_coco(folder, scenes):
    for split, pictures in scenes.items():
        images, annotations = [], []
        for number, (name, rows, boxes) in enumerate(pictures):
            write_png(folder / f"{split}2017/{name}.png", rows)
            images.append({"id": number, "file_name": f"{name}.png", "width": WIDTH, "height": HEIGHT})
            annotations += [
                {"image_id": number, "category_id": kind + 7, "bbox": [x, y, SIDE, SIDE]} for kind, x, y in boxes[::-1]
            ]
        categories = [{"id": kind + 7, "name": name} for kind, name in enumerate([*NAMES, "unused"])]
        document = {"images": images, "annotations": annotations, "categories": categories}
        save(folder / f"annotations/instances_{split}2017.json", json.dumps(document))
    return folder


def write_studio(folder, scenes):
    for split, pictures in scenes.items():
        place, listed = folder / {"train": "training", "val": "validation", "test": "testing"}[split], {}
        for name, rows, boxes in pictures:
            write_png(place / f"{name}.png", rows)
            listed[f"{name}.png"] = [
                {"label": NAMES[kind], "x": x, "y": y, "width": SIDE, "height": SIDE} for kind, x, y in boxes
            ]
        document = {"version": 1, "type": "bounding-box-labels", "boundingBoxes": listed}
        save(place / "bounding_boxes.labels", json.dumps(document))
    return folder


def train_on_scenes(folder, /, *options, epochs=120, **more):
    """Returns the test pictures. The folder gets the model, and the data below it."""
    scenes = make_scenes(64, 16, 12)
    save(folder / "map.json", json.dumps({"input": [HEIGHT, WIDTH, 3], "classes": 2, "map": True, "layers": LAYERS}))
    data = write_voc(folder / "data", scenes)
    words = [
        "--data",
        data,
        "--out",
        folder,
        "--final",
        *sets(final__epochs=epochs),
        *(options or ("--backend", "cpu")),
    ]
    nas("train", folder / "map.json", *words, **more)
    return scenes["test"]


def sample_with_scenes(folder):
    """The same with the stored model, which such a training gave. It finds each object, whatever the processor."""
    scenes = make_scenes(64, 16, 12)
    write_voc(folder / "data", scenes)
    shutil.copy(ROOT / "tests/samples/format-6/model.safetensors", folder)
    return scenes["test"]


def assert_same_centres(found, expected, pixels, score):
    """Each is a list of a class, a score, x and y."""
    assert len(found) == len(expected)
    for kind, own, *place in expected:
        nearest = min((other for other in found if other[0] == kind), key=lambda other: math.dist(other[2:], place))
        assert math.dist(nearest[2:], place) <= pixels
        assert abs(nearest[1] - own) <= score


def centres_in(line):
    return [(NAMES.index(one["class"]), one["score"], one["x"], one["y"]) for one in line["objects"]]


def centres_of_maps(scores, offsets):
    """From the two outputs of an ONNX or a TFLite model, as the manual says."""
    return [
        (
            kind,
            score,
            (column + 0.5 + offsets[row][column][2 * kind]) / len(cells) * WIDTH,
            (row + 0.5 + offsets[row][column][2 * kind + 1]) / len(scores) * HEIGHT,
        )
        for row, cells in enumerate(scores)
        for column, cell in enumerate(cells)
        for kind, score in enumerate(cell)
        if score > 0
    ]
