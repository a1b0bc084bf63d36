"""A model that is only a graph. tests/peers runs its ONNX and TFLite files."""

import pytest
from firmware import answers
from graphs import BRANCHES, write_graph_model, write_inputs
from harness import nas
from models import predictions


def test_its_c_model_answers_as_it_predicts(tmp_path):
    model, inputs = write_graph_model(tmp_path / "m.safetensors"), write_inputs(tmp_path / "x.npy")
    fp32 = [line["probabilities"] for line in predictions(model, tmp_path / "x.npy")]
    nas("export", model, "--c", tmp_path)
    int8 = [scores for _, scores in answers(tmp_path, inputs, "B")]
    assert max(scores[0] for scores in fp32) - min(scores[0] for scores in fp32) > 0.5
    for ours, expected in zip(int8, fp32, strict=True):
        assert ours == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("index", "change", "words"),
    [
        (0, {"type": "cnov"}, 'ops[0]: unknown op type "cnov"; did you mean "conv"?'),
        (0, {"filter": 4}, 'ops[0]: conv has no field "filter"; did you mean "filters"?'),
        (0, {"stride": 0}, "ops[0]: stride: expected a whole number"),
        (0, {"layer": -1}, "ops[0]: layer: expected 0 to 64"),
        (0, {"kernel": 2}, "ops.0.weight: expected an F32 tensor of shape [4, 2, 2, 2]"),
        (0, {"kernel": 2**31 - 1}, "fewer values than its graph needs"),
        (2, {"inputs": [3]}, "ops[2]: inputs: expected a list of 1 of the tensors 0 to 2, got [3]"),
        (2, {"activation": "linear"}, "ops[2]: activation changes nothing"),
        (3, {"frozen": ["bias"]}, "ops[3]: frozen: expected"),
        (4, {"inputs": [3]}, "ops[4]: inputs: expected a list of 2"),
        (4, {"inputs": [3, 0]}, "ops[4]: add needs inputs of one shape, but has 6x7x4 and 6x7x2"),
        (4, {"inputs": [3, 3]}, "ops[3]: no op reads its output"),
        (8, {"kernel": 7}, "ops[8]: max_pool has an empty output"),
        (14, {"units": 2}, "the task has 3 outputs, but the graph gives 2"),
        (15, {"type": "max_pool", "inputs": [15]}, "ops[15]: max_pool needs an image"),
        (15, {"type": "add", "inputs": [15, 15]}, "ops[15]: the last op gives the outputs, and must be dense"),
    ],
)
def test_a_faulty_graph_is_refused_with_its_place_and_cause(tmp_path, index, change, words):
    op, *shapes = [*BRANCHES, ({},)][index]
    ops = [*BRANCHES[:index], ({**op, **change}, *shapes), *BRANCHES[index + 1 :]]
    said = nas("export", write_graph_model(tmp_path / "m.safetensors", ops), "--c", tmp_path, status=2).stderr
    assert "m.safetensors: " in said
    assert words in said
