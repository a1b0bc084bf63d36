import gzip
import os
import random
import struct
import zipfile
from datetime import datetime, timedelta

import pytest
from datasets import load, refusal
from harness import nas, read_json, sets, start
from models import DENSE, predictions, train, write_table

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
    "blanks": text(delimiter="  "),
    "blanks and decimal commas": text(delimiter=" ").replace(".", ","),
    "padded": text([[f"\t{cell}\u00a0" for cell in row] for row in (HEADER, *ROWS)]),
    "row names": text([HEADER, *([f'"{i + 1}"', *row] for i, row in enumerate(ROWS))]),
    "a mark for each column": text([HEADER, *([a.replace(".", ","), b, c, d] for a, b, c, d in ROWS)], ";"),
    "a note of two lines": text([["note", *HEADER], *([f'"no. {i},\nfine"', *row] for i, row in enumerate(ROWS))]),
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
        (text([[row[0], f"S{row[2]}"] for row in (HEADER, *ROWS)]), "data.label"),
        (text().encode().replace(b"red", b"r\xe9d", 1), "the byte 0xE9 is not UTF-8"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0\x81", "not text"),
    ],
)
def test_what_cannot_be_read_names_place_and_cause(tmp_path, content, words):
    said = refusal(saved(tmp_path, content))
    assert "table.csv" in said
    assert words in said


@pytest.mark.parametrize("form", ["({})", "{}-", "$ ({})", "({} €)"])
def test_negative_numbers_as_bookkeepers_write_them(tmp_path, form):
    amounts = [7.25 * (i - 45) for i in range(60)]
    rows = [[a, b, form.format(-x) if x < 0 else str(x), d] for x, (a, b, _, d) in zip(amounts, ROWS, strict=True)]
    path = saved(tmp_path, text([HEADER, *rows]))
    assert [row[3] for row in features(load(path))] == amounts


def test_measurements_among_many_words_are_not_dropped_as_an_id(tmp_path):
    rows = [[a, b, f"<{c}" if i % 3 else c, d] for i, (a, b, c, d) in enumerate(ROWS)]
    assert 'line 3, column "price": "<1007.25" is not a finite number' in refusal(
        saved(tmp_path, text([HEADER, *rows]))
    )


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
    assert data.settings["training.class_weights"] == "none"  # four to one loses no class
    assert data.settings["data.folds"] == 4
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


def test_a_stray_byte_names_its_line(tmp_path):
    assert "line 6: the byte 0xE9" in refusal(saved(tmp_path, changed(4, 1, "@").encode().replace(b"@", b"\xe9")))


def test_settings_name_columns_or_number_them(tmp_path):
    path = saved(tmp_path, text([[str(i % 3), *row] for i, row in enumerate(ROWS)]))
    data = load(path, label=3, ignore=["COLUMN5", 2], categorical=[1])
    assert data.names == ["blé", "red"]
    assert features(data)[1] == (0, 1, 0, float(ROWS[1][2]))
    assert load(path, ignore=[5, 4]).names == ["blé", "red"]
    assert "its number from 1 to 5" in refusal(path, label=6)
    assert 'no column "x" (data.ignore)' in refusal(path, ignore=["x"])


def labelled(labels):
    return text([["x", "label"], *([f"{generator.random():.3f}", label] for label in labels)])


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["1", "1.0", "2.000e+00", "10"], ["1", "2", "10"]),
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["007", "7", "1E3", "1000"], ["7", "007", "1000", "1E3"]),
        (["null", "effect"], ["effect", "null"]),
        (["a", "b"] * 20 + ["NA"], ["a", "b"]),
        (["0", "1", "NA"], ["0", "1"]),
    ],
)
def test_labels_are_text_until_proved_numbers(tmp_path, labels, names):
    assert load(saved(tmp_path, labelled(labels * 6))).names == names


