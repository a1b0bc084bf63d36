"""The file protocol and the stream protocol."""

import itertools
import json
import random
import subprocess
import time

import pytest
from harness import SANITIZED, SMALL_PAPER, events, nas, scripted, start, trials, wait_until

FOUR = ("popFile.txt", "request.txt", "popEval.txt", "request_finished.txt")


def ask(exchange, text, order=FOUR):
    """As the paper's optimizer does. Returns the costs, or the error."""
    exchange.mkdir(exist_ok=True)
    (exchange / "popFile.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    (exchange / "request.txt").touch()
    wait_until((exchange / "request_finished.txt").exists)
    files = [path for path in (exchange / "popEval.txt", exchange / "error.txt") if path.exists()]
    [reply] = [path.read_text() for path in files]
    for name in order:
        (exchange / name).unlink(missing_ok=True)
    return reply if files[0].name == "error.txt" else [float(line) for line in reply.splitlines()]


def stream(*arguments, lines, **options):
    text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
    ready, *answers = map(json.loads, nas("oracle", *arguments, "--stdio", input=text, **options).stdout.splitlines())
    return ready, answers


@pytest.fixture
def serve(out, tmp_path):
    started = []

    def begin(*arguments, **options):
        started.append(start("oracle", *arguments, "--out", out, "--files", tmp_path / "exchange", **options))
        return started[-1]

    yield begin
    for oracle in started:
        if oracle.poll() is None:
            oracle.terminate()
            oracle.communicate()


@pytest.mark.parametrize("ranks", [0, 2])
def test_files_stream_and_nas_train_agree(serve, bars, tmp_path, ranks):
    settings = [*SMALL_PAPER, "--data", bars]
    generator = random.Random(1)
    populations = [[[round(generator.uniform(-5, 7.5), 6) for _ in range(8)] for _ in range(10)] for _ in range(3)]
    serve(*settings, ranks=ranks)
    by_files = []
    for population, (gap, end) in zip(populations, [(" ", "\n"), ("\t", "\r\n"), ("  ", " \n\n")], strict=True):
        by_files += ask(
            tmp_path / "exchange", "".join(gap.join(f"{gene:f}" for gene in genes) + end for genes in population)
        )

    requests = [{"id": index, "genes": genes} for index, genes in enumerate(sum(populations, []))]
    ready, answers = stream(*settings, "--out", tmp_path / "other", "--workers", 1, lines=requests, ranks=ranks)
    assert ready == {"event": "ready", "dimensions": 8, "lower": 0, "upper": 7, "workers": ranks or 1}
    answers.sort(key=lambda answer: answer["id"])
    assert [answer["cost"] for answer in answers] == by_files
    assert {answer["status"] for answer in answers} == {"trained", "infeasible"}

    for answer in [answer for answer in answers if answer["status"] == "trained"][:3]:
        (tmp_path / "net.json").write_text(json.dumps(answer["architecture"]))
        alone = nas("train", tmp_path / "net.json", *settings, "--out", tmp_path / "model")
        assert json.loads(alone.stdout)["cost"] == answer["cost"]


def test_the_client_may_clean_up_in_any_order(serve, tmp_path):
    serve(*scripted(tmp_path))
    for number, order in enumerate(itertools.permutations(FOUR)):
        assert ask(tmp_path / "exchange", f"0.425 {number / 100 + 0.005}\n", order) == [(number - 42) ** 2 / 1e4]


def test_no_request_is_served_twice_even_across_a_restart(serve, out, tmp_path):
    exchange = tmp_path / "exchange"
    first = serve(*scripted(tmp_path), "--once")
    assert ask(exchange, "0.425 0.435\n", order=["popEval.txt", "request_finished.txt"]) == [1e-4]
    first.communicate()
    assert first.returncode == 0
    serve(*scripted(tmp_path))
    wait_until(lambda: len(events(out, "start")) == 2)
    time.sleep(0.3)
    assert sorted(path.name for path in exchange.iterdir()) == ["popFile.txt", "request.txt"]
    assert ask(exchange, "0.425 0.445\n0.425 0.435\n") == [4e-4, 1e-4]  # request.txt is only touched
    assert len(trials(out)) == 2


def test_a_malformed_request_gets_an_error_and_the_next_clears_it(serve, tmp_path):
    serve(*scripted(tmp_path))
    for text, words in [
        ("0 0\n\n0\n", "line 3: expected 2 genes"),
        ("0 nan\n", "line 1: gene 2 is not a finite"),
        ("0,5 0\n", "use decimal points"),
        ("", "no vector"),
        ("0 " * 40000, "limit of 65536 bytes"),
        ("0 0\n" * 1000001, "limit of 1000000 vectors"),
    ]:
        assert words in ask(tmp_path / "exchange", text)
    assert ask(tmp_path / "exchange", "0.425 0.425\r\n".encode("utf-16")) == [0]


def test_a_bad_line_gets_an_error_and_the_service_goes_on(out, tmp_path):
    custom = {"input": [32, 32, 3], "classes": 10, "layers": [{"type": "custom", "name": "outside", "n": 40}]}
    lines = [
        "oops",
        "[1]",
        "",
        '{"id": 4, "genes": [0, NaN]}',
        {"id": 5},
        {"id": 6, "genes": [0]},
        "x" * 3_000_000,
        {"id": 8, "architecture": {**custom, "classes": 3}},
        {"id": ["any", {"thing": 1}], "architecture": custom},
        {"id": "again", "architecture": custom},
    ]
    answers = stream(*scripted(tmp_path), "--out", out, lines=lines)[1]
    refused = [(answer["id"], answer["error"]) for answer in answers if "error" in answer]
    expected = [
        (None, "line 1: column"),
        (None, "line 2: expected an object"),
        (4, "gene 2 is not"),
        (5, "either"),
        (6, "expected 2 genes"),
        (None, "limit of 1048576 bytes"),
        (8, "3 classes"),
    ]
    assert [(id, words in error) for (id, error), (_, words) in zip(refused, expected, strict=True)] == [
        (id, True) for id, _ in expected
    ]
    served = [
        (answer["id"], answer["cached"], answer["cost"], answer["genes"]) for answer in answers if "cost" in answer
    ]
    assert served == [(["any", {"thing": 1}], False, 4e-4, None), ("again", True, 4e-4, None)]


def requests(count):
    return "".join(
        json.dumps({"id": n, "genes": [n % 100 / 100 + 0.005, n // 100 / 100 + 0.005]}) + "\n" for n in range(count)
    )


def test_a_client_may_send_everything_before_it_reads(out, tmp_path):
    oracle = start(
        "oracle", *scripted(tmp_path), "--out", out, "--stdio", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    count = 2000 if SANITIZED else 5000
    oracle.stdin.write(requests(count))
    oracle.stdin.flush()
    wait_until(lambda: (out / "journal.jsonl").read_bytes().count(b'"event": "trial"') == count)
    answers = oracle.communicate()[0].splitlines()[1:]
    assert sorted(json.loads(line)["id"] for line in answers) == list(range(count))
    assert oracle.returncode == 0


def test_a_client_that_disappears_loses_no_result(out, tmp_path):
    arguments = [*scripted(tmp_path, sleep=0.01), "--out", out]
    oracle = start("oracle", *arguments, "--stdio", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    oracle.stdin.write(requests(40))
    oracle.stdin.close()
    oracle.stdout.close()
    assert oracle.wait() == 0
    answers = stream(*arguments, lines=requests(41).splitlines())[1]
    assert [answer["cached"] for answer in answers] == [True] * 40 + [False]
