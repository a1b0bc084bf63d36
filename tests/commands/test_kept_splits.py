"""A run resumes on the split that it had, and one that starts from another tests nothing that its weights have met."""

import csv
import itertools
import json
import random
import shutil

import mended
import pytest
from datasets import write_pictures
from harness import ROOT, events, nas, read_json, sets, start, wait_until
from mended import noise, write_rows
from models import write_table

SAMPLES = ROOT / "tests/samples"
QUICK = ["--backend", "cpu", *sets(training__epochs=1, final__epochs=2, final__refit=False, search__baselines=[])]
NO_WEIGHTS = "weights are not used"


def origins_tested(folder):
    with (folder / "tested.csv").open() as file:
        return {row["origin"] for row in csv.DictReader(file)}


def run(data, out, *words, **options):
    return nas("run", "--data", data, "--out", out, "--trials", 1, *QUICK, *words, **options)


@pytest.mark.parametrize("state", ["finished", "without a model"])
@pytest.mark.parametrize("write", mended.MENDED)
def test_a_run_from_before_a_mend_resumes_on_its_test(tmp_path, out, write, state):
    sample = SAMPLES / "mended" / write.__name__
    shutil.copytree(sample, out)
    words = ["run", "--data", write(tmp_path / "data"), "--out", out]
    if state == "finished":
        nas(*words)
        keys = ("test_accuracy", "test_rmse", "class_names", "trial")
        assert [read_json(out, "result.json").get(key) for key in keys] == [
            read_json(sample, "result.json").get(key) for key in keys
        ]
        assert (out / "model.safetensors").read_bytes() == (sample / "model.safetensors").read_bytes()
    else:
        shutil.rmtree(out / "finalists")
        for name in ("model.safetensors", "result.json"):
            (out / name).unlink()
        kept = itertools.takewhile(lambda line: json.loads(line)["event"] != "final", (sample / "journal.jsonl").open())
        (out / "journal.jsonl").write_text("".join(kept))
    for trials in (3, 4):
        nas(*words, "--trials", trials)
        assert len(events(out, "trial")) == trials
        assert origins_tested(out) <= origins_tested(sample)
        assert len(origins_tested(out)) >= len(origins_tested(sample)) - 1
    assert read_json(out, "config.json")["data_fingerprint"] == read_json(sample, "config.json")["data_fingerprint"]


def test_such_a_run_still_refuses_other_data(tmp_path, out):
    shutil.copytree(SAMPLES / "mended/long_negative", out)
    assert (
        "other data" in nas("run", "--data", mended.floats_in_units(tmp_path / "data"), "--out", out, status=2).stderr
    )


@pytest.mark.parametrize("ranks", [0, 2])
def test_the_stored_split_counts_and_not_the_rules(tmp_path, out, ranks):
    """The sample was split at random, and its config has been changed to ask for time."""
    sample = SAMPLES / "splits-2"
    shutil.copytree(sample / "run", out)
    nas("run", "--data", SAMPLES / "splits-1/table.csv", "--out", out, "--trials", 2, ranks=ranks)
    (out / "tested.csv").unlink()
    nas("run", "--data", SAMPLES / "splits-1/table.csv", "--out", out)
    assert origins_tested(out) == origins_tested(sample / "run")


@pytest.mark.parametrize("sample", ["splits-1", "splits-2"])
@pytest.mark.parametrize("damage", [lambda b: b[:-80], lambda b: b[:-90] + b"\xa5" * 16 + b[-74:], lambda _: b""])
def test_a_damaged_split_is_refused_to_start_from(tmp_path, out, sample, damage):
    old = shutil.copytree(SAMPLES / sample / "run", tmp_path / "old")
    (old / "splits.bin").write_bytes(damage((old / "splits.bin").read_bytes()))
    assert "splits.bin is " in run(SAMPLES / "splits-1/table.csv", out, "--from", old, status=2).stderr


def test_a_damaged_split_of_its_own_is_made_again(tmp_path, out):
    run(mended.repeated_rows(tmp_path / "data"), out)
    sound = (out / "splits.bin").read_bytes()
    (out / "splits.bin").write_bytes(sound[:-9])
    assert "splits.bin is damaged" in run(tmp_path / "data", out).stderr
    assert (out / "splits.bin").read_bytes() == sound


