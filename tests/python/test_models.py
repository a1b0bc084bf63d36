import html
import json
import pickle
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from datasets import write_pictures
from harness import ROOT, nas, read_json, read_lines
from models import swings, write_log
from package import SMALL, command_answers, run_command
from tlbo_nas import InputError, NasWarning, load, search

SAMPLES = ROOT / "tests/samples"


def small(data, out=None, settings=None, **options):
    return search(data, out, settings={**SMALL, **(settings or {})}, verbose=False, **options)


@pytest.mark.parametrize("name", ["log.csv", "regression.csv", "sound.wav", "table.csv"])
def test_a_stored_model_answers_as_the_command_does(name):
    file = SAMPLES / "format-2" / name
    model, answers = load(file.with_suffix(".safetensors")), command_answers(file.with_suffix(".safetensors"), file)
    assert model.answers([file, file]) == 2 * answers
    assert model.predict(file).tolist() == pytest.approx(
        [answer.get("class", answer.get("value")) for answer in answers]
    )
    assert (model.scores, model.trials, model._repr_html_()) == ({}, [], None)
    if file.suffix == ".csv":
        assert (model.outputs(pd.read_csv(file, dtype=str, sep=None, engine="python")) == model.outputs(file)).all()


def test_an_imported_model_gives_its_values():
    model, x = load(SAMPLES / "format-5"), np.load(SAMPLES / "format-5/x.npy")
    stored = np.array([line["values"] for line in read_lines(SAMPLES / "format-5/answers.jsonl")])
    assert model.predict(x) == pytest.approx(stored, abs=1e-5)
    assert pickle.loads(pickle.dumps(model)).outputs(x) == pytest.approx(stored, abs=1e-5)


def test_a_run_of_the_first_release_opens():
    model = load(SAMPLES / "format-1/run")
    assert model.scores["test_accuracy"] == read_json(SAMPLES / "format-1/run", "result.json")["test_accuracy"]
    assert model.trials


