"""The GPU back end's real kernels and host code, on the stand-in, against the reference."""

import json
import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, SANITIZED, nas, read_json, read_lines, sets, standin_tree
from scenes import train_on_scenes


def op_tests(folder, cases, pattern="*", **environment):
    return subprocess.run(
        [folder / "test_ops", "cudnn", str(cases), pattern],
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, **environment},
    )


@pytest.mark.parametrize(
    ("cases", "environment"),
    [
        (4 if SANITIZED else 12, {"STANDIN_REFUSED_WIDTH": "5"}),
        (2, {"STANDIN_NO_CAPTURE": "1", "NAS_GPU_SEPARATE_BUFFERS": "1"}),
    ],
)
def test_every_op_matches_the_reference(standin, cases, environment):
    done = op_tests(standin, cases, **environment)
    assert done.returncode == 0, done.stderr
    assert "[  PASSED  ] 22 test(s)" in done.stderr


def bench(standin, tmp_path, layers, *options, status=0, **environment):
    """Times a small network. Returns how that ended, and the stand-in's log of the process."""
    network, log = tmp_path / "network.json", tmp_path / "log"
    network.write_text(json.dumps({"input": [2, 2, 2], "classes": 2, "layers": layers}))
    environment["STANDIN_LOG"] = str(log)
    arguments = [network, "--bench", "--config", "modern", "--backend", "cudnn", *options]
    done = nas("train", *arguments, folder=standin, env=environment, status=status)
    return done, read_lines(log)[-1]


def test_a_step_launches_what_the_estimate_counts(standin, tmp_path):
    layers = [
        {"type": "conv", "filters": 2, "kernel": 2, "padding": "same", "batch_norm": True},
        {"type": "inverted", "filters": 2, "kernel": 3, "activation": "hard_swish"},
        {"type": "separable", "filters": 2, "kernel": 2},
        {"type": "max_pool", "kernel": 2},
    ]
    done, _ = bench(standin, tmp_path, layers, *sets(training__optimizer="muon", training__batch=2))
    timing = json.loads(done.stdout)
    assert timing["launches"] == timing["counted_launches"] > 2 * len(layers)


def test_each_buffer_can_have_its_own_allocation(standin, tmp_path):
    layers = [{"type": "batch_norm"}]
    assert bench(standin, tmp_path, layers, NAS_GPU_SEPARATE_BUFFERS="1")[1]["allocations"] > 20


def test_a_network_is_checked_against_the_memory_that_is_free(standin, tmp_path):
    layers = [{"type": "conv", "filters": 100000}]
    small = {"STANDIN_GPU_BYTES": str(64 << 20)}
    assert "allows 64 MiB" in bench(standin, tmp_path, layers, status=1, **small)[0].stderr
    done, _ = bench(standin, tmp_path, layers, "--set", "oracle.memory_bytes=1GiB", status=1, **small)
    assert re.search(r"the training needs .* on the GPU: it has .* free of 64 MiB", done.stderr)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return standin_tree(tmp_path_factory.mktemp("planted"), "planted")


def probe(folder, **environment):
    words = [folder.parent / "libexec/nas-worker", "cudnn", "devices", "0", "tf32"]
    return subprocess.run(words, capture_output=True, text=True, check=False, env={**os.environ, **environment})


FAULTS = set(re.findall(r'(?:^plant\(|PLANTED\(\\")(\w+)', (ROOT / "tests/gpu/faults.cmake").read_text(), re.MULTILINE))
# These need larger or other networks than the probe has time for, so it falls to the op tests of gpu-check.
BEYOND_THE_PROBE = {"frozen": "training_repeats*", "groups": "fused*", "depthwise_stride": "fused*"}


def test_the_planted_plugin_is_right_without_a_fault(planted):
    assert probe(planted).returncode == op_tests(planted, 2, "fused*").returncode == 0


@pytest.mark.parametrize("fault", sorted(FAULTS - set(BEYOND_THE_PROBE)))
def test_the_probe_catches_a_planted_fault(planted, fault):
    done = probe(planted, STANDIN_FAULT=fault)
    crashed = fault == "unwaited" and done.returncode != 0  # its download lands in memory that was freed
    assert crashed or (done.returncode == 1 and "GPU 0 disagrees with the CPU" in done.stderr), done.stderr


@pytest.mark.parametrize(("fault", "pattern"), BEYOND_THE_PROBE.items())
def test_the_op_tests_catch_a_planted_fault(planted, fault, pattern):
    assert "1 FAILED TEST" in op_tests(planted, 2, pattern, STANDIN_FAULT=fault).stderr


def test_the_frozen_value_is_wrong_only_in_a_graph(planted):
    done = op_tests(planted, 2, BEYOND_THE_PROBE["frozen"], STANDIN_FAULT="frozen", STANDIN_NO_CAPTURE="1")
    assert "[  PASSED  ] 1 test(s)" in done.stderr


def test_the_real_plugin_loads_with_every_symbol_resolved():
    done = subprocess.run(
        [BUILD / "libexec/nas-worker", "cudnn", "devices", "-1"], capture_output=True, text=True, check=False
    )
    assert '"uuid"' in done.stdout or done.stderr.startswith(("no driver", "driver too old", "no device")), done.stderr


def test_objects_train_as_on_the_cpu(standin, tmp_path):
    """With all augmentation, so the targets have to move alike."""
    words = sets(training__turn=90, final__flip=True, final__shift=3, training__keep="best", training__precision="fp32")
    train_on_scenes(tmp_path / "cpu", "--backend", "cpu", *words, epochs=2)
    train_on_scenes(tmp_path / "gpu", "--backend", "cudnn", *words, epochs=2, folder=standin)
    on_cpu, on_gpu = (read_json(tmp_path / name, "result.json")["curve"] for name in ("cpu", "gpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.03) and on_gpu[-1] < 0.95
