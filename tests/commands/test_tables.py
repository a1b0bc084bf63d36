import gzip
import random
import struct
import zipfile

import pytest
from datasets import load, refusal
from harness import nas, read_json
from models import DENSE, predictions, train

generator = random.Random(1)
HEADER = ["größe", "colour", "price", "kind"]
ROWS = [
    [f"{generator.gauss(3 * (i % 2), 1):.2f}", generator.choice(["red", "blé"]), f"{1000 + 7.25 * i:.2f}", "ab"[i % 2]]
    for i in range(60)
]


def text(rows=(HEADER, *ROWS), delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def changed(row, column, cell):
    rows = [HEADER, *(list(row) for row in ROWS)]
    rows[row + 1][column] = cell
    return text(rows)


def features(data):
    return list(struct.iter_unpack(f"{data.shape[0]}f", data.values))


WAYS = {
    "bom": "\ufeff" + text(),
    "utf-16": text(delimiter="\t", end="\r\n").encode("utf-16"),
    "windows": text(end="\r\n").encode("cp1252"),
    "old mac": text(end="\r"),
    "decimal commas": text(delimiter=";").replace(".", ","),
    "quoted decimal commas": text([[f'"{cell.replace(".", ",")}"' for cell in row] for row in (HEADER, *ROWS)]),
    "thousands": text([HEADER, *([a, b, f'"${float(c):,.2f}"', d] for a, b, c, d in ROWS)]),
    "sep line": "sep=;\n" + text(delimiter=";"),
    "blank rows": "\n" + text(end="\n,,,\n\n"),
    "title": "Measurements, spring\nexported,,,\n\n" + text(),
    "no header": text(ROWS),
    "numbered header": text([["0", "1", "2", "3"], *ROWS]),
    "spaces": text(delimiter=" , ").rstrip(),
    "trailing delimiter": text(end=",\n"),
    "index": text([["", *HEADER], *([str(i), *row] for i, row in enumerate(ROWS))]),
    "id": text([["sample_id", *HEADER], *([f"S{7 * i}", *row] for i, row in enumerate(ROWS))]),
    "label first": text([["Class", *HEADER[:3]], *([row[3], *row[:3]] for row in ROWS)]),
    "gzip": gzip.compress(text().encode()),
}


@pytest.mark.parametrize("way", WAYS)
def test_however_it_was_saved_it_is_the_same_table(tmp_path, way):
    data = load(saved(tmp_path, WAYS[way]))
    assert (data.names, data.labels) == (["a", "b"], [i % 2 for i in range(60)])
    expected = [(float(size), int(hue == "blé"), int(hue == "red"), float(price)) for size, hue, price, _ in ROWS]
    assert features(data) == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (changed(4, 0, "1.2.3"), 'line 6, column "größe": "1.2.3" is not a finite number'),
        (changed(4, 0, "inf"), 'line 6, column "größe"'),
        (changed(4, 0, "1,5"), "line 6 has 5 cells, but most lines have 4"),
        (changed(4, 1, '"red'), "line 6: a quote is never closed"),
        (text()[:-12], "line 61 has"),
        (text() + text(), 'line 62, column "größe"'),
        (text().replace(",b\n", ",a\n"), "the same class"),
        (text([row[:3] for row in (HEADER, *ROWS)]), "data.label"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0\x81", "not text"),
    ],
)
def test_what_cannot_be_read_names_place_and_cause(tmp_path, content, words):
    said = refusal(saved(tmp_path, content))
    assert "table.csv" in said
    assert words in said


def test_gaps_and_categories_come_from_the_training_rows(tmp_path):
    training, _, test = load(saved(tmp_path, text())).splits
    gap = load(saved(tmp_path, changed(test[0], 2, "NA")))
    assert features(gap)[test[0]][3] == sorted(float(ROWS[row][2]) for row in training)[len(training) // 2]
    stranger = load(saved(tmp_path, changed(test[0], 1, "green")))
    assert features(stranger)[test[0]][1:] == (0, 0, float(ROWS[test[0]][2]))


@pytest.mark.parametrize(("column", "cell"), [(1, "Red"), (1, "red."), (3, "A")])
def test_a_stray_spelling_gets_a_warning(tmp_path, column, cell):
    assert f'"{cell}" counts as a value of its own' in load(saved(tmp_path, changed(4, column, cell))).said


def test_a_group_stays_in_one_split(tmp_path):
    path = saved(tmp_path, text([["patient", *HEADER], *([f"P{i // 4}", *row] for i, row in enumerate(ROWS))]))
    data = load(path, group="patient")
    groups = [{row // 4 for row in split} for split in data.splits]
    assert all(groups)
    assert sum(map(len, groups)) == 15
    assert data.shape == [4]
    assert 'did you mean "patient"' in refusal(path, group="pateint")


def test_files_of_splits_and_uneven_classes(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data/train.csv", text([HEADER, *ROWS[:50:2], *ROWS[1:12:2]]))
        archive.writestr("data/test.csv", text([HEADER, *ROWS[50:], ROWS[0], ROWS[2], ROWS[4]]))
    data = load(tmp_path / "data.zip")
    assert data.splits[2] == list(range(31, 44))
    assert data.settings["training.class_weights"] == "balanced"
    assert data.settings["data.folds"] == 5
    assert "also occur in training" in data.said


def test_predictions_reproduce_the_test_accuracy(tmp_path):
    path = saved(tmp_path, text())
    model = train(tmp_path, path, [4], DENSE, classes=2)
    lines = predictions(model, path)
    test = load(path).splits[2]
    right = sum(lines[row]["class"] == ROWS[row][3] for row in test)
    assert right / len(test) == read_json(tmp_path, "result.json")["test_accuracy"]
    for content in (text([row[:3] for row in ROWS]), text([row[2::-1] for row in (HEADER, *ROWS)], ";")):
        again = predictions(model, saved(tmp_path, content, "new.csv"))
        assert [line["probabilities"] for line in again] == [line["probabilities"] for line in lines]
    lacking = saved(tmp_path, text([row[1:] for row in (HEADER, *ROWS)]), "new.csv")
    assert 'the column "größe" is missing' in nas("predict", model, lacking, status=2).stderr
