import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, events, is_alive, read_lines, scripted, wait_until
from package import FOLDER, SMALL, settings_of
from tlbo_nas import InputError, NasClassifier, Oracle, search


def children():
    return [pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()]


def interrupt_once(condition):
    """The thread gets its turn only if the call that follows lets go of the GIL."""

    def watch():
        wait_until(condition)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch).start()


def test_ctrl_c_leaves_no_process_and_a_run_that_resumes(points, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    model = NasClassifier(trials=10**6, settings=SMALL, verbose=False)
    interrupt_once(lambda: any(events(folder, "trial") for folder in tmp_path.iterdir()))
    with pytest.raises(KeyboardInterrupt):
        model.fit(*points)
    assert children() == []
    out = re.search("out='(.*)' resumes it", capsys.readouterr().err)[1]
    before = events(out, "trial")
    assert events(out, "stop")[-1]["state"] == "interrupted"
    model.set_params(out=out, trials=len(before) + 1).fit(*points)
    assert events(out, "trial")[:-1] == before


def test_a_search_shows_a_bar_unless_told_not_to(points, capsys):
    search(points[0], y=points[1], settings=SMALL)
    shown = capsys.readouterr()
    assert re.search(r"%\|.*\| trials \d", shown.err) and "100%|" in shown.err and "data: " in shown.err
    search(points[0], y=points[1], settings=SMALL, verbose=False)
    assert tuple(capsys.readouterr()) == ("", "")


def test_the_oracle_trains_on_arrays_and_remembers(points, out):
    for cached in (False, True):
        with Oracle(points[0], out, y=points[1], settings=SMALL) as oracle:
            assert oracle.wait() is None
            drawn = np.random.default_rng(1).uniform(0, oracle.upper, (1000, oracle.dimensions))
            genes = next(genes for genes in drawn if oracle.decode(genes)["feasible"])
            oracle.submit(genes, ("any", "id"))
            answer = oracle.wait()
            assert (answer["id"], answer["status"], answer["cached"]) == (("any", "id"), "trained", cached)
            assert answer["architecture"] == oracle.decode(genes)["architecture"]
            with pytest.raises(InputError, match=f"expected {oracle.dimensions} numbers"):
                oracle.submit([1])
        assert children() == []
    with pytest.raises(InputError, match="closed"):
        oracle.submit(genes)
    with pytest.raises(InputError, match="nowhere"):
        Oracle("nowhere", out / "other")


def test_waiting_ends_at_a_timeout_or_ctrl_c(tmp_path, out):
    settings = {**settings_of(scripted(tmp_path, all="hang")), "oracle.workers": 1}
    with pytest.raises(KeyboardInterrupt), Oracle(None, out, settings=settings) as oracle:
        assert oracle.submit([1, 2]) == 1
        assert oracle.wait(0.01) is None
        interrupt_once(lambda: read_lines(tmp_path / "jobs.jsonl"))
        oracle.wait()
    assert not is_alive(read_lines(tmp_path / "jobs.jsonl")[0]["pid"])


def test_a_missing_library_is_named_with_its_package(tmp_path):
    package = shutil.copytree(FOLDER / "tlbo_nas", tmp_path / "tlbo_nas", ignore=shutil.ignore_patterns("lib"))
    (package / "lib").mkdir()
    library = (BUILD / "lib/libnas.so.1").read_bytes()
    (package / "lib/libnas.so.1").write_bytes(re.sub(rb"libdnnl\.so\.\d", b"libdnnl.so.0", library))
    done = subprocess.run([sys.executable, "-c", "import tlbo_nas"], cwd=tmp_path, capture_output=True, text=True)
    assert "needs the system library libdnnl.so.0: install libdnnl-dev on Debian" in done.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_runs(page, points, machines, tmp_path, monkeypatch):
    """With small searches in place of its times, and stand-ins for the data."""
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    machines.to_csv("machines.csv", index=False)
    names = {"x": points[0], "y": points[1], "x_new": points[0], "y_new": points[1], "SMALL": SMALL}
    code = re.sub(r'time="\w+", settings=\{', "settings={**SMALL, ", code)
    exec(re.sub(r'time="\w+"', "settings=SMALL", code), names)
    assert Path("firmware/model.c").exists()
