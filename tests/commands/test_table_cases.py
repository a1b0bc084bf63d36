"""The tables in tests/cases. Each stands for a kind of file that people have."""

import pytest
from datasets import load, refusal
from harness import ROOT, nas, read_json
from models import predictions, train

CASES = ROOT / "tests/cases"
SMALL = [{"type": "dense", "units": 16, "activation": "relu"}]


def trained(folder, path):
    data = load(path)
    return train(folder, path, data.shape, SMALL, 30, len(data.names))


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("three-outliers/table.csv", "2 features"),
        ("large-offset/table.csv", "2 features"),
        ("dates/table.csv", 'column "day" holds dates or times'),
        ("mixed-column/table.csv", 'column "ticket" is dropped, since it looks like an ID; some of its texts are'),
        ("reordered-columns/data", "40 test examples"),
        ("row-names/table.txt", "2 features"),
    ],
)
def test_it_learns(tmp_path, path, words):
    assert words in load(CASES / path).said
    trained(tmp_path, CASES / path)
    assert read_json(tmp_path, "result.json")["test_accuracy"] >= 0.9


@pytest.mark.parametrize(
    ("case", "classes"), [("spelled-booleans", ["stays", "leaves"] * 10), ("thousands-mark", ["high", "low"])]
)
def test_a_prediction_reads_as_the_training_did(tmp_path, case, classes):
    model = trained(tmp_path, CASES / case / "train.csv")
    assert [line["class"] for line in predictions(model, CASES / case / "new.csv")] == classes


def test_an_unknown_category_gets_a_warning(tmp_path):
    model = trained(tmp_path, CASES / "unknown-category/train.csv")
    done = nas("predict", model, CASES / "unknown-category/new.csv")
    assert len(done.stdout.splitlines()) == 2
    assert '"colour" has a value that is none of the model\'s categories in 2 rows: "rouge", "vert"' in done.stderr


def test_labels_that_look_like_something_else():
    assert load(CASES / "version-labels/table.csv").names == ["1.1", "1.10", "1.2"]
    assert load(CASES / "label-na/table.csv").names == ["EU", "NA", "SA"]


def test_what_would_spoil_the_score_is_named():
    said = load(CASES / "label-copy/table.csv").said
    assert 'column "outcome_code" gives the label away' in said
    assert said.count("away") == 1
    assert '"high.", "low.", where training has "high", "low"' in refusal(CASES / "other-test-labels/data")
    assert "line 42: a quote" in refusal(CASES / "stray-quote/table.csv")
