"""One keras-hub transformer block as an ONNX Runtime graph, in float32 or int8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from gaitkeras.kernels.quantise import Dense, Int8Dense, quantise

DENSE_INPUTS = ("qkv_input", "output_input", "expand_input", "reduce_input")
RUNTIME_OPS = ("MultiHeadAttention", "MatMulIntegerToFloat", "DynamicQuantizeMatMul")
# The uint8 level that stands for zero. GELU's outputs are nearly all above it.
CENTRED_ZERO, GELU_ZERO = 128, 32


def float_block(block: Any, expose_inputs: bool = False) -> bytes:
    """Return the block's graph; with `expose_inputs` it also gives each dense layer's input."""
    return _block_graph(block, _dense_layers(block), DENSE_INPUTS if expose_inputs else ())


def int8_block(block: Any, sample_tokens: np.ndarray) -> tuple[bytes, np.ndarray]:
    """Return the block's graph in int8, and the float block's output for the sample that tuned it."""
    session = open_graph(float_block(block, expose_inputs=True), threads=0)
    outputs = [session.run(None, {"tokens": tokens[None]}) for tokens in sample_tokens]
    after, *inputs = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    layers = [
        quantise(dense, rows.reshape(-1, rows.shape[-1]), centre=name != "reduce_input")
        for dense, rows, name in zip(_dense_layers(block), inputs, DENSE_INPUTS, strict=True)
    ]
    return _block_graph(block, layers), after


def open_graph(graph: bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _dense_layers(block: Any) -> list[Dense]:
    """Read the block as four matrices, each norm's scale and offset folded into the one after it."""

    def read(layers: list[Any], norm: Any = None) -> Dense:
        rows = block.mlp_dim if layers[0] is block.mlp.dense_2 else block.hidden_dim
        kernels = [layer.kernel.numpy().reshape(rows, -1) for layer in layers]
        kernel = np.hstack(kernels)
        if layers[0].bias is None:
            bias = np.zeros(kernel.shape[1], np.float32)
        else:
            bias = np.concatenate([layer.bias.numpy().ravel() for layer in layers])
        if norm is None:
            return Dense(kernel, bias)
        return Dense(norm.gamma.numpy()[:, None] * kernel, bias + norm.beta.numpy() @ kernel)

    mha, mlp = block.mha, block.mlp
    return [
        read([mha.query_dense, mha.key_dense, mha.value_dense], block.layer_norm_1),
        read([mha.output_dense]),
        read([mlp.dense_1], block.layer_norm_2),
        read([mlp.dense_2]),
    ]


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *inputs: Any, outputs: Sequence[str] = (), **attributes: Any) -> str:
        """Append a node whose inputs are earlier outputs' names or arrays; return its first output's name."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = outputs or [f"value_{len(self.nodes)}"]
        domain = "com.microsoft" if op in RUNTIME_OPS else ""
        self.nodes.append(helper.make_node(op, names, outputs, domain=domain, **attributes))
        return outputs[0]

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def dense(self, values: str, layer: Dense | Int8Dense, name: str, zero: int, epsilon: float | None = None) -> str:
        """Append a dense layer, after a layer norm if `epsilon` is given."""
        if isinstance(layer, Dense):
            if epsilon is not None:
                values = self.add("LayerNormalization", values, np.ones_like(layer.kernel[:, 0]), epsilon=epsilon)
            values = self.add("Identity", values, outputs=[name])
            return self.add("Add", self.add("MatMul", values, layer.kernel), layer.bias)
        if epsilon is not None:
            values = self.add("LayerNormalization", values, layer.gain, layer.shift, epsilon=epsilon)
        else:
            values = self.add("Mul", values, layer.gain)
            values = self.add("Add", values, layer.shift) if layer.shift.any() else values
        return self.add("Add", self._int8_product(values, layer, zero), layer.bias)

    def _int8_product(self, values: str, layer: Int8Dense, zero: int) -> str:
        # A few tokens are far larger than the rest, so each gets its own step.
        last = np.array([-1])
        above = self.add("Mul", self.add("ReduceMax", values, last), np.float32(1 / (255 - zero)))
        below = self.add("Mul", self.add("ReduceMin", values, last), np.float32(-1 / zero))
        step = self.add("Max", above, below, np.float32(1e-20))
        steps = self.add("Reshape", step, last)
        zeros = self.add("Expand", np.uint8(zero), self.add("Shape", steps))
        levels = self.add("QuantizeLinear", values, steps, zeros, axis=1)
        product = self.add("MatMulIntegerToFloat", levels, layer.kernel, np.float32(1), layer.scale, np.uint8(zero))
        return self.add("Mul", product, step)


def _block_graph(block: Any, layers: Sequence[Dense | Int8Dense], exposed: Sequence[str] = ()) -> bytes:
    graph, epsilon = _Graph(), block.layer_norm_epsilon
    qkv, output, expand, reduce = zip(layers, DENSE_INPUTS, strict=True)
    parts = ["query", "key", "value"]
    graph.add("Split", graph.dense("tokens", *qkv, CENTRED_ZERO, epsilon), outputs=parts, axis=-1, num_outputs=3)
    attended = graph.add("MultiHeadAttention", *parts, num_heads=block.num_heads)
    middle = graph.add("Add", "tokens", graph.dense(attended, *output, CENTRED_ZERO))
    hidden = graph.add("Gelu", graph.dense(middle, *expand, CENTRED_ZERO, epsilon))
    graph.add("Add", middle, graph.dense(hidden, *reduce, GELU_ZERO), outputs=["after"])
    body = helper.make_graph(
        graph.nodes,
        "block",
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "tokens", block.hidden_dim])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("after", *exposed)],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(body, opset_imports=opsets, ir_version=10).SerializeToString())
