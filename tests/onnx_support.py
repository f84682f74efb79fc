"""Compares grilly_nn.onnx with onnxruntime, so that a new case takes one line.

check("Pad", sample((2, 3)), stored([0, 1, 0, 2]), mode="edge")
"""

import io
import warnings
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import grilly_nn as nn


class stored(NamedTuple):
    """An input that is an initializer."""

    data: object


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def parsed(text, opset=18, **weights):
    """A model from ONNX's textual syntax for its graph and functions."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "local": 1]>'
    model = onnx.parser.parse_model(header + text)
    for name, data in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(data), name))
    return model


def single(name, *operands, opset=18, outputs=1, **attributes):
    """A model of one node, and its inputs by name. `outputs` is a count, or which of them exist."""
    model = parsed("graph () => () {}", opset)
    graph, feed = model.graph, {}
    names = ["" if x is None else f"x{at}" for at, x in enumerate(operands)]
    for key, x in zip(names, operands, strict=True):
        if isinstance(x, stored):
            graph.initializer.append(numpy_helper.from_array(np.asarray(x.data), key))
        elif x is not None:
            feed[key] = x = np.asarray(x)
            kind = helper.np_dtype_to_tensor_dtype(x.dtype)
            graph.input.append(helper.make_tensor_value_info(key, kind, x.shape))
    wanted = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{at}" if exists else "" for at, exists in enumerate(wanted)]
    graph.output.extend(onnx.ValueInfoProto(name=key) for key in results if key)
    domain, _, name = name.rpartition(".")
    graph.node.append(helper.make_node(name, names, results, domain=domain, **attributes))
    return model, feed


def exported(module, *inputs, opset=17, **options):
    import torch

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        arguments, file = tuple(map(torch.from_numpy, inputs)), io.BytesIO()
        torch.onnx.export(module, arguments, file, dynamo=False, opset_version=opset, **options)
    return onnx.load_model_from_string(file.getvalue())


def reference(model, feed):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_close(found, expected):
    """Relative to the largest expected magnitude, since sums cancel."""
    found = found if isinstance(found, tuple) else (found,)
    for ours, theirs in zip(found, expected, strict=True):
        ours = ours.numpy(force=True)
        if theirs.dtype.kind == "f":
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5 * scale, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


def check_model(model, feed):
    module = nn.onnx.load(model)
    assert_close(module(**feed), reference(model, feed))
    return module


def check(name, *operands, **options):
    return check_model(*single(name, *operands, **options))


def operators_of(module):
    return [step.operator.name for step in module._program.graph.walk()]
