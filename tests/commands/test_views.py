"""The front end and sound's changes, as settings and as choices."""

import csv
import json
import struct

import pytest
from harness import ROOT, events, nas, read_json, scripted, sets, write_bars
from models import SEQUENCE, predictions, train
from sounds import write_whistles
from views import write_bands, write_hums

QUICK = sets(training__epochs=3, final__epochs=8, final__models=1, final__candidates=1, search__baselines=[])
QUICK += [*sets(limits__parameters=3000, data__folds=1), "--workers", 1, "--backend", "cpu"]


def search(data, out, choices, *options, trials=3):
    return nas("run", "--data", data, "--out", out, "--trials", trials, *QUICK, *sets(space__choices=choices), *options)


def metadata(model):
    content = model.read_bytes()
    return json.loads(content[8 : 8 + struct.unpack("<Q", content[:8])[0]])["__metadata__"]


def numbers_tested(folder):
    return [int(line.split(",")[0]) for line in (folder / "tested.csv").read_text().splitlines()[1:]]


def write_table(folder):
    folder.mkdir()
    write_bands(folder / "bands.csv")
    return folder / "bands.csv"


# The data, the choices, the values that make the winner's view, its input, and what was loaded.
CASES = {
    "pictures": (write_bars, {"data.size": [[12, 10], [16, 16]]}, {"data__size": [12, 10]}, [12, 10, 1], [16, 16, 1]),
    "logs": (
        write_hums,
        {"data.window": ["400ms", "600ms"], "data.spectrum": [True], "data.centre": [False, True]},
        {"data__window": "400ms"},
        [1, 33, 3],
        [1, 60, 3],
    ),
    "sound": (
        write_whistles,
        {"data.step": [100, 300], "data.bands": [12, 32], "data.sound_gain": [0, 2]},
        {"data__step": 300, "data__bands": 12},
        [1, 7, 12],
        [1, 19, 32],
    ),
    "table": (write_table, {"data.bins": [8, 1]}, {"data__bins": 8}, [17], [3]),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_winner_with_a_view_serves_everywhere(tmp_path, out, kind):
    write, choices, usual, seen, loaded = CASES[kind]
    data, options = write(tmp_path / "data"), sets(limits__ram_bytes="64KiB", **usual)
    search(data, out, choices, *options, trials=1)
    result, best = read_json(out, "result.json"), read_json(out, "best.json")
    assert (best["input"], read_json(out, "config.json")["space"]["input"]) == (seen, loaded)
    assert metadata(out / "model.safetensors")["nas_format"] == "4"
    assert result["fp32_test_accuracy"] == pytest.approx(result["test_accuracy"])
    assert result["int8_test_accuracy"] == pytest.approx(result["test_accuracy"], abs=0.1)
    assert "mistakes" in read_json(out, "mistakes.json")
    nas("report", out, "--html", tmp_path / "report.html")

    exported = nas("export", out, "--c", tmp_path, "--data", data)
    assert f"test accuracy: {100 * result['test_accuracy']:.2f}% in fp32" in exported.stdout
    assert f"MODEL_RAM_BYTES {result['ram_bytes']}\n" in (tmp_path / "model.h").read_text()

    again = tmp_path / "again"
    nas("train", out / "best.json", "--config", out / "config.json", "--data", data, "--out", again)
    assert read_json(again, "result.json")["cost"] == pytest.approx(events(out, "trial")[0]["cost"])

    other = {"architecture": best, "choices": {key: values[-1] for key, values in choices.items()}}
    lines = "".join(json.dumps(request) + "\n" for request in (other, {"architecture": best}))
    served = ["--config", out / "config.json", "--data", data, "--out", tmp_path / "oracle", "--workers", 1]
    nas(
        "oracle",
        *served,
        *sets(limits__parameters=None, limits__ram_bytes=None, search__macs=None),
        "--stdio",
        input=lines,
    )
    first, second = events(tmp_path / "oracle", "trial")
    assert (first["status"], first["architecture"] != best) == ("trained", True)
    assert second["cost"] == pytest.approx(events(out, "trial")[0]["cost"])

    search(data, out, choices, *options, trials=2)
    assert len(events(out, "trial")) == 2
    nas("run", "--data", data, "--out", tmp_path / "next", "--from", out, "--trials", 1, *QUICK)
    assert read_json(tmp_path / "next", "config.json")["space"]["input"] == loaded
    assert numbers_tested(tmp_path / "next") == numbers_tested(out)


def test_a_prediction_sees_what_the_test_saw(tmp_path, out):
    data = write_table(tmp_path / "data")
    search(data, out, {"data.bins": [8]}, trials=1)
    labels = [row["label"] for row in csv.DictReader(data.open())]
    tested = [number - 1 for number in numbers_tested(out)]
    lines = predictions(out, data)
    right = sum(lines[row]["class"] == labels[row] for row in tested)
    assert right / len(tested) == pytest.approx(read_json(out, "result.json")["test_accuracy"])
    assert right > 0.8 * len(tested)


def test_a_strength_changes_the_training_and_the_usual_ones_do_not(tmp_path):
    data = write_whistles(tmp_path / "whistles", each=10)

    def trained(name, **settings):
        model = train(tmp_path / name, data, [1, 22, 32], SEQUENCE, epochs=2, options=sets(data__copies=3, **settings))
        return read_json(model.parent, "result.json")["curve"], metadata(model)["nas_format"]

    plain = trained("plain")
    assert trained("usual", data__sound_noise=1) == plain
    assert plain[1] == "3"
    assert trained("noisy", data__sound_noise=3)[0] != plain[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"data__centre": True}, "data.centre is for logs, and for series of floats"),
        ({"data__sound_gain": 2}, "data.sound_gain is for sound"),
        ({"space__choices": {"data.bins": [1, 4]}}, "space.choices: data.bins is for tables and flat arrays"),
        ({"space__choices": {"data.bands": [8]}}, "space.choices: data.bands can be searched only for sound"),
        ({"space__choices": {"data.size": [16]}}, "space.choices: data.size: expected a list"),
        ({"space__choices": {"data.size": [[16]]}}, "space.choices: data.size: expected [height, width]"),
        ({"space__choices": {"data.window": [8, "1s"]}}, "data.window: expected either numbers or durations"),
        (
            {"space__choices": {"data.sound_masks": [4]}},
            "space.choices: data.sound_masks: expected a number from 0 to 3",
        ),
    ],
)
def test_a_view_that_the_data_lacks_is_refused(bars, out, settings, cause):
    assert cause in nas("run", "--data", bars, "--out", out, *QUICK, *sets(**settings), status=2).stderr


