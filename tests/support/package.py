"""What the tests of the Python package share."""

import json
import os

from harness import BUILD, nas, sets

FOLDER = BUILD / "python"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(FOLDER)}
SMALL = {
    "search.trials": 1,
    "search.baselines": [],
    "oracle.workers": 1,
    "oracle.backend": "cpu",
    "data.folds": 1,
    "training.epochs": 2,
    "final.epochs": 30,
    "final.models": 1,
}


def settings_of(words):
    """What the --set options among a command's words say."""
    pairs = (word.split("=", 1) for before, word in zip(words, words[1:], strict=False) if before == "--set")
    return {"oracle.backend": "cpu", **{key: json.loads(value) for key, value in pairs}}


def run_command(data, out, settings):
    nas("run", "--data", data, "--out", out, *sets(**settings))
    return out


def command_answers(model, *files):
    return [json.loads(line) for line in nas("predict", model, *files, "--json").stdout.splitlines()]
