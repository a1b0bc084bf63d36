"""Searching for, scoring and using a model of objects."""

import csv
import json
import shutil

import pytest
from datasets import write_png
from harness import ROOT, events, nas, read_json, read_lines, sets
from models import predictions
from scenes import (
    NAMES,
    SIDE,
    assert_same_centres,
    centres_in,
    make_scenes,
    save,
    sample_with_scenes,
    voc_text,
    write_yolo,
)

SMALL = ["--workers", 1, "--backend", "cpu", *sets(limits__parameters=5000, training__epochs=3, final__models=1)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    return folder, sample_with_scenes(folder)


def test_objects_that_touch_are_found_apart_in_the_files_own_pixels(trained, tmp_path):
    folder, pictures = trained
    for name, rows, _ in pictures:
        wide = [b"".join(row[at : at + 3] * 3 for at in range(0, len(row), 3)) for row in rows]
        write_png(tmp_path / f"{name}.png", [row for row in wide for _ in range(2)])
    for line, (*_, boxes) in zip(predictions(folder, tmp_path), pictures, strict=True):
        found = [(kind, 1, x / 3, y / 2) for kind, _, x, y in centres_in(line)]
        assert_same_centres(found, [(kind, 1, x + SIDE / 2, y + SIDE / 2) for kind, x, y in boxes], 1.5, 0)


def test_the_scores_count_claimed_boxes_and_the_page_draws_them(trained, tmp_path):
    """The labels lose a box, and gain one where nothing is."""
    folder, pictures = trained
    data = shutil.copytree(folder / "data/test", tmp_path / "data")
    (name, _, boxes), (empty, _, none) = pictures[1], pictures[4]
    assert len(boxes) == 3 and not none
    save(data / f"{name}.xml", voc_text(boxes[1:]))
    save(data / f"{empty}.xml", voc_text([(1, 4, 4)]))
    words = ["--json", "--html", tmp_path / "page.html", "--csv", tmp_path / "table.csv"]
    result = json.loads(nas("eval", folder, "--data", data, *words).stdout)
    real = [sum(box[0] == kind for *_, boxes in pictures for box in boxes) for kind in range(2)]
    false, missed = [int(boxes[0][0] == kind) for kind in range(2)], [0, 1]
    f1 = [2 * (real[k] - false[k]) / (2 * real[k] - false[k] + missed[k]) for k in range(2)]
    assert [(one["false"], one["missed"]) for one in result["classes"]] == list(zip(false, missed, strict=True))
    assert result["f1"] == pytest.approx(sum(f1) / 2)
    assert result["count_error"] == pytest.approx(2 / 12 / 2)
    assert result["threshold"] == pytest.approx(0.46879, abs=1e-5)
    page = (tmp_path / "page.html").read_text()
    assert [page.count(f'<path class="{kind}"') for kind in ("found", "missed", "false")] == [sum(real) - 1, 1, 1]
    assert "<green>" not in page
    row = list(csv.DictReader((tmp_path / "table.csv").open()))[4]
    assert (row["label red"], row["answer red"]) == ("1", "0")


def test_a_search_takes_no_threshold_from_the_test_and_resumes(tmp_path):
    scenes, words = make_scenes(48, 12, 6), [*SMALL, *sets(final__epochs=30, limits__ram_bytes="32KiB")]
    nas("run", "--data", write_yolo(tmp_path / "data", scenes), "--out", tmp_path / "run", "--trials", 1, *words)
    result = read_json(tmp_path / "run", "result.json")
    assert (result["task"], result["metric"], result["class_names"]) == ("objects", "f1", NAMES)
    assert result["test_f1"] > 0.9 and result["int8_test_f1"] > 0.9 and result["ram_bytes"] <= 32768
    assert result["models"][0]["threshold"] == result["threshold"]
    assert '<path class="found"' in (tmp_path / "run/report.html").read_text()

    scenes["test"] = [(name, rows, boxes[:1]) for name, rows, boxes in scenes["test"]]
    nas("run", "--data", write_yolo(tmp_path / "other", scenes), "--out", tmp_path / "again", "--trials", 1, *words)
    again = read_json(tmp_path / "again", "result.json")
    assert again["threshold"] == result["threshold"] and again["test_f1"] < 0.7

    nas("run", "--data", tmp_path / "data", "--out", tmp_path / "run", "--trials", 2, *words)
    maps = {json.dumps(trial["architecture"]["layers"]) for trial in events(tmp_path / "run", "trial")}
    assert len(maps) == 2
    refit = [*SMALL, *sets(final__refit=True), "--trials", 1]
    assert "held-out" in nas("run", "--data", tmp_path / "data", "--out", tmp_path / "refit", *refit, status=2).stderr


def test_a_search_starts_from_a_model(trained, out):
    folder, _ = trained
    words = ["--from", folder / "model.safetensors", "--trials", 1, *SMALL, *sets(final__epochs=60)]
    words += sets(limits__parameters=30000)
    nas("run", "--data", write_yolo(out.parent / "data", make_scenes(40, 10, 10)), "--out", out, *words)
    result = read_json(out, "result.json")
    assert result["pretrained"] and result["test_f1"] > 0.9


def test_a_stored_model_of_format_6_finds_what_it_did():
    sample = ROOT / "tests/samples/format-6"
    (got,), (stored,) = predictions(sample, sample / "scene.png"), read_lines(sample / "answers.jsonl")
    assert len(stored["objects"]) == 5
    assert_same_centres(centres_in(got), centres_in(stored), 1e-3, 1e-4)
