"""Where the labels and splits of files come from: folders, tables that list them, and patterns."""

import shutil

import pytest
from datasets import load, refusal, write_png
from harness import ROOT, read_json, read_lines, write_bars
from models import PLAIN, predictions, train

CASES = ROOT / "tests/cases"
FIRST_RELEASE = ROOT / "tests/samples/format-1/pictures"


def write(folder, paths):
    """The first byte of a picture is its place among the paths."""
    for index, path in enumerate(paths):
        write_png(folder / path, [bytes([index, 0, 0])])
    return folder


def found(data, paths):
    """The class of each file that was read, and its split."""
    splits = {row: split for split, rows in enumerate(data.splits) for row in rows}
    return {paths[data.values[3 * row]]: (data.names[label], splits[row]) for row, label in enumerate(data.labels)}


@pytest.mark.parametrize(
    ("case", "channels", "count"),
    [
        ("split-names", 1, 32),
        ("unsorted-validation", 1, 24),
        ("drawn-in-alpha", 3, 40),
        ("other-formats", 1, 40),
        ("listed-pictures", 1, 40),
    ],
)
def test_the_cases_are_learnt(tmp_path, case, channels, count):
    data = load(CASES / case / "data")
    assert (data.names, len(data.labels)) == (["across", "upright"], count)
    assert ("val/images/0.png, are left out" in data.said) == (case == "unsorted-validation")
    assert (len(data.splits[2]) == 8) == (case == "split-names")
    train(tmp_path, CASES / case / "data", [8, 8, channels], PLAIN, epochs=30, classes=2)
    assert read_json(tmp_path, "result.json")["test_accuracy"] == 1


@pytest.mark.parametrize(
    ("form", "splits"),
    [
        ("{split}/{label}/{n}.png", ["Training Set", "dev", "TestData"]),
        ("{split}/{split}/{label}/{n}.png", ["seg_train", "seg_val", "seg_test"]),
        ("all/{split}/images/{label}/day{n}/a.png", ["train2017", "val2017", "test2017"]),
        ("{label}/{split}/{n}.png", ["train", "valid", "test"]),
    ],
)
def test_splits_by_their_common_names(tmp_path, form, splits):
    expected = {
        form.format(split=name, label=label, n=n): (label, split)
        for split, name in enumerate(splits)
        for label in ("cat", "dog")
        for n in range(3)
    }
    paths = list(expected)
    assert found(load(write(tmp_path, paths)), paths) == expected


def test_classes_may_be_called_like_splits(tmp_path):
    paths = [f"{label}/{n}.png" for label in ("car", "test tube", "train", "tram", "bus") for n in range(4)]
    assert load(write(tmp_path, paths)).names == ["bus", "car", "test tube", "train", "tram"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("path,label", "pictures/{n:03}.png,{label}"),
        ("kind;file", "{label};C:\\Users\\me\\pictures\\{n:03}.PNG"),
        (",id,size,species", "{other},{n},5,{label}"),
        ("", "{n:03}.png\t{label}"),
        ("image,cat,dog", "{n:03},{cat},{dog}"),
    ],
)
def test_a_table_lists_files_by_path_name_or_stem(tmp_path, header, row):
    paths = [f"pictures/{n:03}.png" for n in range(12)]
    labels = ["cat", "dog", "dog"] * 4
    rows = [
        row.format(n=n, other=11 - n, label=label, cat=int(label == "cat"), dog=int(label == "dog"))
        for n, label in enumerate(labels)
    ]
    (write(tmp_path, paths) / "labels.csv").write_text("\n".join([header, *rows]))
    seen = found(load(tmp_path), paths)
    assert [seen[path][0] for path in paths] == labels


