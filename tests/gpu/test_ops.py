"""The GPU back end's real kernels and host code, on the stand-in, against the reference."""

import json
import os
import re
import subprocess

import pytest
from harness import BUILD, SANITIZED, nas, read_lines, standin_tree


def op_tests(folder, cases, **environment):
    return subprocess.run(
        [folder / "test_ops", "cudnn", str(cases)],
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
    assert "[  PASSED  ] 16 test(s)" in done.stderr


def bench(standin, tmp_path, layers, *options, status=0, **environment):
    """Times a small network. Returns the messages and the stand-in's log of the process."""
    network, log = tmp_path / "network.json", tmp_path / "log"
    network.write_text(json.dumps({"input": [2, 2, 2], "classes": 2, "layers": layers}))
    environment["STANDIN_LOG"] = str(log)
    arguments = [network, "--bench", "--config", "modern", "--backend", "cudnn", *options]
    done = nas("train", *arguments, folder=standin, env=environment, status=status)
    return done.stderr, read_lines(log)[-1]


def test_a_norm_takes_two_launches_each_way(standin, tmp_path):
    conv = {"type": "conv", "filters": 2, "activation": "relu", "batch_norm": True}
    one, two = (bench(standin, tmp_path, [conv] * count)[1]["launches"] for count in (1, 2))
    assert two - one == 3 + 4  # the convolution's three passes, and the norm


def test_each_buffer_can_have_its_own_allocation(standin, tmp_path):
    layers = [{"type": "batch_norm"}]
    assert bench(standin, tmp_path, layers, NAS_GPU_SEPARATE_BUFFERS="1")[1]["allocations"] > 20


def test_a_network_is_checked_against_the_memory_that_is_free(standin, tmp_path):
    layers = [{"type": "conv", "filters": 100000}]
    small = {"STANDIN_GPU_BYTES": str(64 << 20)}
    assert "allows 64 MiB" in bench(standin, tmp_path, layers, status=1, **small)[0]
    messages, _ = bench(standin, tmp_path, layers, "--set", "oracle.memory_bytes=1GiB", status=1, **small)
    assert re.search(r"the training needs .* on the GPU: it has .* free of 64 MiB", messages)


@pytest.mark.parametrize("mistake", ["swapped", "unwaited", "frozen"])
def test_a_planted_mistake_is_caught(tmp_path, mistake):
    done = op_tests(standin_tree(tmp_path, mistake), 2, CMOCKA_TEST_ABORT="1")
    assert "[ RUN      ]" in done.stdout
    assert done.returncode not in (0, 77)


def test_the_frozen_value_is_wrong_only_in_a_graph(tmp_path):
    done = op_tests(standin_tree(tmp_path, "frozen"), 2, STANDIN_NO_CAPTURE="1")
    assert done.returncode == 0, done.stderr


def test_the_real_plugin_loads_with_every_symbol_resolved():
    done = subprocess.run(
        [BUILD / "libexec/nas-worker", "cudnn", "devices", "-1"], capture_output=True, text=True, check=False
    )
    assert '"uuid"' in done.stdout or done.stderr.startswith(("no driver", "driver too old", "no device")), done.stderr
