"""One list of warnings, wherever a run tells its result."""

import html
import json
import shutil

import pytest
from harness import ROOT, events, nas, read_json, sets
from models import DENSE, train, write_swings

QUICK = ["--backend", "cpu", "--trials", 1, *sets(training__epochs=1, search__baselines=[], final__models=1)]


def said(done):
    return [line.removeprefix("warning: ") for line in done.stderr.splitlines() if line.startswith("warning: ")]


def listed(folder, *kinds):
    warnings = read_json(folder, "result.json")["warnings"]
    return [warning["text"] for warning in warnings if not kinds or warning["kind"] in kinds]


def write_table(path, last_line=""):
    points = [(row * 37 % 101 - 50, row * 53 % 103 - 51) for row in range(200)]
    path.write_text("x,y,label\n" + "".join(f"{x},{y},{'abc'[(x > 0) + (y > 0)]}\n" for x, y in points) + last_line)
    return path


def test_every_output_has_what_the_terminal_said_and_a_resume_repeats_nothing(tmp_path, out):
    words = ["--data", write_table(tmp_path / "<b>.csv", "1,2,\n"), "--out", out, *QUICK, *sets(final__epochs=1)]
    (text,) = said(nas("run", *words))
    assert "<b>.csv" in text
    assert said(nas("run", *words)) == [text]
    warnings = [{"kind": "left_out", "text": text}]
    assert read_json(out, "result.json")["warnings"] == warnings
    assert json.loads(nas("report", out, "--json").stdout)["warnings"] == warnings
    assert [event["text"] for event in events(out, "warning")] == [text]
    assert nas("report", out).stdout.splitlines()[0].split(maxsplit=1) == ["warning", text]
    top = (out / "report.html").read_text().partition('class="summary"')[0]
    assert text in html.unescape(top)
    assert "<b>" not in top


def test_a_training_alone_lists_them_too(tmp_path):
    train(tmp_path, write_table(tmp_path / "gap.csv", "1,2,\n"), [2], DENSE, epochs=1)
    (text,) = listed(tmp_path, "left_out")
    assert "gap.csv" in text


def test_a_calm_run_has_none(undisturbed):
    assert listed(undisturbed) == []
    assert "Warnings" not in (undisturbed / "report.html").read_text()


def test_what_is_said_of_the_finished_winner_is_listed(tmp_path, out):
    slow_chip = sets(final__epochs=1, chip__mhz=0.1, data__window=30, data__hop=1)
    nas("run", "--data", write_swings(tmp_path / "logs"), "--out", out, *QUICK, *slow_chip)
    (text,) = listed(out, "chip")
    assert "cannot keep up" in text
    assert "cannot keep up" in (out / "report.html").read_text()


def test_a_training_that_the_clock_cut_is_named_until_it_is_trained_in_full(tmp_path, out):
    data = write_table(tmp_path / "a.csv")
    words = ["--data", data, "--out", out, *QUICK, *sets(final__epochs=20, final__patience=None)]
    nas("run", *words)
    assert listed(out) == []
    journal = out / "journal.jsonl"
    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    for event in lines:
        if event["event"] == "final":
            event.update(shortened=True, epochs=2, granted_seconds=1, seconds=1000, cost=9)
    journal.write_text("".join(json.dumps(event) + "\n" for event in lines))
    nas("run", *words, "--time", "10m")
    (text,) = listed(out, "training")
    assert "trial 1, the winner, short, after 2 epochs" in text
    nas("run", *words, "--time", "1h")
    assert (listed(out), read_json(out, "result.json")["epochs"]) == ([], 20)


def test_a_resume_tells_the_earlier_ones_and_the_list_is_bounded(bars, undisturbed, out):
    with (shutil.copytree(undisturbed, out) / "journal.jsonl").open("a") as journal:
        for number in range(100):
            print(json.dumps({"event": "warning", "kind": "workers", "text": f"number {number}"}), file=journal)
    assert said(nas("run", "--data", bars, "--out", out))[0] == "earlier in this run: number 0"
    *first, last = listed(out)
    assert first == [f"number {number}" for number in range(19)]
    assert "not listed" in last


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [(2 / 3, 1 - 1 / 3, "as well as"), (1 - 1 / 3, 2 / 3, "as well as"), (0.6, 0.61, "BETTER"), (0.61, 0.6, "worse")],
)
def test_a_tie_with_a_baseline_is_a_tie(out, ours, theirs, verdict):
    shutil.copytree(ROOT / "tests/samples/splits-1/run", out)
    scores = {"test_accuracy": ours, "baselines": [{"name": "knn", "test_accuracy": theirs}]}
    (out / "result.json").write_text(json.dumps({**read_json(out, "result.json"), **scores}))
    assert f"does {verdict}" in nas("report", out).stdout
