"""One keras-hub transformer block as an ONNX Runtime graph, in float32 or int8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from gaitkeras._support.onnx_graph import Graph
from gaitkeras.vit.int8.quantise import Dense, Int8Dense, quantise

DENSE_INPUTS = ("qkv_input", "output_input", "expand_input", "reduce_input")
RUNTIME_DOMAIN = "com.microsoft"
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


class _BlockGraph(Graph):
    def dense(self, values: str, layer: Dense | Int8Dense, name: str, zero: int, epsilon: float | None = None) -> str:
        """Append a dense layer, after a layer norm if `epsilon` is given."""
        if isinstance(layer, Dense):
            if epsilon is not None:
                values = self.LayerNormalization(values, np.ones_like(layer.kernel[:, 0]), epsilon=epsilon)
            values = self.Identity(values, outputs=[name])
            return self.Add(self.MatMul(values, layer.kernel), layer.bias)
        if epsilon is not None:
            values = self.LayerNormalization(values, layer.gain, layer.shift, epsilon=epsilon)
        else:
            values = self.Mul(values, layer.gain)
            values = self.Add(values, layer.shift) if layer.shift.any() else values
        return self.Add(self._int8_product(values, layer, zero), layer.bias)

    def _int8_product(self, values: str, layer: Int8Dense, zero: int) -> str:
        # A few tokens are far larger than the rest, so each gets its own step.
        last = np.array([-1])
        above = self.Mul(self.ReduceMax(values, last), np.float32(1 / (255 - zero)))
        below = self.Mul(self.ReduceMin(values, last), np.float32(-1 / zero))
        step = self.Max(above, below, np.float32(1e-20))
        steps = self.Reshape(step, last)
        zeros = self.Expand(np.uint8(zero), self.Shape(steps))
        levels = self.QuantizeLinear(values, steps, zeros, axis=1)
        product = self.MatMulIntegerToFloat(
            levels, layer.kernel, np.float32(1), layer.scale, np.uint8(zero), domain=RUNTIME_DOMAIN
        )
        return self.Mul(product, step)


def _block_graph(block: Any, layers: Sequence[Dense | Int8Dense], exposed: Sequence[str] = ()) -> bytes:
    graph, epsilon = _BlockGraph(), block.layer_norm_epsilon
    qkv, output, expand, reduce = zip(layers, DENSE_INPUTS, strict=True)
    parts = ["query", "key", "value"]
    graph.Split(graph.dense("tokens", *qkv, CENTRED_ZERO, epsilon), outputs=parts, axis=-1, num_outputs=3)
    attended = graph.MultiHeadAttention(*parts, num_heads=block.num_heads, domain=RUNTIME_DOMAIN)
    middle = graph.Add("tokens", graph.dense(attended, *output, CENTRED_ZERO))
    hidden = graph.Gelu(graph.dense(middle, *expand, CENTRED_ZERO, epsilon))
    graph.Add(middle, graph.dense(hidden, *reduce, GELU_ZERO), outputs=["after"])
    inputs = [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "tokens", block.hidden_dim])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("after", *exposed)]
    return bytes(graph.model("block", inputs, outputs, {"": 20, RUNTIME_DOMAIN: 1}).SerializeToString())
