"""A small BERT, written as PyTorch exports one, and then rewritten by ONNX Runtime's optimisers."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_by_fusion

from harness import check, make_model, node, noise, oracle

HEADS, WIDTH = 2, 16
FEED = {
    "input_ids": np.arange(14).reshape(2, 7),
    "attention_mask": (np.arange(7) < np.array([[7], [4]])).astype(np.int64),
    "token_type_ids": np.arange(14).reshape(2, 7) // 3 % 2,
}


class Bert:
    def __init__(self):
        self.nodes, self.constants = [], {}

    def op(self, op_type, *operands, **attributes):
        """An operand is a name, or the value of a constant."""
        name = f"t{len(self.nodes)}"
        names = [operand if isinstance(operand, str) else f"{name}_{i}" for i, operand in enumerate(operands)]
        self.constants |= {key: value for key, value in zip(names, operands, strict=True) if not isinstance(value, str)}
        self.nodes.append(node(op_type, names, name, name=name, **attributes))
        return name

    def weights(self, *shape):
        return noise(*shape, seed=len(self.nodes)) / 4

    def linear(self, x, inputs=WIDTH, outputs=WIDTH):
        return self.op("Add", self.weights(outputs), self.op("MatMul", x, self.weights(inputs, outputs)))

    def norm(self, x):
        return self.op("LayerNormalization", x, 1 + self.weights(WIDTH), self.weights(WIDTH), axis=-1, epsilon=1e-12)

    def heads(self, x, perm):
        return self.op("Transpose", self.op("Reshape", self.linear(x), [0, 0, HEADS, WIDTH // HEADS]), perm=perm)

    def layer(self, x, mask):
        op = self.op
        scores = op("MatMul", self.heads(x, [0, 2, 1, 3]), self.heads(x, [0, 2, 3, 1]))
        weights = op("Softmax", op("Add", op("Div", scores, np.float32((WIDTH / HEADS) ** 0.5)), mask), axis=3)
        mixed = op("Transpose", op("MatMul", weights, self.heads(x, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = self.norm(op("Add", self.linear(op("Reshape", mixed, [0, 0, WIDTH])), x))
        wide = self.linear(x, outputs=2 * WIDTH)
        gate = op("Add", op("Erf", op("Div", wide, np.float32(2**0.5))), np.float32(1))
        return self.norm(op("Add", self.linear(op("Mul", op("Mul", wide, gate), np.float32(0.5)), 2 * WIDTH), x))

    def model(self):
        op = self.op
        length = op("Unsqueeze", op("Gather", op("Shape", "input_ids"), np.array(1)), [0])
        positions = op("Slice", np.arange(12)[None], [0], length, [1], [1])
        x = op(
            "Add",
            op("Gather", self.weights(20, WIDTH), "input_ids"),
            op("Gather", self.weights(2, WIDTH), "token_type_ids"),
        )
        x = self.norm(op("Add", x, op("Gather", self.weights(12, WIDTH), positions)))
        kept = op("Cast", op("Unsqueeze", op("Unsqueeze", "attention_mask", [1]), [2]), to=onnx.TensorProto.FLOAT)
        mask = op("Mul", op("Sub", np.float32(1), kept), np.float32(-10000))
        y = self.layer(self.layer(x, mask), mask)
        output = onnx.helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, ["batch", "length", WIDTH])
        shapes = dict.fromkeys(FEED, ("batch", "length"))
        return make_model(self.nodes, FEED, [output], constants=self.constants, shapes=shapes, opset=17)


def assert_same_as_the_export(optimised, fused_ops):
    assert fused_ops <= {node.op_type for node in optimised.graph.node}
    theirs = oracle(Bert().model())
    for feed in (FEED, {name: value[1:, :5] for name, value in FEED.items()}):
        check(optimised, feed, theirs.run(None, feed))


@pytest.mark.parametrize("attention", ["Attention", "MultiHeadAttention"])
def test_the_transformer_optimisers_file_converts(attention):
    options = FusionOptions("bert")
    options.use_multi_head_attention = attention == "MultiHeadAttention"
    optimised = optimize_by_fusion(Bert().model(), "bert", HEADS, WIDTH, options).model
    assert_same_as_the_export(optimised, {attention, "BiasGelu", "EmbedLayerNormalization", "SkipLayerNormalization"})


def test_the_file_that_a_session_saves_converts(tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(Bert().model().SerializeToString(), options)
    assert_same_as_the_export(onnx.load(tmp_path / "optimised.onnx"), {"BiasGelu", "FusedMatMul"})
