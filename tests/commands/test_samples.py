"""Stored models of formats 2 and 3, each with an input and for each row or window the value or first probability."""

from pathlib import Path

import pytest
from harness import ROOT, nas, read_json
from models import predictions

SAMPLES = ROOT / "tests/samples/format-2"


@pytest.mark.parametrize("name", ["table.csv", "sound.wav", "log.csv", "regression.csv"])
def test_a_stored_model_predicts_as_it_did_and_exports(tmp_path, name):
    kind = Path(name).stem
    model = SAMPLES / f"{kind}.safetensors"
    assert b'"nas_format": "2"' in model.read_bytes().replace(b'":"', b'": "')
    found = [
        line["value"] if "value" in line else line["probabilities"][0] for line in predictions(model, SAMPLES / name)
    ]
    # A level of the spectrogram that lies on a border may round the other way on another processor.
    assert found == pytest.approx(read_json(SAMPLES, f"{kind}.json"), abs=2e-3 if kind == "sound" else 1e-4)
    nas("export", model, "--c", tmp_path)
    assert ("model_feed" in (tmp_path / "model.h").read_text()) == (kind in ("sound", "log"))


def test_a_stored_model_with_a_checksum_predicts_as_it_did():
    folder = ROOT / "tests/samples/format-3"
    assert all(key in (folder / "table.safetensors").read_bytes() for key in (b'"nas_format": "3"', b'"graph"'))
    found = [line["probabilities"][0] for line in predictions(folder / "table.safetensors", folder / "table.csv")]
    assert found == pytest.approx(read_json(folder, "table.json"), abs=1e-4)


def test_stored_models_raise_the_alarms_that_they_did():
    folder = ROOT / "tests/samples/alarms-1"
    scores = [line["score"] for line in predictions(folder / "anomaly.safetensors", folder / "anomaly.csv")]
    assert scores == pytest.approx([1.789, 3.449, 4.752, 327.3, 421.3, 343.5], rel=2e-3)
    (event,) = predictions(folder / "events.safetensors", folder / "events.wav")
    assert (event["class"], event["start"]) == ("up", 2464)
