"""Writes a model as another tool would, by docs/files.md: a graph that no list of layers gives."""

import json
import math
import random
import struct

MASK = 2**64 - 1
SHAPE = [6, 7, 2]
# Each op with the shapes of its tensors.
BRANCHES = [
    ({"type": "conv", "inputs": [0], "filters": 4, "kernel": 3, "padding": "same"}, [4, 3, 3, 2], [4]),
    # Tensor 1 is read again later, so neither this norm nor this ReLU may be folded into the convolution.
    ({"type": "norm", "inputs": [1], "frozen": ["weight", "statistics"]}, [4], [4], [4], [4]),
    ({"type": "activation", "inputs": [2], "activation": "relu"},),
    ({"type": "depthwise", "inputs": [1], "kernel": 3}, [4, 3, 3, 1]),
    ({"type": "add", "inputs": [3, 4]},),
    ({"type": "conv", "inputs": [0], "filters": 4, "bias": False}, [4, 1, 1, 2]),
    ({"type": "add", "inputs": [6, 5]},),
    ({"type": "add", "inputs": [7, 2]},),
    ({"type": "max_pool", "inputs": [8], "kernel": 2, "stride": 2},),
    ({"type": "avg_pool", "inputs": [1], "kernel": 2, "stride": 2},),
    ({"type": "add", "inputs": [9, 10]},),
    ({"type": "dense", "inputs": [11], "units": 5}, [5, 36], [5]),
    ({"type": "dense", "inputs": [0], "units": 5}, [5, 84], [5]),
    ({"type": "add", "inputs": [12, 13]},),
    ({"type": "dense", "inputs": [14], "units": 3}, [3, 5], [3]),
]


def mix(state, value):
    x = ((state ^ value) + 0x9E3779B97F4A7C15 + (state << 7)) & MASK
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def hash_bytes(state, content):
    whole = len(content) // 8 * 8
    for (word,) in struct.iter_unpack("<Q", content[:whole]):
        state = mix(state, word)
    return mix(state, (len(content) << 8 * (len(content) - whole) | int.from_bytes(content[whole:], "big")) & MASK)


def write_graph_model(path, ops=BRANCHES):
    generator, header, values = random.Random(1), {}, b""
    for index, (_, *shapes) in enumerate(ops):
        for name, shape in zip(("weight", "bias", "running_mean", "running_var"), shapes, strict=False):
            bound = 1.5 / math.sqrt(math.prod(shape[1:]))
            drawn = [
                generator.uniform(0.5 if name == "running_var" else -bound, bound) for _ in range(math.prod(shape))
            ]
            offsets = [len(values), len(values) + 4 * len(drawn)]
            header[f"ops.{index}.{name}"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
            values += struct.pack(f"<{len(drawn)}f", *drawn)
    texts = {
        "graph": {"input": SHAPE, "ops": [op for op, *_ in ops]},
        "preprocessing": {"values": "uint8", "mean": [128, 128], "scale": [1 / 74, 1 / 74], "layout": "nhwc"},
        "task": {"head": "classification", "names": ["0", "1", "2"]},
        "class_names": ["0", "1", "2"],
        "ranges": [-2, 2] + [-9, 9] * len(ops),
    }
    metadata = {"checksum": "?" * 16, "nas_format": "3", **{key: json.dumps(text) for key, text in texts.items()}}
    text = json.dumps({"__metadata__": metadata, **header}).encode()
    text += b" " * (-len(text) % 8)
    before, after = (struct.pack("<Q", len(text)) + text + values).split(b"?" * 16, 1)
    path.write_bytes(before + b"%016x" % hash_bytes(hash_bytes(0, before), after) + after)
    return path


def write_inputs(path, count=50):
    """An .npy file of bytes. Returns each example's."""
    generator = random.Random(2)
    inputs = [generator.randbytes(math.prod(SHAPE)) for _ in range(count)]
    header = repr({"descr": "|u1", "fortran_order": False, "shape": (count, *SHAPE)}).ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode() + b"".join(inputs))
    return inputs
