"""ONNX graphs, written as calls or given their weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, ValueInfoProto, helper, numpy_helper


class Graph:
    """`graph.Add(a, b)` appends a node and returns its first output's name. Other inputs than names are constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, outputs: Sequence[str] = (), **attributes: Any) -> str:
            names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
            outputs = outputs or [f"value_{len(self._nodes)}"]
            self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
            return outputs[0]

        return add

    def model(
        self, name: str, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto], opsets: Mapping[str, int]
    ) -> ModelProto:
        """`opsets` has each domain's version. The file's own version is the oldest that allows them."""
        imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
        body = helper.make_graph(self._nodes, name, inputs, outputs, self._constants)
        version = helper.find_min_ir_version_for(imports, ignore_unknown=True)
        return helper.make_model(body, opset_imports=imports, ir_version=version)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype("f4") if array.dtype.kind == "f" else array, name))
        return name


def with_weights(model: ModelProto, weights: Mapping[str, np.ndarray]) -> ModelProto:
    """Turn the inputs of these names into constants, in place."""
    for given in [given for given in model.graph.input if given.name in weights]:
        dtype = helper.tensor_dtype_to_np_dtype(given.type.tensor_type.elem_type)
        model.graph.initializer.append(numpy_helper.from_array(weights[given.name].astype(dtype), given.name))
        model.graph.input.remove(given)
    return model
