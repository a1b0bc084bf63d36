"""The C model of a regression, and of several values."""

import math
import re

import pytest
from emulator import INSTALLED, measure_model
from firmware import answers, assert_compiles_as_cpp, assert_within_predicted, needs_qemu
from harness import ROOT, nas, read_json
from models import predictions, train_on_blends, train_on_values


def test_it_gives_the_value_in_the_labels_unit(tmp_path):
    model, features, labels = train_on_values(tmp_path, origin=300)
    said = nas("export", model, "--c", tmp_path, "--data", tmp_path / "values.csv").stdout
    before, after = map(float, re.search(r"test RMSE: (\S+) in fp32, (\S+) in int8", said).groups())
    assert before == pytest.approx(read_json(tmp_path, "result.json")["test_rmse"], rel=1e-3)
    assert after <= 1.03 * before < 3

    returned, scores = zip(*answers(tmp_path, features), strict=True)
    fp32 = [line["value"] for line in predictions(model, tmp_path / "values.csv")]
    assert set(returned) == {0}
    assert math.dist([score for (score,) in scores], labels) <= 1.03 * math.dist(fp32, labels)
    assert_compiles_as_cpp(tmp_path)
    if INSTALLED:
        assert_within_predicted(tmp_path, measure_model(tmp_path, "cortex-m4", ["-O2"]), input_bytes=12)


def test_it_gives_each_of_several_values_in_its_unit(tmp_path):
    model, features, labels = train_on_blends(tmp_path)
    assert "int8 adds" not in nas("export", model, "--c", tmp_path, "--data", tmp_path / "blends.csv").stderr
    assert '"trace"' in (tmp_path / "model.h").read_text().partition("MODEL_VALUE_NAMES")[2]
    int8 = [scores for _, scores in answers(tmp_path, features)]
    fp32 = [line["values"] for line in predictions(model, tmp_path / "blends.csv")]
    for true, ours, exact in zip(*(zip(*rows, strict=True) for rows in (labels, int8, fp32)), strict=True):
        assert math.dist(ours, true) <= 1.03 * math.dist(exact, true)


@needs_qemu
@pytest.mark.parametrize("level", ["-O2", "-Os"])
def test_an_int8_file_fits_in_the_predicted_memory(tmp_path, level):
    nas("import", ROOT / "tests/fuzz/seeds/import/tflite-1", "--out", tmp_path)
    nas("export", tmp_path, "--c", tmp_path)
    assert_within_predicted(tmp_path, measure_model(tmp_path, "cortex-m4", [level]), input_bytes=4 * 16 * 16 * 3)