CHOICES = {"data.size": [[8, 8], [32, 32]], "training.batch": [8, 16, 32]}
USUAL = {"data.size": [32, 32], "training.batch": 16}


def test_decoding_carries_the_choices_both_ways(tmp_path):
    conv = {"type": "conv", "filters": 4, "kernel": 3}
    space = sets(space__layers=1, space__types=[conv], space__seeds=[], space__choices=CHOICES, training__batch=16)
    alone, small = (json.loads(nas("decode", "--json", *space, *genes).stdout) for genes in ([0.5], [0.5, 0.1, 0.5]))
    assert (alone["choices"], "view" in alone["architecture"]) == (USUAL, False)
    assert (small["choices"]["data.size"], small["architecture"]["input"]) == ([8, 8], [8, 8, 3])
    assert "data.size: [8, 8]\n" in nas("decode", *space, 0.5, 0.1, 0.5).stdout
    (tmp_path / "small.json").write_text(json.dumps(small["architecture"]))
    back = json.loads(nas("decode", "--json", *space, "--architecture", tmp_path / "small.json").stdout)
    assert (back["genes"], back["choices"]) == ([0.5, 0.25, 0.5], small["choices"])


def test_the_protocols_carry_the_choices_both_ways(tmp_path, out):
    options = [*scripted(tmp_path), *sets(space__choices=CHOICES, training__batch=16), "--out", out]
    layers = {"input": [32, 32, 3], "classes": 10, "layers": [{"type": "custom", "name": "cell", "n": 7}] * 2}
    small = {"data.size": [8, 8]}
    requests = [
        {"genes": [0.1, 0.2]},
        {"genes": [0.1, 0.2, 0.1, 0.9]},
        {"genes": [0.1, 0.2], "choices": {"data.size": [8.0, 8.0], "training.batch": 32}},
        {"architecture": layers},
        {"architecture": layers, "choices": small},
        {"architecture": {**layers, "input": [8, 8, 3], "view": {"shape": [8, 8, 3]}}},
        {"genes": [0.1, 0.2], "choices": {"training.batch": 5}},
        {"architecture": {**layers, "input": [9, 9, 3], "view": {"shape": [9, 9, 3]}}},
    ]
    lines = "".join(json.dumps({"id": at, **request}) + "\n" for at, request in enumerate(requests))
    ready, *answers = map(json.loads, nas("oracle", *options, "--stdio", input=lines).stdout.splitlines())
    assert (ready["dimensions"], ready["layers"], ready["choices"]) == (4, 2, CHOICES)
    answers.sort(key=lambda answer: answer["id"])
    other = {**small, "training.batch": 32}
    assert [answer["choices"] for answer in answers[:6]] == [USUAL, other, other, USUAL, *[{**USUAL, **small}] * 2]
    assert [answer["trial"] for answer in answers[:6]] == [1, 2, 2, 3, 4, 4]
    assert 'does not list 5 for "training.batch"' in answers[6]["error"]
    assert "its data.size is not among those in space.choices" in answers[7]["error"]

    (tmp_path / "popFile.txt").write_text("0.1 0.2\n0.1 0.2 0.1 0.9\n")
    (tmp_path / "request.txt").touch()
    nas("oracle", *options, "--files", tmp_path, "--once")
    assert [json.loads(line) for line in (tmp_path / "popChoices.txt").read_text().splitlines()] == [USUAL, other]


@pytest.mark.parametrize("name", ["log", "table"])
def test_a_stored_model_with_a_transform_predicts_as_it_did(name):
    folder = ROOT / "tests/samples/format-4"
    assert metadata(folder / f"{name}.safetensors")["nas_format"] == "4"
    found = [line["probabilities"][0] for line in predictions(folder / f"{name}.safetensors", folder / f"{name}.csv")]
    assert found == pytest.approx(read_json(folder, f"{name}.json"), abs=1e-4)


def test_ranks_share_a_training_with_a_view(tmp_path):
    data, options = write_whistles(tmp_path / "whistles"), sets(data__copies=20, data__folds=1)
    network = {"input": [1, 22, 12], "view": {"shape": [1, 22, 12]}, "classes": 3, "layers": SEQUENCE}
    (tmp_path / "network.json").write_text(json.dumps(network))
    options += [*sets(training__epochs=12, training__batch=16), "--backend", "cpu", "--threads", 1]
    nas("train", tmp_path / "network.json", "--data", data, "--out", tmp_path, *options, ranks=2)
    assert (read_json(tmp_path, "result.json")["workers"], len(predictions(tmp_path, data))) == (2, 60)
    assert read_json(tmp_path, "result.json")["test_accuracy"] > 0.6