def test_a_table_gives_splits_and_groups_and_its_faults_are_named(tmp_path):
    paths = [f"{n}.png" for n in range(40)]
    rows = [f"{n}.png,{'ab'[n % 2]},{'test' if n >= 32 else 'train'},p{n // 4},{n % 3}" for n in range(40)]
    table = write(tmp_path, paths) / "list.csv"
    table.write_text("\n".join(["file,class,subset,patient,grade", *rows, "lost.png,a,train,p0,0"]))
    data = load(tmp_path, group="patient")
    splits = [found(data, paths)[path][1] for path in paths]
    assert all(split == splits[n // 4 * 4] and (split == 2) == (n >= 32) for n, split in enumerate(splits))
    assert '"lost.png" on line 42' in data.said
    assert load(tmp_path, label="grade").names == ["0", "1", "2"]
    assert 'did you mean "grade"' in refusal(tmp_path, label="grde")
    table.write_text("\n".join(["file,class,subset,patient,grade", *rows, "0.png,b,train,p0,0"]))
    assert 'line 42: 0.png is labelled "b" here and "a" before' in refusal(tmp_path)


def test_named_groups_of_pictures_make_up_the_test_split(tmp_path):
    paths = [f"{label}/p{n // 2}_{n}.png" for label in "ab" for n in range(12)]
    seen = found(load(write(tmp_path, paths), group=r"^(p\d)_", test=["p1", "p4"]), paths)
    assert [path for path in paths if seen[path][1] == 2] == [path for path in paths if path[2:4] in ("p1", "p4")]


def write_list(folder, labels):
    paths = [f"p{n}.png" for n in range(len(labels))]
    (write(folder, paths) / "list.csv").write_text("file,label\n" + "".join(map("{},{}\n".format, paths, labels)))
    return folder


@pytest.mark.parametrize(("labels", "warns"), [("123", False), (["cat", "dog", "dgo"], True)])
def test_a_rare_label_in_a_list_may_be_misspelt_unless_it_is_a_number(tmp_path, labels, warns):
    assert ("spelled" in load(write_list(tmp_path, [*labels[:2]] * 20 + [labels[2]])).said) == warns


@pytest.mark.parametrize(("gaps", "names", "count"), [(2, ["EU", "SA"], 20), (8, ["EU", "NA", "SA"], 28)])
def test_na_in_a_list_is_a_gap_unless_it_is_as_common_as_a_class(tmp_path, gaps, names, count):
    data = load(write_list(tmp_path, ["EU", "SA"] * 10 + ["NA"] * gaps))
    assert (data.names, len(data.labels)) == (names, count)


def test_folders_stand_in_for_a_broken_list_with_a_warning(tmp_path):
    paths = [f"{label}/{label}{n}.png" for label in "ab" for n in range(5)]
    (write(tmp_path, paths) / "list.csv").write_text("file,label\n" + ",x\n".join(paths) + ',"y\n')
    assert f"cannot be read: {tmp_path}/list.csv: line 11: a quote" in load(tmp_path).said


def test_lists_of_names_hold_files_out(tmp_path):
    paths = [f"{label}/{n}.png" for label in "ab" for n in range(5)]
    (write(tmp_path, paths) / "validation_list.txt").write_text("a/0.png\nb/1.png\n")
    (tmp_path / "testing_list.txt").write_text("a/1.png\nb/4.png\n")
    assert [found(load(tmp_path), paths)[path][1] for path in paths] == [1, 2, 0, 0, 0, 0, 1, 0, 0, 2]


def test_a_pattern_picks_the_label(tmp_path):
    paths = [f"train/{label}.{n}.png" for label in ("cat", "dog") for n in range(5)] + ["test/1.png", "test/2.png"]
    assert "data.label" in refusal(write(tmp_path, paths))
    data = load(tmp_path, label=r"^([a-z]+)\.\d")
    assert {path: label for path, (label, _) in found(data, paths).items()} == {path: path[6:9] for path in paths[:10]}
    assert "the 2 test pictures" in data.said
    assert "does not match dog.0.png" in refusal(tmp_path, label="^(cat)")


def test_idx_files_with_a_prefix(tmp_path):
    plain = write_bars(tmp_path / "plain", count=24)
    for prefix in ("emnist-letters-", "emnist-digits-"):
        for path in plain.iterdir():
            (tmp_path / "many").mkdir(exist_ok=True)
            shutil.copy(path, tmp_path / "many" / (prefix + path.name.replace("t10k", "test")))
        if "letters" in prefix:
            assert load(tmp_path / "many").fingerprint == load(plain).fingerprint
    assert "emnist-digits-, emnist-letters-; data.label" in refusal(tmp_path / "many")
    assert load(tmp_path / "many", label="digits").fingerprint == load(plain).fingerprint


def test_a_model_of_the_first_release_predicts_as_it_did():
    expected = read_lines(FIRST_RELEASE / "predictions.jsonl")
    lines = predictions(FIRST_RELEASE / "model.safetensors", *(CASES / line["file"] for line in expected))
    for line, old in zip(lines, expected, strict=True):
        assert line["probabilities"] == pytest.approx(old["probabilities"], abs=1e-5)
