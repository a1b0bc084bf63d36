"""What `auto` makes of stand-in GPUs, and how a run tells of their slow paths."""

import json

import pytest
from harness import ROOT, SMALL_PAPER, events, nas, read_json, sets

ONE_GPU = {"STANDIN_GPUS": "1"}
SMALL_NETWORK = {"input": [16, 16, 1], "classes": 3, "layers": [{"type": "conv", "filters": 4, "kernel": 3}]}
ONLY_CONVOLUTIONS = [{"type": "conv", "filters": [2, 3, 4], "kernel": 3, "stride": 2, "padding": "same"}]


@pytest.fixture
def small_network(tmp_path):
    (tmp_path / "small.json").write_text(json.dumps(SMALL_NETWORK))
    return tmp_path / "small.json"


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_table_is_searched_on_the_cores(standin, out, tmp_path, ranks):
    table = tmp_path / "table.csv"
    table.write_text("x,y,label\n" + "".join(f"{i % 17},{i % 5},{'ab'[i % 17 > 8]}\n" for i in range(1200)))
    arguments = ["--data", table, "--out", out, "--trials", 2, *sets(training__epochs=1, final__epochs=1)]
    done = nas("run", *arguments, *sets(limits__parameters=2000), folder=standin, ranks=ranks)
    assert "training on the CPU: for networks of about" in done.stderr
    assert read_json(out, "config.json")["oracle"]["backend"] == "cpu"
    assert not any("uuid" in device for rank in events(out, "start")[0]["ranks"] for device in rank["devices"])


@pytest.mark.slow
def test_one_network_goes_where_it_is_faster(standin, small_network):
    for network, backend, place in ((small_network, "cpu", "CPU"), (ROOT / "networks/resnet8.json", "cudnn", "GPU")):
        done = nas("train", network, "--bench", *sets(training__batch=2), folder=standin)
        assert json.loads(done.stdout)["backend"] == backend
        assert f"training on the {place}: for a network of" in done.stderr


def dry_run(standin, bars, *options, **environment):
    """The messages and the settings, on a GPU that is assumed to outdo any host. The stand-in is far slower."""
    space = sets(space__types=ONLY_CONVOLUTIONS, space__layers=1, space__seeds=[])
    lengthy = sets(training__epochs=10**6, final__epochs=10**6, training__batch=65536)
    environment |= {**ONE_GPU, "STANDIN_MULTIPROCESSORS": "100000"}
    arguments = ["--data", bars, "--dry-run", *space, *lengthy, *options]
    done = nas("run", *arguments, folder=standin, env=environment)
    return done.stderr, json.JSONDecoder().raw_decode(done.stdout)[0]


def test_a_timing_overrules_the_estimate(standin, bars):
    messages, settings = dry_run(standin, bars, "--time", "1h")
    assert "a step of a typical network takes the GPU" in messages
    assert settings["oracle"]["backend"] == "cpu"


@pytest.mark.parametrize(
    "repeatable", [{}, {"search__time": "1h", "search__window": 2}, {"search__time": "1h", "search__optimizer": "tlbo"}]
)
def test_a_search_that_has_to_repeat_reads_no_clock(standin, bars, repeatable):
    messages, settings = dry_run(standin, bars, "--trials", 3, *sets(**repeatable))
    assert "takes the GPU" not in messages
    assert settings["oracle"]["backend"] == "cudnn"


def test_a_failed_timing_leaves_the_estimate(standin, bars):
    messages, _ = dry_run(standin, bars, "--time", "1h", *sets(training__batch=16), STANDIN_MEMORY="1000000")
    assert "speed is assumed, since it could not be timed: the training needs" in messages


def test_a_network_is_held_to_the_gpus_memory_and_not_the_hosts(standin, small_network):
    arguments = [small_network, "--bench", "--backend", "cudnn", *sets(training__batch=8192)]
    done = nas("train", *arguments, folder=standin, env={"STANDIN_GPU_BYTES": str(40 << 20)}, status=1)
    assert "allows 40 MiB" in done.stderr


@pytest.mark.parametrize(
    ("environment", "field", "warning"),
    [
        ({"STANDIN_REFUSED_WIDTH": "3"}, "fallbacks", "cuDNN refused 1 convolution, so"),
        ({"STANDIN_NO_CAPTURE": "1"}, "capture_failure", "could not be captured as a CUDA graph"),
    ],
)
def test_a_run_tells_of_slow_paths_once(standin, bars, out, environment, field, warning):
    space = sets(space__types=ONLY_CONVOLUTIONS, space__layers=1, space__seeds=[], training__epochs=1)
    arguments = [*SMALL_PAPER, *space, "--data", bars, "--out", out, "--trials", 2]
    done = nas("run", *arguments, "--backend", "cudnn", folder=standin, env={**ONE_GPU, **environment})
    assert done.stderr.count(warning) == 1
    assert "warning: of 3 trainings" in done.stderr
    assert all(event[field] for event in events(out, "trial") + events(out, "final"))
