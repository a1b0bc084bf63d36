"""`space.choices`: settings of the training that are searched beside the layers."""

import pytest
from harness import events, nas, read_json, read_lines, scripted, sets, start, wait_until
from long_training import CONV

BATCHES, RATES = [8, 16, 32], [0.003, 0.03]
CHOICES = sets(space__choices={"training.batch": BATCHES, "training.learning_rate": RATES})


@pytest.mark.parametrize("optimizer", ["guided", "random", "tlbo"])
def test_each_pairing_of_layers_and_choices_is_trained_once_also_across_a_resume(tmp_path, out, optimizer):
    space = sets(space__layers=1, space__types=[{"type": "custom", "name": "cell", "n": [1, 2]}])
    options = [*scripted(tmp_path), *space, *CHOICES, *sets(search__optimizer=optimizer, search__population=200)]
    for trials in (5, 100):
        nas("run", *options, "--out", out, "--trials", trials)
    jobs = read_lines(tmp_path / "jobs.jsonl")
    seen = [(j["architecture"]["layers"][0]["n"], j["training"]["batch"], j["training"]["learning_rate"]) for j in jobs]
    assert sorted(seen) == [(n, batch, rate) for n in (1, 2) for batch in BATCHES for rate in RATES]
    for event in events(out, "trial"):
        assert event["choices"]["training.batch"] == BATCHES[int(event["genes"][1] * len(BATCHES))]


def test_the_surrogate_learns_which_choice_is_best(tmp_path, out):
    choices = sets(space__choices={"training.shift": list(range(20))}, search__window=1)
    nas("run", *scripted(tmp_path, per_shift=0.05), *choices, "--out", out, "--trials", 40)
    late = sorted(event["choices"]["training.shift"] for event in events(out, "trial")[20:])
    assert late[len(late) // 2] <= 2


def test_a_seed_takes_the_usual_values_and_the_winner_keeps_its_own(bars, out):
    small = sets(limits__parameters=1000, training__batch=32, final__epochs=2, final__models=1, search__baselines=[])
    nas("run", "--data", bars, "--out", out, "--trials", 3, "--workers", 1, "--backend", "cpu", *small, *CHOICES)
    chosen = {event["trial"]: event["choices"] for event in events(out, "trial")}
    assert chosen[1] == {"training.batch": 32, "training.learning_rate": 0.003}
    result = read_json(out, "result.json")
    assert result["choices"] == events(out, "final")[-1]["choices"] == chosen[result["trial"]]
    assert "choices      training.batch 32, training.learning_rate 0.003" in nas("report", out).stdout


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"data.rate": [8000, 16000]}, '"data.rate" cannot be searched'),
        ({"training.epochs": [1, 2]}, '"training.epochs" cannot be searched'),
        ({"training.batch": []}, "training.batch: expected a list of values"),
        ({"training.batch": [8, "auto"]}, "training.batch: expected a whole number"),
        ([8, 16], "expected an object"),
    ],
)
def test_bad_choices_are_refused_with_their_cause(choices, cause):
    assert f"space.choices: {cause}" in nas("decode", "--start", 2, *sets(space__choices=choices), status=2).stderr


def test_an_interrupted_trial_goes_on_with_its_choices(bars, out):
    """The second trial has other choices than a seed would get."""
    space = sets(space__types=[CONV], space__layers=1, space__seeds=[[CONV]], search__halving=None, search__prune=False)
    recipe = sets(training__epochs=300, final__epochs=1, final__models=1, search__baselines=[], oracle__checkpoint=0.02)
    options = ["--data", bars, "--out", out, "--trials", 2, "--workers", 1, "--backend", "cpu", "--time", "1h"]
    options += [*space, *recipe, *sets(space__choices={"training.learning_rate": RATES})]
    run = start("run", *options)
    wait_until((out / "checkpoints/trial-2.checkpoint").exists)
    run.terminate()
    run.communicate()
    nas("run", *options)
    second = events(out, "trial")[1]
    assert (second["choices"], second["resumed_seconds"] > 0) == ({"training.learning_rate": RATES[1]}, True)
