import shutil
import tarfile

import pytest
from datasets import load, refusal, write_pictures, write_png
from harness import nas, read_json, sets
from models import PLAIN, predictions, train


def test_names_links_and_litter(tmp_path):
    root = write_pictures(tmp_path / "my data/set", ["a b", "a", "Zèbre/deep"], each=8)
    clean = load(root.parent)
    assert (clean.names, clean.shape) == (["Zèbre", "a", "a b"], [12, 16, 3])
    (root / "a").rename(tmp_path / "elsewhere")
    (root / "a").symlink_to(tmp_path / "elsewhere")
    (root / "a b/loop").symlink_to(root)
    (root / "a b/part0_0.png").rename(root / "a b/part0_0.JPG")
    for litter in ("a/.DS_Store", "a/._x.png", "a/Thumbs.db", "__MACOSX/a/x.png", "a/.ipynb_checkpoints/x.png"):
        (root / litter).parent.mkdir(parents=True, exist_ok=True)
        (root / litter).write_text("litter")
    (root / "nothing").mkdir()
    messy = load(root)
    assert messy.fingerprint == clean.fingerprint
    assert "nothing/ has no pictures" in messy.said
    assert "left out" not in messy.said


def test_given_splits_stay_and_a_missing_class_shifts_nothing(tmp_path):
    for seed, (split, names) in enumerate((("train", "abc"), ("Val", "abc"), ("test", "ac"))):
        write_pictures(tmp_path / split, names, each=4, seed=seed)
    data = load(tmp_path)
    assert [sorted(split) for split in data.splits] == [list(range(12)), list(range(12, 24)), list(range(24, 32))]
    assert data.labels[24:] == [0] * 4 + [2] * 4
    assert "also occur" not in data.said


def test_a_broken_picture_is_skipped_and_too_many_stop_the_run(tmp_path):
    write_pictures(tmp_path, "ab", each=60)
    first = tmp_path / "a/part0_0.png"
    first.write_bytes(first.read_bytes()[:200])
    data = load(tmp_path)
    assert len(data.labels) == 119
    assert "a/part0_0.png: the PNG file is truncated" in data.said
    (tmp_path / "b/part0_0.png").write_bytes(b"")
    assert "more than 1%" in refusal(tmp_path)
    assert "single class" in refusal(tmp_path / "a")


def test_near_copies_get_a_warning_and_groups_end_it(tmp_path):
    for label, name in enumerate("ab"):
        for part in range(15):
            for shot in range(4):
                rows = [bytes((x * y * (part + 2) + 77 * label * x) % 200 + shot for x in range(48)) for y in range(12)]
                write_png(tmp_path / name / f"{name}{part}_{shot}.png", rows)
    assert "data.group" in load(tmp_path).said
    grouped = load(tmp_path, group=r"^(\w\d+)_")
    assert "also occur" not in grouped.said
    assert [len(split) % 4 for split in grouped.splits] == [0, 0, 0]
    assert all({grouped.labels[row] for row in split} == {0, 1} for split in grouped.splits)
    assert "does not match a0_0.png" in refusal(tmp_path, group="patient")


def test_sizes_past_the_memory_are_refused(tmp_path):
    write_pictures(tmp_path, "ab", each=2)
    assert "past the limits" in refusal(tmp_path, size=[4096, 4096])
    assert "[height, width]" in refusal(tmp_path, size=[32])


@pytest.mark.parametrize(("label", "classes"), [("fine", ["5", "99"]), ("coarse", ["0", "19"])])
def test_cifar_100_in_an_archive(tmp_path, label, classes):
    (tmp_path / "train.bin").write_bytes((b"\0\5" + bytes(3072) + b"\x13\x63" + bytes([9]) * 3072) * 5)
    with tarfile.open(tmp_path / "cifar.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "train.bin", "cifar-100-binary/train.bin")
    data = load(tmp_path / "cifar.tar.gz", label=label)
    assert (data.names, data.values[3071:3073]) == (classes, b"\0\x09")
    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "cifar.tar.gz").read_bytes()[:-60])
    assert "cut.tar.gz" in refusal(tmp_path / "cut.tar.gz")


def test_predictions_reproduce_the_test_accuracy(tmp_path):
    data = tmp_path / "data"
    write_pictures(data / "train", "abc", tint=8)
    write_pictures(data / "test", "abc", tint=8, seed=2)
    model = train(tmp_path, data, [8, 10, 3], PLAIN, options=sets(data__size=[8, 10]))
    accuracy = read_json(tmp_path, "result.json")["test_accuracy"]
    assert 0.4 < accuracy < 1
    packed = shutil.make_archive(tmp_path / "test", "zip", data / "test")
    for inputs in (sorted((data / "test").glob("*/*")), [data / "test"], [packed]):
        lines = predictions(model, *inputs)
        assert sum(line["class"] == line["file"].split("/")[-2] for line in lines) / 90 == accuracy
    (tmp_path / "broken.png").write_text("no")
    done = nas("predict", model, tmp_path / "broken.png", data / "test/a", status=2)
    assert len(done.stdout.splitlines()) == 30
    assert "broken.png: neither" in done.stderr
    assert "neither a picture nor an array" in nas("predict", model, tmp_path / "result.json", status=2).stderr
