"""Runs TFLite files in TensorFlow's interpreter, which lives in a Python of its own and is slow to start.

Each line of input has the paths of a model and of its int8 inputs. Each line of output describes the model, and has its
real outputs from the reference kernels, which TFLite Micro shares, and from the default ones."""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema


def outputs_of(interpreter, inputs):
    interpreter.allocate_tensors()
    (first,) = interpreter.get_input_details()
    for one in inputs.reshape(-1, *first["shape"]):
        interpreter.set_tensor(first["index"], one)
        interpreter.invoke()
        outputs = []
        for last in interpreter.get_output_details():
            scale, zero = last["quantization"]
            outputs.append(((interpreter.get_tensor(last["index"])[0].astype(float) - zero) * (scale or 1)).tolist())
        yield outputs if len(outputs) > 1 else outputs[0]


for line in sys.stdin:
    path, inputs_path = json.loads(line)
    inputs = np.fromfile(inputs_path, np.int8)
    model = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes())
    kinds = tf.lite.experimental.OpResolverType
    reference = tf.lite.Interpreter(path, experimental_op_resolver_type=kinds.BUILTIN_REF)
    answer = {
        "reference": list(outputs_of(reference, inputs)),
        "default": list(outputs_of(tf.lite.Interpreter(path), inputs)),
        "input": [
            reference.get_input_details()[0]["shape"].tolist(),
            *reference.get_input_details()[0]["quantization"],
        ],
        "types": sorted({np.dtype(tensor["dtype"]).name for tensor in reference.get_tensor_details()}),
        "ops": sorted({op["op_name"] for op in reference._get_ops_details()}),
        "metadata": {one.name.decode(): json.loads(bytes(model.buffers[one.buffer].data)) for one in model.metadata},
    }
    print(json.dumps(answer), flush=True)