def test_a_rare_number_is_no_misspelt_label(tmp_path):
    assert "spelled" not in load(saved(tmp_path, labelled(["1", "2"] * 30 + ["3"]))).said


@pytest.mark.parametrize(
    ("tested", "words"),
    [
        (["0", "1", "2"], '"0", "1", "2", where training has "high", "low", "middle"'),
        (["low", "mid", "high"], '"mid", where training has "middle"'),
        (["low."] + ["high"] * 40, '"low.", where training has "low"'),
        (["LOW", "Middle", "high"], None),
        (["low", "middle", "high"] * 5 + ["rare"], None),
    ],
)
def test_splits_have_to_fit_each_other(tmp_path, tested, words):
    saved(tmp_path, labelled(["low", "middle", "high"] * 10), "train.csv")
    saved(tmp_path, labelled(tested), "test.csv")
    if words:
        assert words in refusal(tmp_path)
    else:
        data = load(tmp_path)
        assert [data.names[data.labels[row]] for row in data.splits[2]] == [label.lower() for label in tested]


def test_files_as_the_uci_repository_has_them(tmp_path):
    saved(tmp_path, text(ROWS[:40], ", "), "adult.data")
    saved(tmp_path, "|1x3 Cross validator\n" + text(ROWS[40:], ", "), "adult.test")
    saved(tmp_path, "| About the data\n", "adult.names")
    saved(tmp_path, "Index of adult\n", "README.txt")
    data = load(tmp_path)
    assert (data.shape, data.splits[2]) == ([4], list(range(40, 60)))


def test_a_test_file_without_a_feature_is_refused_and_one_without_labels_left_out(tmp_path):
    saved(tmp_path, text(), "train.csv")
    saved(tmp_path, text([row[1:] for row in (HEADER, *ROWS)]), "test.csv")
    assert 'test.csv: the column "größe" is missing' in refusal(tmp_path)
    saved(tmp_path, text([row[:3] for row in (HEADER, *ROWS)]), "test.csv")
    assert "test.csv has no labels and is left out" in load(tmp_path).said


def test_each_row_may_be_a_series(tmp_path):
    rows = [[str(i % 2), *(f"{generator.gauss(t * (i % 2), 1):.2f}" for t in range(16))] for i in range(40)]
    path = saved(tmp_path, text(rows, "\t"), "series.tsv")
    data = load(path, label=1, layout="nl")
    assert data.shape == [1, 16, 1]
    layers = [{"type": "conv", "filters": 4, "kernel_h": 1, "kernel_w": 3, "activation": "relu"}]
    model = train(tmp_path, path, data.shape, layers, 60, 2, sets(data__label=1, data__layout="nl"))
    assert [line["class"] for line in predictions(model, path)] == [row[0] for row in rows]
    assert '"colour" holds no numbers' in refusal(saved(tmp_path, text()), layout="nl")


MOMENTS = [datetime(2020, 12, 25, 1, 2, 3) + timedelta(days=11 * i, minutes=317 * i) for i in range(60)]


