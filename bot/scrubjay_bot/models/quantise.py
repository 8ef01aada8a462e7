"""Rewrites an ONNX graph to use eight-bit weights."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.helper import make_node, make_opsetid

_RUNTIME = "com.microsoft"
_PRODUCT = "DynamicQuantizeMatMul"
# Seven bits: with eight, products overflow on processors without VNNI, and silently.
_PRODUCT_RANGE = 63
_TABLE_RANGE = 127
_SMALLEST_TABLE = 5000
_WIDE = 2048

_Part = onnx.NodeProto | onnx.TensorProto


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    parts: list[_Part] = []
    for node in graph.node:
        shapes = [list(weights[name].dims) if name in weights else [] for name in node.input]
        if node.op_type == "MatMul" and len(shapes[1]) == 2:
            parts += _product(node, numpy_helper.to_array(weights[node.input[1]]))
        elif node.op_type == "Gather" and len(shapes[0]) == 2 and shapes[0][0] > _SMALLEST_TABLE:
            parts += _lookup(node, numpy_helper.to_array(weights[node.input[0]]))
        else:
            parts.append(node)
    nodes = [part for part in parts if isinstance(part, onnx.NodeProto)]
    nodes = _with_biases(nodes, {name for name, t in weights.items() if len(t.dims) == 1})
    used = {name for node in nodes for name in node.input}
    tensors = [part for part in parts if isinstance(part, onnx.TensorProto)]
    tensors += [tensor for name, tensor in weights.items() if name in used]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors),
        opset_imports=[*model.opset_import, make_opsetid(_RUNTIME, 1)],
        ir_version=model.ir_version,
    )


def _with_biases(nodes: list[onnx.NodeProto], biases: set[str]) -> list[onnx.NodeProto]:
    """A product can add its bias as it writes, which saves a pass over the result."""
    uses = Counter(name for node in nodes for name in node.input)
    products = {node.output[0]: node for node in nodes if node.op_type == _PRODUCT}
    kept = []
    for node in nodes:
        bias, out = node.input if node.op_type == "Add" else ("", "")
        if bias in biases and out in products and uses[out] == 1:
            products[out].input.extend(["", bias])
            products[out].output[0] = node.output[0]
        else:
            kept.append(node)
    return kept


def _rounded(
    name: str, weights: NDArray[np.float32], axis: int, limit: int
) -> Iterator[onnx.TensorProto]:
    scales = np.maximum(np.maximum(weights.max(axis), -weights.min(axis)), 1e-12) / limit
    steps = weights / np.expand_dims(scales, axis)
    yield numpy_helper.from_array(steps.round(out=steps).astype(np.int8), f"{name}.steps")
    yield numpy_helper.from_array(scales[:, None] if axis else scales, f"{name}.scales")


def _product(node: onnx.NodeProto, weights: NDArray[np.float32]) -> Iterator[_Part]:
    given, out = node.input[0], node.output[0]
    yield from _rounded(out, weights, 0, _PRODUCT_RANGE)
    rounded = [f"{out}.steps", f"{out}.scales"]
    if len(weights) < _WIDE:
        yield make_node(_PRODUCT, [given, *rounded], [out], domain=_RUNTIME)
        return
    # In the wide layers of larger models a few tokens are fifty times louder than the rest. One
    # scale for all would round the others to nothing, so each token is levelled first.
    yield numpy_helper.from_array(np.array(0.25, np.float32), f"{out}.floor")
    yield make_node("Abs", [given], [f"{out}.size"])
    yield make_node("ReduceMax", [f"{out}.size"], [f"{out}.peak"], axes=[-1])
    yield make_node("Max", [f"{out}.peak", f"{out}.floor"], [f"{out}.level"])
    yield make_node("Div", [given, f"{out}.level"], [f"{out}.in"])
    yield make_node(_PRODUCT, [f"{out}.in", *rounded], [f"{out}.0"], domain=_RUNTIME)
    yield make_node("Mul", [f"{out}.0", f"{out}.level"], [out])


def _lookup(node: onnx.NodeProto, table: NDArray[np.float32]) -> Iterator[_Part]:
    rows, out = node.input[1], node.output[0]
    yield from _rounded(out, table, 1, _TABLE_RANGE)
    yield make_node("Gather", [f"{out}.steps", rows], [f"{out}.rows"])
    yield make_node("Gather", [f"{out}.scales", rows], [f"{out}.scale"])
    yield make_node("Cast", [f"{out}.rows"], [f"{out}.floats"], to=onnx.TensorProto.FLOAT)
    yield make_node("Mul", [f"{out}.floats", f"{out}.scale"], [out])
