"""A run folder that a power cut or a bad disk has damaged."""

import json
import re
import shutil
import struct

import pytest
from harness import ROOT, events, nas, read_json, trials

STORED = ROOT / "tests/samples/splits-1"


def flip_last_byte(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("damage", [flip_last_byte, cut_in_half])
@pytest.mark.parametrize("release", [False, True])
def test_a_damaged_finalist_never_replaces_a_good_model(bars, undisturbed, out, damage, release):
    sample = ROOT / "tests/samples/format-1"
    source, data = (sample / "run", sample / "data") if release else (undisturbed, bars)
    shutil.copytree(source, out)
    for path in (out / "finalists").iterdir():
        damage(path)
    nas("run", "--data", data, "--out", out)
    assert (out / "model.safetensors").read_bytes() == (source / "model.safetensors").read_bytes()


def test_a_winner_without_a_sound_copy_is_trained_again(bars, undisturbed, out):
    shutil.copytree(undisturbed, out)
    for path in [*(out / "finalists").iterdir(), out / "model.safetensors"]:
        flip_last_byte(path)
    assert "finalists/1.safetensors is damaged" in nas("run", "--data", bars, "--out", out, "--workers", 1).stderr
    assert len(events(out, "final")) == 2 * len(events(undisturbed, "final"))
    assert read_json(out, "result.json")["cost"] == read_json(undisturbed, "result.json")["cost"]
    assert (out / "model.safetensors").read_bytes() == (undisturbed / "model.safetensors").read_bytes()


@pytest.mark.parametrize("where", [0, 0.4, 0.9])
def test_a_hole_in_the_journal_costs_only_the_work_that_was_in_it(bars, undisturbed, out, where):
    shutil.copytree(undisturbed, out)
    journal = bytearray((out / "journal.jsonl").read_bytes())
    at = int(where * len(journal))
    journal[at : at + 1024] = bytes(1024)
    (out / "journal.jsonl").write_bytes(journal)
    nas("report", out)
    assert "has a hole" in nas("run", "--data", bars, "--out", out, "--workers", 1).stderr
    assert trials(out) == trials(undisturbed)
    assert read_json(out, "result.json")["cost"] == read_json(undisturbed, "result.json")["cost"]


def change(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new, 1))


def change_a_weight(path):
    path.write_bytes(path.read_bytes()[:-8] + struct.pack("<2f", 3, -3))


def rename_a_class(path):
    change(path, b'"class_names": "[\\"', b'"class_names":"[\\"x')


def pass_for_format_2(path):
    change(path, b'"nas_format": "3"', b'"nas_format": "2"')


def hide_the_checksum(path):
    change(path, b'"checksum"', b'"checkers"')


def assert_all_refuse(folder, data, tmp_path):
    for words in (
        ["predict", folder, data],
        ["export", folder / "model.safetensors", "--c", tmp_path / "c"],
        ["run", "--data", data, "--out", tmp_path / "next", "--trials", 1, "--from", folder],
    ):
        assert "model.safetensors: damaged" in nas(*words, status=2).stderr
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("damage", [change_a_weight, rename_a_class, pass_for_format_2, hide_the_checksum])
def test_a_changed_model_is_refused(bars, undisturbed, out, tmp_path, damage):
    damage(shutil.copytree(undisturbed, out) / "model.safetensors")
    (out / "journal.jsonl").write_text("")
    assert_all_refuse(out, bars, tmp_path)


@pytest.mark.parametrize("damage", [change_a_weight, rename_a_class])
def test_a_model_without_a_checksum_is_held_against_its_journal(out, tmp_path, damage):
    shutil.copytree(STORED / "run", out)
    for name in ("finalists/1.safetensors", "model.safetensors"):
        nas("predict", out / name, STORED / "table.csv")
        damage(out / name)
        assert f"{name}: damaged" in nas("predict", out / name, STORED / "table.csv", status=2).stderr
    assert_all_refuse(out, STORED / "table.csv", tmp_path)


def test_such_a_model_may_have_been_calibrated_anew(out):
    model = shutil.copytree(STORED / "run", out) / "model.safetensors"
    digit = re.search(rb'"ranges": "\[-?\d', model.read_bytes())[0]
    change(model, digit, digit[:-1] + b"9")
    nas("predict", out, STORED / "table.csv", status=2)
    (out / "result.json").write_text(json.dumps({**read_json(out, "result.json"), "int8_test_examples": 9}))
    nas("predict", out, STORED / "table.csv")
    change_a_weight(model)
    nas("predict", out, STORED / "table.csv", status=2)
