"""Imported models, and searches that start from a model."""

import json

import pytest
from harness import ROOT, nas, read_lines
from models import predictions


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
