"""The default search: guided, its window, halving, pruning, and what it settles from the data."""

import json
import random
import signal
import struct

import pytest
from harness import ROOT, events, nas, read_json, read_lines, scripted, sets, start, trials, wait_until

HALVING = sets(search__halving=3, search__prune=True)


def test_it_finds_the_bottom_of_a_bowl_that_random_search_misses(tmp_path):
    costs = {}
    for optimizer in ("guided", "random"):
        out = tmp_path / optimizer
        options = sets(search__optimizer=optimizer, search__window=1)
        nas("run", *scripted(tmp_path), *options, "--out", out, "--trials", 50)
        costs[optimizer] = read_json(out, "result.json")["cost"]
    assert costs["guided"] <= 2e-4 < costs["random"]


def test_a_users_worker_gets_no_halving_or_pruning_unasked(tmp_path, out):
    nas("run", *scripted(tmp_path), "--out", out, "--trials", 30)
    jobs = read_lines(tmp_path / "jobs.jsonl")
    assert len(jobs) == 30
    assert not any("prune_above" in job["training"] for job in jobs)
    assert not events(out, "screened")


def test_it_ends_when_a_small_space_is_used_up(tmp_path, out):
    fields = {f"field{i}": [0, 1] for i in range(9)}
    small = sets(space__layers=1, space__types=[{"type": "custom", "name": "cell", **fields}])
    done = nas("run", *scripted(tmp_path), *small, "--out", out, "--trials", 1000)
    assert "nothing new" in done.stderr
    assert len(trials(out)) == 2**9


@pytest.mark.parametrize("optimizer", ["guided", "random"])
def test_a_window_gives_one_search_at_any_number_of_workers(tmp_path, optimizer):
    seen = []
    for workers in (1, 3, 7):
        notes, out = tmp_path / f"notes{workers}", tmp_path / str(workers)
        notes.mkdir()
        options = [*HALVING, *sets(search__window=5, search__optimizer=optimizer), "--workers", workers]
        nas("run", *scripted(notes, sleep=0.01, **{"4": "nan"}), *options, "--out", out, "--trials", 40)
        jobs = sorted(json.dumps([job["trial"], job["training"]]) for job in read_lines(notes / "jobs.jsonl"))
        seen.append((trials(out), jobs, read_json(out, "best.json")))
    assert seen[0] == seen[1] == seen[2]
    assert len(seen[0][1]) > 50


@pytest.mark.parametrize("window", [None, 4])
def test_a_killed_search_goes_on_and_trains_nothing_twice(tmp_path, out, window):
    options = [*scripted(tmp_path, sleep=0.02), *HALVING, *sets(search__window=window), "--trials", 60]
    run = start("run", *options, "--out", out)
    wait_until(lambda: len(events(out, "trial")) >= 25)
    run.send_signal(signal.SIGKILL)
    run.communicate()
    before = trials(out)
    nas("run", *options, "--out", out, "--workers", 3)
    after = trials(out)
    assert [row[0] for row in after] == list(range(1, 61))
    assert all(row in after for row in before)
    promotions = [(event["trial"], event["rung"]) for event in events(out, "promotion")]
    assert len(promotions) == len(set(promotions)) > 15
    if window:
        nas("run", *options, "--out", tmp_path / "whole")
        assert trials(tmp_path / "whole") == after


def test_one_worker_without_a_time_limit_ends_as_if_it_was_never_killed(tmp_path, out):
    options = [*scripted(tmp_path), *HALVING, "--trials", 40, "--workers", 1]
    for mark in (5, 12, 18, 27, 33):
        run = start("run", *options, "--out", out)
        wait_until(lambda: len(events(out, "trial")) >= mark)  # noqa: B023
        run.send_signal(signal.SIGKILL)
        run.communicate()
    ends = []
    for folder in (out, tmp_path / "calm"):
        nas("run", *options, "--out", folder)
        ends.append((trials(folder), [(event["trial"], event["rung"]) for event in events(folder, "promotion")]))
    assert ends[0] == ends[1]


def test_failed_promotions_are_retried_too(tmp_path, out):
    options = [*scripted(tmp_path, epochs6="nan"), *HALVING, "--out", out, "--trials", 9]
    nas("run", *options)
    failed = {event["trial"] for event in events(out, "promotion") if event["status"] == "diverged"}
    assert len(failed) >= 3
    (tmp_path / "mended").touch()
    nas("run", *options, "--retry-failed")
    mended = [event for event in events(out, "promotion") if event["status"] == "trained"]
    assert failed <= {event["trial"] for event in mended}
    assert read_json(out, "result.json")["trial"] in {event["trial"] for event in mended if event["rung"] == 2}


def test_halving_trains_the_best_for_longer(tmp_path, out):
    nas("run", *scripted(tmp_path), *HALVING, "--out", out, "--trials", 45)
    costs = {event["trial"]: event["cost"] for event in events(out, "trial")}
    promoted = {event["trial"] for event in events(out, "promotion")}
    assert {trial for trial, cost in costs.items() if cost < sorted(costs.values())[14]} <= promoted
    jobs = read_lines(tmp_path / "jobs.jsonl")
    assert {job["training"]["epochs"] for job in jobs} == {2, 6, 18}
    assert any("prune_above" in job["training"] for job in jobs)