def test_a_run_is_told_in_plain_values_that_outlast_its_folder(tmp_path, out):
    photos = write_pictures(tmp_path / "photos", ["<b>cats", "dogs"], each=12)
    model = small(photos, out, {"final.models": 3, "final.epochs": 1, "training.epochs": 1}, trials=6)
    report, page = json.loads(nas("report", out, "--json").stdout), (out / "report.html").read_text()
    expected = [command_answers(out / entry["model"], photos) for entry in model.models]
    shutil.rmtree(out)
    model = pickle.loads(pickle.dumps(model))
    assert (model.result, model.trials, model.warnings) == (report["result"], report["trials"], report["warnings"])
    assert len(model.models) > 1
    for index, entry in enumerate(model.models):
        assert model.choose(index).answers(photos) == expected[index]
        assert model.choose(index).scores["test_accuracy"] == entry["test_accuracy"]
    assert html.unescape(re.fullmatch(r'<iframe [^>]* srcdoc="([^"<]*)"></iframe>', model._repr_html_())[1]) == page
    (photos / "dogs/broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    with pytest.raises(InputError, match="broken.png"):
        model.predict(photos)


def test_a_table_holds_its_own_labels(machines, tmp_path, out):
    machines = machines[["wear", "fault", "heat", "make"]].copy()
    machines.loc[5, "fault"] = None
    machines.to_csv(tmp_path / "table.csv", index=False)
    theirs = run_command(tmp_path / "table.csv", tmp_path / "theirs", {**SMALL, "data.label": "fault"})
    with pytest.warns(NasWarning, match="no label and are left out, the first on line"):
        model = small(machines, out, {"data.label": "fault"})
    assert (out / "model.safetensors").read_bytes() == (theirs / "model.safetensors").read_bytes()
    assert "left_out" in [warning["kind"] for warning in model.warnings]
    known = machines.dropna(subset="fault")
    x, scores = known.drop(columns="fault"), model.evaluate(tmp_path / "table.csv")
    assert scores["accuracy"] == pytest.approx((model.predict(known.iloc[:, ::-1]) == known.fault).mean())
    assert (
        model.evaluate(machines)
        == model.evaluate(x, known.fault)
        == model.evaluate(x.to_numpy(), known.fault)
        == scores
    )
    assert "test accuracy" in model.export(c=tmp_path / "c", data=machines)[-1]
    with pytest.raises(InputError, match='the column "wear" is missing'):
        model.predict(x.iloc[:1].set_axis(["a", "b", "c"], axis=1))
    with pytest.raises(InputError, match="also if it has only one row"):
        model.predict(x.iloc[0])
    with ThreadPoolExecutor(4) as pool:
        assert all((outputs == model.outputs(x)).all() for outputs in pool.map(model.outputs, [x] * 8))


def test_a_data_frame_may_be_a_log(tmp_path, out):
    generator = random.Random(1)
    log = pd.read_csv(
        write_log(tmp_path / "log.csv", [row for i in range(20) for row in swings(i % 2, 100, generator)])
    )
    log["label"] = np.repeat(["walk", "run"] * 10, 100)
    log.to_csv(tmp_path / "log.csv", index=False)
    model = small(log, out, {"data.window": 20, "final.epochs": 2})
    assert model.predict(log).tolist() == [answer["class"] for answer in command_answers(out, tmp_path / "log.csv")]


def test_numbers_are_classes_or_values_as_in_a_file(points):
    x, y = points
    assert small(x, y=y).output_names == ["0", "1", "2"]
    model = small(x, y=x[:, 0])
    assert model.task == "regression"
    assert model.evaluate(x, x[:, 0])["rmse"] == pytest.approx(np.mean((model.predict(x) - x[:, 0]) ** 2) ** 0.5, 1e-3)
    with pytest.raises(InputError, match="gives values"):
        model.predict_proba(x)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("nowhere", {}, "nowhere: No such file"),
        ("a\0b", {}, "NUL"),
        ("nowhere", {"y": [1]}, "y goes with arrays"),
        (np.eye(3), {}, "needs its labels"),
        (np.eye(3), {"y": [0, 1]}, r"3 examples, but y has the shape \(2,\)"),
        (np.eye(3), {"y": ["a", None, "b"]}, "index 1 is missing"),
        (np.eye(3), {"y": [0, 1, 0], "groups": [1]}, "groups has the shape"),
        ((np.eye(3), [0, 1, 0]), {}, "with the labels as y"),
        (np.zeros((3, 0)), {"y": [0, 1, 0]}, "none empty"),
        (np.zeros((3, 1, 1, 1, 1)), {"y": [0, 1, 0]}, "1 to 4 axes"),
        (np.ma.masked_equal(np.eye(3), 1), {"y": [0, 1, 0]}, "masked"),
        (np.array([["a"], ["b"]]), {"y": [0, 1]}, "texts go in a data frame"),
        (np.array([[0], [np.nan]]), {"y": [0, 1]}, "index 1 holds NaN"),
        (pd.DataFrame({"a": ["x", "y\0"]}), {"y": [0, 1]}, 'column "a" holds a NUL character at index 1'),
        (np.eye(3), {"y": [0, 1, 0], "time": "soon"}, "search.time"),
        (np.eye(3), {"y": [0, 1, 0], "settings": {"training.epoch": 1}}, "training.epochs"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, cause):
    with pytest.raises(InputError, match=cause) as caught:
        small(data, **options)
    assert pickle.loads(pickle.dumps(caught.value)).status == 2


def test_a_damaged_record_does_not_hide_a_sound_model(points, out):
    small(points[0], out, y=points[1])
    (out / "result.json").write_text("{")
    with pytest.warns(NasWarning, match="not all of its run can be read"):
        assert len(load(out).predict(points[0])) == 240
    (out / "model.safetensors").write_text("{")
    with pytest.raises(InputError, match="model.safetensors"):
        load(out)


def test_a_model_of_objects_gives_centres_and_counts():
    sample = ROOT / "tests/samples/format-6"
    model = load(sample)
    (answer,) = model.predict(sample / "scene.png")
    classes = [one["class"] for one in answer["objects"]]
    assert len(classes) == 5
    assert model.outputs(sample / "scene.png").tolist() == [[classes.count(name) for name in model.output_names]]
