"""A run's choice of models, what it tells of its test, and starting from it."""

import csv
import json
import shutil

import pytest
from datasets import write_pictures
from harness import ROOT, events, nas, read_json, sets
from models import write_swings, write_table
from sounds import write_whistles

QUICK = ["--backend", "cpu", *sets(training__epochs=1, final__epochs=2, search__baselines=[])]
UNTRAINED = [*QUICK, "--trials", 1, *sets(final__learning_rate=0)]


def listed_for_test(folder):
    with (folder / "tested.csv").open() as file:
        return [{key: row[key] for key in ("example", "origin", "label")} for row in csv.DictReader(file)]


def test_each_model_predicts_and_exports_as_it_was_scored(tmp_path, out):
    data = write_table(tmp_path / "a.csv", names=["a", "b", "c"])
    printed = nas("run", "--data", data, "--out", out, "--trials", 9, *QUICK).stdout
    result = read_json(out, "result.json")
    sizes = [model["macs"] for model in result["models"]]
    assert len(sizes) >= 3
    assert sizes == sorted(sizes)
    assert sizes[-1] >= 10 * sizes[0]
    (winner,) = (model for model in result["models"] if model["winner"])
    assert winner["cost"] == min(final["cost"] for final in events(out, "final"))
    assert all(result[key] == value for key, value in winner.items() if key not in ("model", "winner"))
    for model in result["models"]:
        assert model["model"] in printed
        lines = nas("predict", out / model["model"], data, "--json").stdout.splitlines()
        right = [json.loads(lines[int(row["example"]) - 1])["class"] == row["label"] for row in listed_for_test(out)]
        assert sum(right) / len(right) == pytest.approx(model["test_accuracy"])
        nas("export", out / model["model"], "--c", tmp_path / "firmware")


@pytest.mark.parametrize(
    ("write", "shown", "origin"),
    [
        (lambda folder: write_pictures(folder, ["cats", "dogs"]), "picture", ".png"),
        (write_whistles, "picture", ".wav"),
        (write_swings, "lines", ".csv, from row "),
        (lambda folder: write_table(folder.with_suffix(".csv")), "cells", "data.csv, line "),
    ],
)
def test_the_worst_mistakes_are_shown_in_their_own_form(write, shown, origin, tmp_path, out):
    nas("run", "--data", write(tmp_path / "data"), "--out", out, *UNTRAINED)
    mistakes, origins = read_json(out, "mistakes.json")["mistakes"], [row["origin"] for row in listed_for_test(out)]
    assert mistakes
    for mistake in mistakes:
        assert mistake[shown]
        assert mistake["label"] != mistake["answer"]
        assert origin in mistake["origin"]
        assert mistake["origin"] in origins
        assert mistake["origin"] in (out / "report.html").read_text()
    if shown == "cells":
        line = (tmp_path / "data.csv").read_text().splitlines()[int(mistakes[0]["origin"].split()[-1]) - 1].split(",")
        (_, length), (_, colour), (_, weight) = mistakes[0]["cells"]
        assert (float(length), colour, float(weight)) == (float(line[0]), line[1], float(line[2]))


def test_a_grown_table_keeps_the_earlier_splits_and_settings(tmp_path, out):
    data = write_table(tmp_path / "a.csv", rows=300, names=["a", "b", "c"])
    header, *rows = data.read_text().splitlines()
    data.write_text("\n".join([header, *rows[:200]]))
    nas("run", "--data", data, "--out", tmp_path / "old", "--trials", 3, *QUICK, *sets(limits__parameters=900))
    before = {rows[int(row["example"]) - 1] for row in listed_for_test(tmp_path / "old")}
    grown = rows[::-1]
    data.write_text("\n".join([header, *grown]))
    words = ["--data", data, "--out", out, "--trials", 2, *QUICK]
    assert "200 examples are known" in nas("run", *words, "--from", tmp_path / "old", "--seed", 2).stderr
    after = {grown[int(row["example"]) - 1] for row in listed_for_test(out)}
    assert after & set(rows[:200]) == before
    assert after - before
    assert read_json(out, "config.json")["limits"]["parameters"] == 900
    best = min(events(tmp_path / "old", "final"), key=lambda final: final["cost"])
    assert min(events(out, "trial"), key=lambda trial: trial["trial"])["architecture"] == best["architecture"]
    nas("run", *words)
    assert len(events(out, "trial")) == 2
    score = f"{read_json(out, 'result.json')['test_accuracy']:.2%} in fp32"
    assert score in nas("export", out, "--c", tmp_path / "firmware", "--data", data).stdout


def test_the_earlier_weights_are_the_start(bars, tmp_path, out):
    nas("run", "--data", bars, "--out", tmp_path / "old", "--trials", 1, *QUICK, *sets(limits__parameters=3000))
    nas("run", "--data", bars, "--out", out, "--from", tmp_path / "old", *UNTRAINED)
    assert read_json(out, "result.json")["test_accuracy"] > 0.9


def test_a_new_example_of_a_held_out_group_is_held_out(tmp_path, out):
    def write(count):
        rows = "".join(f"{row * 37 % 1009},p{row % 20},{'ab'[row // 20 % 2]}\n" for row in range(count))
        (tmp_path / "a.csv").write_text(f"x,person,label\n{rows}")
        return ["--data", tmp_path / "a.csv", *UNTRAINED]

    def people(folder):
        return sorted((int(row["example"]) - 1) % 20 for row in listed_for_test(folder))

    nas("run", *write(200), "--out", tmp_path / "old", *sets(data__group="person"))
    nas("run", *write(400), "--out", out, "--from", tmp_path / "old", *sets(data__seed=5))
    assert people(out) == sorted(2 * people(tmp_path / "old"))


def test_a_run_of_the_first_release_needs_its_data_once(tmp_path, out):
    sample = ROOT / "tests/samples/format-1"
    old = shutil.copytree(sample / "run", tmp_path / "old")
    words = ["--data", sample / "data", "--out", out, "--from", old, *UNTRAINED]
    assert "Resume it once" in nas("run", *words, status=2, cwd=tmp_path).stderr
    (tmp_path / events(old, "start")[0]["data"]).symlink_to(sample / "data")
    assert "and 0 are new" in nas("run", *words, cwd=tmp_path).stderr


def test_the_first_format_of_the_splits_is_read(tmp_path, out):
    sample = ROOT / "tests/samples/splits-1"
    done = nas("run", "--data", sample / "table.csv", "--out", out, "--from", sample / "run", *UNTRAINED, "--seed", 9)
    assert "and 0 are new" in done.stderr
    assert listed_for_test(out) == listed_for_test(sample / "run")
    nas("report", sample / "run", "--html", tmp_path / "page.html")
    assert read_json(sample / "run", "mistakes.json")["mistakes"][0]["origin"] in (tmp_path / "page.html").read_text()


def test_what_cannot_be_started_from_is_refused(bars, tmp_path, out):
    words = ["--data", bars, "--out", out, *UNTRAINED, "--from"]
    assert "No such file" in nas("run", *words, tmp_path / "missing", status=2).stderr
    assert "holds no search" in nas("run", *words, tmp_path, status=2).stderr
    old = shutil.copytree(ROOT / "tests/samples/splits-1/run", tmp_path / "old")
    assert "does not suit the run" in nas("run", *words, old, status=2).stderr
    (old / "splits.bin").write_bytes((old / "splits.bin").read_bytes()[:-3])
    assert "splits.bin is damaged" in nas("run", *words, old, status=2).stderr
    assert not out.exists()
