"""Imported models, and searches that start from a model."""

import json

import pytest
from datasets import write_pictures
from harness import ROOT, events, nas, read_json, read_lines, sets, write_bars
from models import predictions, train


def test_an_imported_model_of_format_5_still_answers():
    sample = ROOT / "tests/samples/format-5"
    for got, stored in zip(predictions(sample, sample / "x.npy"), read_lines(sample / "answers.jsonl"), strict=True):
        assert got["values"] == pytest.approx(stored["values"], abs=1e-5)


def test_classes_and_ranges_are_checked(tmp_path):
    file, names = ROOT / "tests/fuzz/seeds/import/tflite-1", tmp_path / "names"
    names.write_bytes("a\r\nb b\r\nc\r\nd\r\né\r\n\r\n".encode("utf-8-sig"))
    nas("import", file, "--out", tmp_path, "--classes", names, "--range", "-1,1")
    assert json.dumps(json.dumps(["a", "b b", "c", "d"]))[:-2].encode() in (tmp_path / "model.safetensors").read_bytes()
    names.write_text("a\nb\n")
    assert "2 names" in nas("import", file, "--out", tmp_path, "--classes", names, status=2).stderr
    assert "two different" in nas("import", file, "--out", tmp_path, "--range", "1,1", status=2).stderr


def test_a_search_starts_from_a_model_within_its_limits_and_resumes(tmp_path, bars):
    conv = {"type": "conv", "filters": 12, "kernel": 3, "padding": "same", "activation": "relu6", "batch_norm": True}
    layers = [conv, {**conv, "stride": 2}, {"type": "residual", "filters": 16}, {"type": "global_avg_pool"}]
    base, out = train(tmp_path / "base", bars, [16, 16, 1], layers), tmp_path / "run"
    data = write_bars(tmp_path / "other", count=150, side=20, seed=2)
    words = ["--data", data, "--out", out, "--from", base, "--workers", 1, "--backend", "cpu"]
    words += sets(limits__parameters=3000, training__epochs=6, final__epochs=12, final__models=1, search__baselines=[])
    nas("run", *words, "--trials", 2)
    assert "pretrained model" in nas("run", *words, "--trials", 7).stdout
    trials = events(out, "trial")
    firsts = [trial["architecture"]["layers"][0] for trial in trials]
    assert firsts[0]["type"] == "pretrained" and {first["type"] for first in firsts} != {"pretrained"}
    assert trials[0]["architecture"]["input"] == [16, 16, 1]
    assert all(trial["status"] in ("trained", "pruned") and trial["parameters"] <= 3000 for trial in trials)
    assert read_json(out, "result.json")["test_accuracy"] > 0.9
    won = read_json(out, "best.json")["layers"][0]["type"] == "pretrained"
    assert read_json(out, "result.json")["pretrained"] == won
    assert ("started from the pretrained model" if won else "from nothing") in (out / "report.html").read_text()
    base.write_bytes(train(tmp_path / "changed", bars, [16, 16, 1], layers[1:], epochs=1).read_bytes())
    assert "has changed" in nas("run", *words, "--trials", 8, status=2).stderr


@pytest.mark.parametrize(("photo_side", "read_side"), [(20, 16), (24, 21)])
def test_photos_are_read_larger_if_they_have_the_detail(tmp_path, bars, out, photo_side, read_side):
    layers = [{"type": "conv", "filters": 8, "kernel": 3}, {"type": "global_avg_pool"}]
    base = train(tmp_path / "base", bars, [16, 16, 1], layers, epochs=1)
    photos = write_pictures(tmp_path / "photos", ["a", "b"], each=12, size=(photo_side, photo_side))
    words = ["--data", photos, "--out", out, "--from", base, "--workers", 1, "--backend", "cpu"]
    words += sets(training__epochs=1, final__epochs=1, final__models=1, search__baselines=[])
    for trials in (1, 2):
        nas("run", *words, "--trials", trials)
    assert events(out, "trial")[0]["architecture"]["input"] == [read_side, read_side, 1]
    assert len(predictions(out, photos)) == 24
