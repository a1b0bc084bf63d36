"""Several labels at once."""

import csv
import json
import math
import random

import pytest
from datasets import load, refusal, write_png
from harness import nas, read_json, sets
from models import BLENDS, predictions, write_blends


def test_each_label_has_its_own_scale_and_scores(tmp_path, out):
    _, labels = write_blends(tmp_path / "blends.csv")
    words = ["--data", tmp_path / "blends.csv", "--out", out, "--workers", 1, "--backend", "cpu"]
    words += sets(data__label=BLENDS, limits__parameters=2000, final__models=1, training__steps=300)
    nas("run", *words, "--trials", 1)
    assert 'for "bulk"' in nas("run", *words, "--trials", 2).stdout
    result, rows = read_json(out, "result.json"), list(csv.DictReader((out / "tested.csv").open()))
    answers = [line["values"] for line in predictions(out, tmp_path / "blends.csv")]
    assert result["task"] == "values" and [one["label"] for one in result["labels"]] == BLENDS
    for at, (own, noise) in enumerate(zip(result["labels"], [1e-4, 180, 0.1], strict=True)):
        pairs = [(labels[int(row["example"]) - 1][at], answers[int(row["example"]) - 1][at]) for row in rows]
        assert own["test_rmse"] == pytest.approx(math.dist(*zip(*pairs, strict=True)) / len(pairs) ** 0.5, rel=1e-3)
        assert own["test_rmse"] < 1.6 * noise
        assert float(rows[0][f"answer {BLENDS[at]}"]) == pytest.approx(pairs[0][1], rel=1e-4)
    assert result["test_rmse"] == pytest.approx(
        math.prod(one["test_rmse"] for one in result["labels"]) ** (1 / 3), 1e-3
    )
    again = json.loads(nas("eval", out, "--data", tmp_path / "blends.csv", "--json").stdout)
    assert [one["rmse"] for one in again["labels"]] == pytest.approx(
        [one["test_rmse"] for one in result["labels"]], 1e-4
    )
    assert (out / "report.html").read_text().count("Predicted against true") == 2 * 3


def test_labels_are_no_features_and_rows_need_all_of_them(tmp_path):
    rows = [f"{row};{row % 7},5;{row % 5};{100 - row}" for row in range(40)]
    rows[3] = "3;3,5;3;NA"
    (tmp_path / "t.csv").write_text("\n".join(["x;p;y;q", *rows]))
    data = load(tmp_path / "t.csv", label=["Q", 2], split="random")
    assert data.names == ["q", "p"] and [column["name"] for column in data.front_end["columns"]] == ["x", "y"]
    assert data.targets[:8] == pytest.approx([100, 0.5, 99, 1.5, 98, 2.5, 96, 4.5], abs=1e-4)
    assert "1 rows have no label" in data.said
    assert load(tmp_path / "t.csv", label=["p"], task="regression").task["head"] == "regression"
    assert "twice" in refusal(tmp_path / "t.csv", label=["p", 2])
    assert 'no column "z"' in refusal(tmp_path / "t.csv", label=["p", "z"])
    assert "which are values" in refusal(tmp_path / "t.csv", label=["p", "q"], task="classification")
    assert "expected a text" in refusal(tmp_path / "t.csv", label=[])
    assert "several values" in refusal(tmp_path / "t.csv", task="values")
    (tmp_path / "t.csv").write_text("\n".join(["x;p;y;q", *rows, "1;2;3;much"]))
    assert 'line 42: the label "much"' in refusal(tmp_path / "t.csv", label=["p", "q"])


def test_a_list_gives_pictures_a_position(tmp_path):
    generator = random.Random(1)
    for index in range(12):
        write_png(tmp_path / f"p{index:02}.png", [generator.randbytes(24) for _ in range(8)])
    (tmp_path / "places.csv").write_text("file,x,y\n" + "".join(f"p{i:02}.png,{i % 4},{i}.5\n" for i in range(12)))
    data = load(tmp_path, label=["y", "x"])
    expected = [number for origin in data.origins for number in (int(origin[1:3]) + 0.5, int(origin[1:3]) % 4)]
    assert data.names == ["y", "x"] and data.targets == pytest.approx(expected, abs=1e-5)
    assert data.settings["final.flip"] is False
