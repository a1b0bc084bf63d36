import csv
import io
import json
import shutil
import sys

import pytest
from browser import Browser
from harness import ROOT, events, nas, read_json, scripted, sets, start, wait_until
from models import ODD_NAMES, write_table


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    out, data = folder / "<b>'run", write_table(folder / "<i> data.csv")
    quick = sets(training__epochs=2, final__epochs=6, limits__parameters=3000)
    nas("run", "--data", data, "--out", out, "--trials", 16, "--backend", "cpu", *quick)
    return out


def summary(folder):
    return json.loads(nas("report", folder, "--json").stdout)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs scripts/packages browser")
def test_the_page_is_whole_quiet_and_sorts(finished, tmp_path):
    browser = Browser(tmp_path)
    try:
        browser.open(finished / "report.html", width=360)
        assert browser.evaluate("document.querySelectorAll('figure').length") == 12
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        assert browser.evaluate("document.querySelectorAll('img, b, i').length") == 0
        assert all(name in browser.evaluate("document.body.textContent") for name in [*ODD_NAMES, "<i> data.csv"])
        sizes = sorted(event["parameters"] for event in events(finished, "trial"))
        for expected in (sizes, sizes[::-1]):
            browser.evaluate("document.querySelectorAll('#trials button')[5].click()")
            cells = browser.evaluate("[...trials.tBodies[0].rows].map(row => row.cells[5].textContent)")
            assert cells == [f"{size:,}" for size in expected]
        assert not browser.heard("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")
        urls = [request["request"]["url"] for request in browser.heard("Network.requestWillBeSent")]
        assert [url.rpartition("/")[2] for url in urls if not url.startswith("data:")] == ["report.html"]
    finally:
        browser.close()


def test_text_csv_and_json_agree_with_the_journal(finished):
    trials = sorted(events(finished, "trial"), key=lambda event: event["trial"])
    whole = summary(finished)
    assert (whole["state"], whole["result"]) == ("finished", read_json(finished, "result.json"))
    assert [trial["cost"] for trial in whole["trials"]] == [trial["cost"] for trial in trials]
    rows = csv.DictReader(io.StringIO(nas("report", finished, "--csv").stdout))
    assert [(row["status"], float(row["cost"])) for row in rows] == [(each["status"], each["cost"]) for each in trials]
    assert "16 of 16 trials" in nas("report", finished).stdout
    trained = {trial["trial"]: (trial["macs"], -trial["accuracy"]) for trial in trials if trial["status"] == "trained"}
    front = [trained[number] for number in whole["fronts"]["macs"]]
    assert all(any(size <= point[0] and loss <= point[1] for size, loss in front) for point in trained.values())
    assert all(a[0] < b[0] and a[1] > b[1] for a, b in zip(front, front[1:], strict=False))


def test_a_trial_can_be_taken_further(finished, tmp_path):
    (tmp_path / "a.json").write_text(nas("report", finished, "--trial", 2).stdout)
    data = events(finished, "start")[0]["data"]
    done = nas("train", tmp_path / "a.json", "--config", finished / "config.json", "--data", data, "--out", tmp_path)
    assert json.loads(done.stdout)["cost"] == summary(finished)["trials"][1]["cost"]
    assert "has no trial 99" in nas("report", finished, "--trial", 99, status=2).stderr
    assert "no search's folder" in nas("report", tmp_path, status=2).stderr


def test_a_running_search_and_a_killed_one(tmp_path, out):
    run = start("run", *scripted(tmp_path, sleep=0.02, **{"2": "nan"}), "--out", out, "--time", "10m")
    wait_until(lambda: len(events(out, "trial")) > 5)
    assert summary(out)["state"] == "running"
    watcher = start("report", out, "--watch", stdout=-1)
    assert "running" in watcher.stdout.readline()
    run.kill()
    run.communicate()
    assert "killed" in watcher.communicate(timeout=60)[0]
    with (out / "journal.jsonl").open("a") as journal:
        journal.write('{"event": "tri')
    before = {path: path.read_bytes() for path in out.iterdir()}
    said = nas("report", out).stdout
    assert "1 x diverged: the cost is not finite" in said
    assert " of 10m" in said
    nas("report", out, "--html", tmp_path / "new/page.html")
    assert "Best so far" in (tmp_path / "new/page.html").read_text()
    assert before == {path: path.read_bytes() for path in out.iterdir()}


def test_a_workers_words_stay_text(tmp_path, out):
    answer = {"status": "diverged", "reason": '=cmd|"x"\x1b[2J<script>'}
    code = f"import json,sys\nfor line in sys.stdin: print(json.dumps({{**json.loads(line), **{answer}}}), flush=True)"
    nas("run", *sets(oracle__command=[sys.executable, "-c", code]), "--out", out, "--trials", 2, status=1)
    assert "\x1b" not in nas("report", out).stdout
    assert next(csv.DictReader(io.StringIO(nas("report", out, "--csv").stdout)))["reason"].startswith('\'=cmd|"x"')
    nas("report", out, "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<script>") == 1


def test_a_long_run_has_a_small_page(finished, tmp_path):
    shutil.copy(finished / "config.json", tmp_path)
    event = next(event for event in events(finished, "trial") if event["status"] == "trained")
    with (tmp_path / "journal.jsonl").open("w") as journal:
        for n in range(1, 20001):
            spread = {"cost": n * 7919 % 1000, "accuracy": n * 31 % 997 / 997, "parameters": n * 13 % 9973 + 1}
            journal.write(
                json.dumps({**event, **spread, "trial": n, "time": n, "started": n, "worker": n % 300}) + "\n"
            )
    nas("report", tmp_path, "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 2e6
    assert "of 20,000 trials" in (tmp_path / "page.html").read_text()


def test_the_first_format_is_read_and_exported(tmp_path):
    sample = ROOT / "tests/samples/format-1"
    assert summary(sample / "run")["result"] == read_json(sample / "run", "result.json")
    assert "give --data" in nas("export", sample / "run", "--c", tmp_path, status=2).stderr
    assert "in int8" in nas("export", sample / "run", "--c", tmp_path, "--data", sample / "data").stdout
