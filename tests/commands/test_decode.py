import json

import pytest
from harness import ROOT, nas, sets

PAPER = ["--config", "paper"]


def decode(*arguments, **options):
    return [json.loads(line) for line in nas("decode", "--json", *arguments, **options).stdout.splitlines()]


def test_a_file_has_genes_that_give_it_back():
    [file] = decode(*PAPER, "--architecture", ROOT / "networks/paper.json")
    assert (file["feasible"], file["parameters"], file["macs"]) == (True, 54544, 2221288)
    assert decode(*PAPER, *file["genes"]) == [file]
    assert decode(*PAPER, "--architecture", ROOT / "networks/resnet8.json")[0]["genes"] is None


def test_the_table_shows_layers_shapes_and_parameters():
    table = nas("decode", "--architecture", ROOT / "networks/lenet.json").stdout
    rows = [line.split() for line in table.splitlines()]
    assert ["1", "conv", "28x28x6", "456", "352,800"] in [row[:5] for row in rows]
    assert ["total", "62,006", "651,720"] in rows


def test_infeasible_is_an_answer():
    [empty, flat] = decode(*PAPER, input="\ufeff-1 0 0 0 0 0 0 0\r\n\n4\t6.49 2 0 0 0 0 0")
    assert (empty["feasible"], empty["cost"], empty["reason"]) == (False, 1000, "no layer is enabled")
    assert flat["cost"] == 999
    assert "past limits.parameters (150,000)" in flat["reason"]


def test_the_start_population_is_seeds_then_mostly_feasible():
    start = nas("decode", *PAPER, "--start", 200).stdout
    population = decode(*PAPER, input=start)
    assert len(population) == 200
    assert population[0]["parameters"] == 62006
    assert all(candidate["feasible"] for candidate in population[:182])
    assert not all(candidate["feasible"] for candidate in population[182:])
    assert nas("decode", *PAPER, "--start", 200, "--seed", 2).stdout != start


@pytest.mark.parametrize(
    ("arguments", "stdin", "words"),
    [
        (["1", "2"], "", "expected 8 genes (space.layers), got 2"),
        (["nan", *"1111111"], "", "gene 1 is not a finite number"),
        ([], "1 1 1 1 1 1 1 1\n1,5 1 1 1 1 1 1 1\n", 'stdin:2: gene 1: "1,5" is not a number'),
        (["--architecture", "missing.json"], "", "missing.json: No such file"),
        (["--start", "10", *sets(limits__parameters=3)], "", "limits.parameters (3)"),
        (["--jsno"], "", "did you mean --json?"),
    ],
)
def test_bad_input_is_status_2(arguments, stdin, words):
    assert words in nas("decode", *PAPER, *arguments, input=stdin, status=2).stderr


@pytest.mark.parametrize("name", ["run", "decode", "train", "oracle"])
def test_help_and_version(name):
    assert "--set KEY=VALUE" in nas(name, "--help").stdout
    assert nas(name, "--version").stdout.startswith(f"nas-{name} 0.")