def test_other_test_groups_are_followed_and_cost_the_weights(tmp_path, out):
    generator = random.Random(1)
    data = write_rows(
        tmp_path / "a.csv",
        "who,x,label",
        [[f"p{row % 10}", *noise(generator, 1), "ab"[row // 10 % 2]] for row in range(200)],
    )
    run(data, tmp_path / "old", *sets(data__group="who", data__test=["p1"]))
    said = run(data, out, "--from", tmp_path / "old", *sets(data__test=["p2", "p3", "p4"])).stderr
    assert {(int(origin.split()[-1]) - 2) % 10 for origin in origins_tested(out)} == {2, 3, 4}
    assert NO_WEIGHTS in said
    assert NO_WEIGHTS not in run(data, tmp_path / "same", "--from", tmp_path / "old").stderr


@pytest.mark.parametrize("prefix", ["", "renamed"])
def test_a_trimmed_log_keeps_its_split(tmp_path, out, prefix):
    run(mended.falls(tmp_path / "data"), tmp_path / "old")
    for log in range(10):
        header, *rows = (tmp_path / f"data/{log}.csv").read_text().splitlines()
        write_rows(tmp_path / f"trimmed/{prefix}{log}.csv", header, [[row] for row in rows[13:]])
    said = run(tmp_path / "trimmed", out, "--from", tmp_path / "old", "--seed", 5, *sets(data__seed=5)).stderr
    assert {origin.removeprefix(prefix)[0] for origin in origins_tested(out)} == {
        origin[0] for origin in origins_tested(tmp_path / "old")
    }
    assert NO_WEIGHTS not in said


def test_pictures_that_were_saved_anew_are_known_by_their_names_or_cost_the_weights(tmp_path, out):
    run(write_pictures(tmp_path / "data", ["a", "b"]), tmp_path / "old")
    changed = write_pictures(tmp_path / "changed", ["a", "b"], tint=61)
    assert NO_WEIGHTS not in run(changed, out, "--from", tmp_path / "old", *sets(data__seed=5)).stderr
    assert origins_tested(out) == origins_tested(tmp_path / "old")
    for path in list(changed.glob("*/*.png")):
        path.rename(path.with_stem(f"new{path.stem}"))
    assert NO_WEIGHTS in run(changed, tmp_path / "renamed", "--from", tmp_path / "old").stderr


def test_a_split_that_leaked_is_not_inherited(tmp_path, out):
    data = mended.repeated_rows(tmp_path / "data")
    assert NO_WEIGHTS in run(data, out, "--from", SAMPLES / "mended/repeated_rows").stderr
    assert read_json(out, "result.json")["leaked_test_examples"] == 0


def test_a_new_run_has_what_was_mended(tmp_path, out):
    run(mended.falls(tmp_path / "falls"), out, "--from", SAMPLES / "mended/falls")
    assert read_json(out, "result.json")["class_names"] == ["fall", "sit", "walk"]
    run(
        mended.far_labels(tmp_path / "far"),
        tmp_path / "new",
        "--from",
        SAMPLES / "mended/far_labels",
        *sets(final__epochs=40),
    )
    assert read_json(tmp_path / "new", "result.json")["test_rmse"] < 3


def test_a_grown_series_tests_its_latest_rows(tmp_path, out):
    rows = list(zip(*(itertools.accumulate(noise(random.Random(seed), 1000)) for seed in range(3)), strict=True))
    run(write_rows(tmp_path / "a.csv", "a,b,price", rows[:500]), tmp_path / "old")
    assert (
        NO_WEIGHTS not in run(write_rows(tmp_path / "a.csv", "a,b,price", rows), out, "--from", tmp_path / "old").stderr
    )
    assert origins_tested(out) == {f"a.csv, line {line}" for line in range(902, 1002)}


def test_inherited_weights_do_not_see_the_other_folds(tmp_path, out):
    """The labels are random, and the earlier weights know those of their training split by heart."""
    generator = random.Random(1)
    rows = [[*noise(generator, 30), generator.choice("ab")] for _ in range(300)]
    data = write_rows(tmp_path / "a.csv", ",".join(f"x{i}" for i in range(30)) + ",label", rows)
    by_heart = sets(search__metric="accuracy", final__epochs=30, final__models=1, data__folds=1)
    run(data, tmp_path / "old", *by_heart)
    run(data, out, "--from", tmp_path / "old", *sets(data__folds=5))
    assert events(out, "trial")[0]["accuracy"] < 0.62


def test_the_earlier_folder_is_needed_only_to_begin(tmp_path, out):
    data = write_table(tmp_path / "a.csv", names=["a", "b", "c"])
    run(data, tmp_path / "old", *sets(final__epochs=10))
    frozen = sets(training__learning_rate=0, final__learning_rate=0)
    words = ["--data", data, "--out", out, "--trials", 20, *QUICK, *frozen, "--from", tmp_path / "old"]
    with start("run", *words) as process:
        wait_until((out / "config.json").exists)
        shutil.rmtree(tmp_path / "old")
        assert process.wait() == 0
    assert read_json(out, "result.json")["test_accuracy"] > 0.9
    assert "old is gone" in nas("run", *words[:-2], status=2).stderr


def test_missing_weights_are_named(tmp_path, out):
    data = write_table(tmp_path / "a.csv", names=["a", "b", "c"])
    run(data, tmp_path / "old", "--trials", 9)
    shutil.rmtree(tmp_path / "old/finalists")
    assert "starts without its weights" in run(data, out, "--from", tmp_path / "old").stderr
