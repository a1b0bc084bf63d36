"""The runs that earlier releases stored, of each kind of data."""

import shutil

import pytest
from harness import ROOT, events, nas, read_json
from models import predictions
from releases import KINDS, answers

SAMPLES = ROOT / "tests/samples"
RUNS = [f"release-1/{kind}" for kind in list(KINDS)[:5]] + [f"release-2/{kind}" for kind in KINDS]


@pytest.mark.parametrize("name", RUNS)
def test_it_predicts_reports_exports_and_resumes(tmp_path, out, name):
    sample = SAMPLES / name
    shutil.copytree(sample, out)
    data, files = KINDS[sample.name](tmp_path / sample.name)
    # A level of a spectrogram that lies on a border may round the other way on another processor.
    slack = 2e-3 if sample.name == "sound" else 1e-4
    for found, stored in zip(answers(predictions(out, *files)), read_json(sample, "predictions.json"), strict=True):
        assert found == pytest.approx(stored, abs=slack)

    result = read_json(sample, "result.json")
    assert f"trial {result['trial']}, cost {result['cost']:.4f}" in nas("report", out).stdout
    nas("export", out, "--c", tmp_path, "--onnx", tmp_path / "model.onnx", "--tflite", tmp_path / "model.tflite")
    assert all((tmp_path / f"model.{form}").stat().st_size > 500 for form in ("c", "onnx", "tflite"))

    nas("run", "--data", data, "--out", out)
    assert (out / "model.safetensors").read_bytes() == (sample / "model.safetensors").read_bytes()
    for key in ("cost", "test_accuracy", "test_rmse", "class_names"):
        assert read_json(out, "result.json").get(key) == result.get(key)
    nas("run", "--data", data, "--out", out, "--trials", 3)
    assert events(out, "trial")[:2] == events(sample, "trial")
    assert len(events(out, "trial")) == 3


def test_a_setting_that_is_gone_is_named_and_passed_over_in_a_config(tmp_path):
    genes = [0] * 8
    assert "no setting any more" in nas("decode", "--set", "chip.planner=1", *genes, status=2).stderr
    (tmp_path / "own.json").write_text('{"base": "paper", "chip": {"planner": 1}, "search": {"informed_start": true}}')
    assert (
        nas("decode", "--config", tmp_path / "own.json", *genes).stdout
        == nas("decode", "--config", "paper", *genes).stdout
    )
