"""Models that learn what is normal."""

import csv
import json
import random
import shutil

import pytest
from alarms import WHISTLE, hiss, search, write_pumps, write_readings
from firmware import answers
from harness import events, nas, read_json, sets
from models import predictions
from sounds import whistle, write_wav


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    return write_readings(tmp_path_factory.mktemp("readings") / "data")


@pytest.fixture(scope="module")
def run(readings):
    search("anomaly", readings, readings.parent / "run", *sets(limits__false_alarm_share=0.05))
    return readings.parent / "run"


def test_normal_rows_alone_give_a_threshold_that_keeps_the_limit(run):
    result = read_json(run, "result.json")
    assert result["test_auc"] > 0.99
    assert result["test_missed"] == 0
    assert 0 < result["test_false_alarm_share"] <= 0.1
    assert "nearest neighbours" in (run / "report.html").read_text()


def test_scoring_the_data_again_gives_the_result(readings, run):
    scored, result = json.loads(nas("eval", run, "--data", readings, "--json").stdout), read_json(run, "result.json")
    for key in ("test_auc", "test_miss_rate", "test_false_alarm_share"):
        assert scored[key.removeprefix("test_")] == pytest.approx(result[key])


def test_a_prediction_names_the_channel_that_is_off(readings, run):
    odd = predictions(run, readings / "test.csv")[600:]
    assert [(line["anomalous"], line["channels"][0]) for line in odd] == [(True, "heat")] * 30


def test_the_c_model_raises_the_same_alarms(readings, run, tmp_path):
    nas("export", run, "--c", tmp_path, "--data", readings)
    with (readings / "test.csv").open() as file:
        rows = [[float(cell) for cell in row[:3]] for row in list(csv.reader(file))[1:]]
    ours = [line["anomalous"] for line in predictions(run, readings / "test.csv")]
    theirs = [chosen == 1 for chosen, _ in answers(tmp_path, rows)]
    assert theirs[600:] == ours[600:]
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) < 15


def test_a_search_goes_on_under_mpi(readings, run, out):
    shutil.copytree(run, out, dirs_exist_ok=True)
    search("anomaly", readings, out, *sets(limits__false_alarm_share=0.05), trials=3, ranks=2)
    assert len(events(out, "trial")) == 3


def test_logs_of_a_hot_pump_are_found(tmp_path, out):
    search("anomaly", write_pumps(tmp_path / "pumps"), out)
    assert read_json(out, "result.json")["test_auc"] > 0.95


def test_a_whistle_in_a_hiss_is_found_and_exported(tmp_path, out):
    generator = random.Random(1)
    for split, name, clips in [("train", "normal", 80), ("test", "normal", 20), ("test", "whistling", 10)]:
        for index in range(clips):
            samples = hiss(WHISTLE, generator) if name == "normal" else whistle("level", WHISTLE, generator)
            write_wav(tmp_path / "data" / split / name / f"{index}.wav", samples)
    search("anomaly", tmp_path / "data", out)
    assert read_json(out, "result.json")["test_auc"] > 0.95
    assert all(line["anomalous"] for line in predictions(out, tmp_path / "data/test/whistling"))
    nas("export", out, "--c", tmp_path)
    assert answers(tmp_path, [[round(sample) for sample in whistle("level", WHISTLE, generator)]], "h")[0][0] == 1