def with_times(cells, labels="ab" * 30):
    return text([["when", "label"], *([f'"{cell}"', label] for cell, label in zip(cells, labels, strict=False))])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%-m/%-d/%y",
        "%d/%m/%Y",
        "%-d-%b-%y",
        "%A, %B %-d, %Y",
        "%Y-%m-%dT%H:%M:%S.000+01:00",
        "%Y/%m/%d %H:%M:%SZ",
        "%m/%d/%Y %-I:%M:%S %p",
        "%a %b %d %H:%M:%S UTC %Y",
        "%Y%m%dT%H%M%S",
    ],
)
def test_dates_and_times_in_their_usual_spellings(tmp_path, spelling):
    data = load(saved(tmp_path, with_times(moment.strftime(spelling) for moment in MOMENTS)))
    assert "warning" not in data.said
    parts = data.front_end["columns"][0]["parts"]
    assert ("day_sine" in parts) == ("%S" in spelling)
    for moment, row in zip(MOMENTS, features(data), strict=False):
        found = dict(zip(parts, row, strict=False))
        days = (moment - datetime(1970, 1, 1)) / timedelta(days=1)
        assert found["days"] == pytest.approx(days if "%S" in spelling else days // 1, abs=2e-3)
        assert (found["day_of_month"], found[moment.strftime("%A").lower()]) == (moment.day, 1)


def test_dates_in_doubt_are_not_guessed_in_silence(tmp_path):
    january = [f"{1 + i % 12:02}/01/2021" for i in range(60)]
    assert "fit several orders, and are read with the day first" in load(saved(tmp_path, with_times(january))).said
    january[4] = "31/02/2021"
    assert 'line 6, column "when": "31/02/2021" is not a date' in refusal(saved(tmp_path, with_times(january)))
    model = train(tmp_path, saved(tmp_path, with_times(m.date() for m in MOMENTS)), [11], DENSE, 1, 2)
    assert "YYYY-MM-DD" in nas("predict", model, saved(tmp_path, "when\n03/04/2021\n"), status=2).stderr


def test_the_time_of_sorted_rows_gives_the_label_away(tmp_path):
    times = [datetime(2021, 1, 1) + timedelta(seconds=7 * i) for i in range(400)]
    path = saved(tmp_path, with_times(times, ["ab"[i // 40 % 2] for i in range(400)]))
    assert 'column "when" gives the label away, since it follows the order of the rows' in load(path).said
    assert "away" not in load(saved(tmp_path, with_times(times, generator.choices("ab", k=400)))).said


def test_a_prediction_minds_case_only_where_the_training_did(tmp_path):
    sizes = ["Größe", "mA", "MA", "1.0", "NA"]
    path = saved(tmp_path, text([["Unit", "x", "label"], *([sizes[i % 5], "0.5", "ab"[i % 2]] for i in range(60))]))
    model = train(tmp_path, path, [6], DENSE, 1, 2)
    known = [line["probabilities"] for line in predictions(model, path)[:5]]
    new = saved(tmp_path, text([["X", " UNIT "], *(["0.5", size] for size in ["GRÖßE", "mA", "MA", "1", "", "ma"])]))
    assert [line["probabilities"] for line in predictions(model, new)[:5]] == known
    assert 'in 1 row: "ma"' in nas("predict", model, new).stderr
    assert "has a decimal comma" in nas("predict", model, saved(tmp_path, "unit;x\nmA;0,5\n"), status=2).stderr


def test_a_class_name_stays_on_its_line(tmp_path):
    path = write_table(tmp_path / "table.csv", 60, ["two\nlines", "b", "c"])
    lines = nas("predict", train(tmp_path, path, [5], DENSE), path).stdout.splitlines()
    assert len(lines) == 60
    assert ": two\\nlines (" in lines[0]


def test_named_groups_make_up_the_test_split(tmp_path):
    path = saved(tmp_path, text([["person", *HEADER], *([str(i // 6), *row] for i, row in enumerate(ROWS))]))
    data = load(path, group="person", test=["0", 7])
    assert data.splits[2] == [*range(6), *range(42, 48)]
    assert sorted(sum(data.splits, [])) == list(range(60))
    assert 'no example has the group "07"' in refusal(path, group="person", test=["07"])
    assert "needs data.group" in refusal(path, test=["0"])


def test_term_stops_a_load(tmp_path):
    os.mkfifo(tmp_path / "table.csv")
    job = start("run", "--data", tmp_path / "table.csv", "--out", tmp_path / "out", "--backend", "cpu", "--trials", 1)
    with (tmp_path / "table.csv").open("w") as pipe:
        job.terminate()
        pipe.write(text([HEADER, *ROWS * 400]))
    said = job.communicate()[1]
    assert job.returncode == 75
    assert "the label is" not in said