def test_the_default_prunes_promotes_and_delivers(bars, out):
    small = sets(limits__parameters=3000, training__epochs=2, final__epochs=6)
    nas("run", "--data", bars, "--out", out, "--trials", 30, "--workers", 1, "--backend", "cpu", *small)
    pruned = [event for event in events(out, "trial") if event["status"] == "pruned"]
    assert pruned
    assert all(event["epochs"] == 1 for event in pruned)
    assert events(out, "final")[-1]["trial"] in {event["trial"] for event in events(out, "promotion")}
    result = read_json(out, "result.json")
    assert result["test_accuracy"] > 0.9
    assert result["parameters"] <= 3000


@pytest.mark.parametrize(
    ("shape", "limit"),
    [([32, 32, 3], 150000), ([32, 32, 3], 5000), ([224, 160, 3], 2000000), ([1, 500, 6], 20000), ([13], 1000)],
)
def test_the_space_and_its_seeds_fit_the_input_and_the_limit(shape, limit):
    options = sets(space__input=shape, limits__parameters=limit)
    started = nas("decode", "--start", 3, *options)
    first = json.loads(nas("decode", "--json", *options, input=started.stdout).stdout.splitlines()[0])
    assert limit / 4 < first["parameters"] <= limit
    kinds = {layer["type"] for layer in first["architecture"]["layers"]}
    assert ("dense" in kinds) == (len(shape) == 1)
    if shape[0] == 1:
        assert all(layer.get("kernel_h", 1) == 1 for layer in first["architecture"]["layers"])


def test_the_first_seed_spends_what_is_plentiful_on_what_is_scarce():
    def first_seed(**limits):
        options = sets(space__input=[32, 32, 3], **limits)
        lines = nas("decode", "--json", *options, input=nas("decode", "--start", 2, *options).stdout).stdout
        return json.loads(lines.splitlines()[0])

    few_macs, few_weights = first_seed(limits__macs=5000000), first_seed(limits__parameters=70000)
    assert few_macs["macs"] > 4000000
    assert few_weights["parameters"] > 60000
    assert few_macs["macs"] / few_macs["parameters"] < few_weights["macs"] / few_weights["parameters"] / 2


def settled(*options):
    return json.JSONDecoder().raw_decode(nas("run", "--dry-run", "--backend", "cpu", *options).stdout)[0]


def test_a_stored_config_takes_what_it_lacks_from_its_own_release():
    sample = ROOT / "tests/samples/format-1"
    config = settled("--data", sample / "table.csv", "--config", sample / "table-run/config.json")
    assert config["oracle"]["checkpoint"] is None
    assert settled("--data", sample / "table.csv")["oracle"]["checkpoint"] is not None


def test_only_a_feasible_seed_becomes_the_safe_design(bars, tmp_path):
    types = [{"type": "disabled"}, {"type": "conv", "filters": 2, "kernel": [1, 3, 99]}]
    for kernel, safe in ((3, 1), (99, 0)):
        out, seed = tmp_path / str(kernel), [{"type": "conv", "filters": 2, "kernel": kernel}]
        space = sets(space__layers=2, space__types=types, space__seeds=[seed], final__epochs=1, search__baselines=[])
        nas("run", "--data", bars, "--out", out, "--trials", 2, "--workers", 1, "--backend", "cpu", *space)
        assert events(out, "search")[0]["safe_trial"] == safe


def test_pictures_whose_class_is_a_side_are_not_flipped(tmp_path, bars):
    generator, sides = random.Random(1), tmp_path / "sides"
    sides.mkdir()
    labels = bytes(index % 2 for index in range(300))
    pixels = bytes(generator.randrange(90) + 150 * (at % 8 // 4 == label) for label in labels for at in range(64))
    (sides / "train-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 300, 8, 8) + pixels)
    (sides / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 300) + labels)
    for data, flip in ((sides, "false"), (bars, "true")):
        assert f"final.flip is {flip}" in nas("run", "--data", data, "--dry-run", "--backend", "cpu").stderr
    assert settled("--data", bars, *sets(training__flip=False))["final"]["flip"] is False


def test_the_rate_grows_with_the_batch_unless_one_is_given(bars):
    def rates(**values):
        config = settled("--data", bars, *sets(training__batch=32, final__epochs=30, **values))
        return config["training"]["learning_rate"], config["final"]["learning_rate"]

    assert rates(final__batch=64) == (0.01, 0.015)
    assert rates(final__batch=32) == (0.01, 0.01)
    assert rates(final__batch=64, training__learning_rate=0.003) == (0.003, 0.003)


def test_no_move_leads_to_two_norms_in_a_row(tmp_path, out):
    """To this worker a norm is better than any cell."""
    types = [{"type": "batch_norm"}, {"type": "custom", "name": "cell", "n": {"from": 100, "to": 199}}]
    space = sets(space__input=[9], space__layers=4, space__types=types, space__seeds=[])
    nas("run", *scripted(tmp_path)[:4], *space, "--out", out, "--trials", 40, "--workers", 1)
    moved = [[layer["type"] for layer in event["architecture"]["layers"]] for event in events(out, "trial")[10:]]
    assert any("batch_norm" in kinds for kinds in moved)
    assert not any(kinds[at : at + 2] == ["batch_norm"] * 2 for kinds in moved for at in range(3))
