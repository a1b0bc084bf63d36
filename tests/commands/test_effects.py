"""The report on the winner's choices, and on which of them mattered."""

import json
import math
import random
import shutil
import sys

import pytest
from browser import Browser
from harness import nas, read_json, scripted, sets

# A batch of 8 costs half as much again, and the layers count too. The other choices do nothing.
WORKER = """
import json, math, random, sys
for job in map(json.loads, sys.stdin):
    layers = sum(layer["n"] for layer in job["architecture"]["layers"]) / 400
    cost = math.exp(layers + random.Random(job["seed"]).gauss(0, 0.03)) * (1.5 if job["training"]["batch"] == 8 else 1)
    print(json.dumps({"trial": job["trial"], "cost": cost}), flush=True)
"""
LISTS = {"training.batch": [8, 32], "training.shift": [0, 1, 2], "training.flip": [False, True]}
IDLE = [f"training.idle_{number}" for number in range(12)]


def effects_of(folder):
    effects = json.loads(nas("report", folder, "--json").stdout)["effects"]
    return {entry["key"]: entry for entry in effects["choices"]}


def mattered(folder):
    return [key for key, entry in effects_of(folder).items() if entry["verdict"] == "mattered"]


def trial(cost, choices, width=1, **more):
    layers = [{"type": "custom", "name": "cell", "n": width}]
    return {"status": "trained", "cost": cost, "choices": choices, "architecture": {"layers": layers}, **more}


def write_run(folder, trials):
    """A run that was killed after these trials."""
    (folder / "config.json").write_text("{}")
    lines = [json.dumps({"event": "trial", "trial": number, **each}) + "\n" for number, each in enumerate(trials, 1)]
    (folder / "journal.jsonl").write_text("".join(lines))
    return folder


def noisy(generator, cost=1.0):
    return cost * math.exp(generator.gauss(0, 0.05))


def test_a_search_tells_the_choice_that_mattered_from_those_that_did_not(tmp_path, out):
    choices = sets(space__choices={**LISTS, "training.weight_decay": [0.01]}, search__optimizer="random")
    worker = sets(oracle__command=[sys.executable, "-S", "-c", WORKER])
    printed = nas("run", *scripted(tmp_path), *worker, *choices, "--out", out, "--trials", 40).stdout
    effects = effects_of(out)
    assert {key: entry["value"] for key, entry in effects.items()} == read_json(out, "result.json")["choices"]
    assert [entry["verdict"] for entry in effects.values()] == ["mattered", *["no clear effect"] * 2, "not varied"]
    against = effects["training.batch"]["against"]
    assert (against["value"], against["trials"] + effects["training.batch"]["trials"]) == (8, 40)
    assert 1.2 < against["least"] < 1.5 < against["most"] < 1.9
    said = f"mattered: with 8 ({against['trials']} trials) the cost is {against['cost_ratio'] - 1:.0%} higher"
    for text in (printed, nas("report", out).stdout):
        assert f"batch size 32 {said}" in " ".join(text.split())
        assert "weight decay 0.01 not varied" in " ".join(text.split())
    assert said.partition(": ")[2] in (out / "report.html").read_text()


def test_a_run_without_choices_says_nothing_of_them(tmp_path, out):
    assert "mattered" not in nas("run", *scripted(tmp_path), "--out", out, "--trials", 3).stdout
    assert json.loads(nas("report", out, "--json").stdout)["effects"] is None


def test_one_of_many_choices_is_found_in_few_trials(tmp_path):
    generator, trials = random.Random(1), []
    for number in range(24):
        choices = {key: generator.choice([0, 0.1, 0.3]) for key in ["training.warp", *IDLE]}
        trials.append(trial(noisy(generator, math.exp(-2 * choices["training.warp"])), choices, width=number))
    assert mattered(write_run(tmp_path, trials)) == ["training.warp"]


def test_one_trial_for_each_choice_proves_nothing(tmp_path):
    generator = random.Random(1)
    trials = [trial(noisy(generator), {key: key == changed for key in IDLE}) for changed in [None, *IDLE]]
    assert {entry["verdict"] for entry in effects_of(write_run(tmp_path, trials)).values()} == {"no clear effect"}


def test_a_choice_gets_no_credit_for_the_networks_that_it_came_with(tmp_path):
    generator, trials = random.Random(1), []
    for number in range(40):
        size = 10 ** generator.uniform(3, 5)
        choices = {"training.mix": (size > 1e4) != (number % 10 == 0)}
        trials.append(trial(noisy(generator, size**-0.3), choices, number, parameters=int(size), macs=int(size)))
    assert mattered(write_run(tmp_path, trials)) == []


def test_of_two_choices_that_changed_together_neither_is_named(tmp_path):
    generator = random.Random(1)
    trials = [trial(noisy(generator, 1 + n % 2), {"data.bands": n % 2, "data.step": n % 2}, n) for n in range(30)]
    assert mattered(write_run(tmp_path, trials)) == []


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        (lambda cost: {"status": "pruned", "cost": 2 * cost, "curve": [2 * cost]}, "no clear effect"),
        (lambda cost: {"status": "pruned", "cost": 4 * cost, "curve": [4 * cost]}, "mattered"),
        (lambda _: {"status": "diverged", "cost": 0}, "mattered"),
        (lambda _: {"status": "crashed", "cost": 1000}, "no clear effect"),
        (lambda cost: {"shortened": True, "cost": 4 * cost}, "no clear effect"),
    ],
)
def test_unfinished_trainings_count_for_what_they_show(ending, verdict, tmp_path):
    """A training halves its cost in its second half. All with the higher rate end early."""
    generator, trials = random.Random(1), []
    for number in range(30):
        cost, early = noisy(generator, 1.6 if number == 2 else 1), number % 2
        whole = trial(cost, {"training.learning_rate": early}, number, curve=[2 * cost, cost])
        trials.append(whole | (ending(cost) if early else {}))
    assert effects_of(write_run(tmp_path, trials))["training.learning_rate"]["verdict"] == verdict


@pytest.mark.parametrize("costs", [[0.5], [0, 0, 0], [-1, -2, 3], [0, 1e300, 1e-300]])
def test_odd_costs_give_no_verdict(costs, tmp_path):
    write_run(tmp_path, [trial(cost, {"data.bins": number}) for number, cost in enumerate(costs)])
    assert mattered(tmp_path) == []
    assert "the best trial's choices" in nas("report", tmp_path).stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs scripts/packages browser")
def test_the_page_puts_what_mattered_first_and_keeps_text_as_text(tmp_path):
    generator = random.Random(1)
    choices = [{"data.sound_<b>": "<i>\x1b", "data.centre": n % 2 == 0} for n in range(20)]
    write_run(tmp_path, [trial(noisy(generator, 1 + n % 2), each, n) for n, each in enumerate(choices)])
    assert "\x1b" not in nas("report", tmp_path).stdout
    nas("report", tmp_path, "--html", tmp_path / "page.html")
    browser = Browser(tmp_path / "profile")
    try:
        browser.open(tmp_path / "page.html", width=360)
        rows = "[...document.querySelector('.effects').rows]"
        cells = browser.evaluate(f"{rows}.map(row => [...row.cells].slice(0, 3).map(cell => cell.textContent))")
        assert cells[1:] == [["centring of examples", "on", "mattered"], ["sound <b>", "<i>?", "not varied"]]
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    finally:
        browser.close()
