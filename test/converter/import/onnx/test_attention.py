"""ONNX's attention operators, against its reference evaluator."""

import numpy as np
import pytest
from forms import by_onnx, check_forms, single_node

import linnet
from harness import calls, noise, run

Q, K, V = noise(2, 4, 3, 8), noise(2, 2, 5, 8), noise(2, 2, 5, 6)
PAST = [noise(2, 2, 4, 8), noise(2, 2, 4, 6)]


@pytest.mark.parametrize(
    ("more", "attributes"),
    [
        ([], {}),
        ([], {"is_causal": 1, "scale": 0.2}),
        ([noise(3, 5)], {"softcap": 1.5}),
        ([noise(2, 1, 3, 5) > -0.8], {}),
        ([noise(3, 4)], {}),
        ([noise(3, 9), *PAST], {"is_causal": 1}),
        ([noise(2, 1, 3, 5), None, None, np.array([2, 5])], {}),
    ],
)
def test_attention(more, attributes):
    check_forms("Attention", [Q, K, V, *more], opset=24, judge=by_onnx, **attributes)


@pytest.mark.parametrize("mode", range(4))
def test_attention_returns_its_cache_and_its_scores(mode):
    operands = [Q, K, V, noise(3, 9), *PAST]
    check_forms("Attention", operands, "y k v scores", opset=23, qk_matmul_output_mode=mode, judge=by_onnx)


def test_heads_may_be_packed_into_the_last_axis():
    operands = [noise(2, 3, 32), noise(2, 3, 16), noise(2, 3, 12)]
    check_forms("Attention", operands, opset=23, q_num_heads=4, kv_num_heads=2, is_causal=1, judge=by_onnx)


def test_attention_is_one_primitive():
    ops = [call.op for call in calls(*single_node("Attention", [Q, K, V], opset=23))]
    assert ops.count("ScaledAttention") == 1
    assert "Softmax" not in ops


def test_heads_that_do_not_form_groups_are_refused():
    with pytest.raises(linnet.Error, match="do not fit"):
        run(*single_node("Attention", [noise(2, 3, 3, 8), K, V], opset=23))


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("width", [0, 4])
def test_rotary_embedding(interleaved, width):
    pairs = (width or 8) // 2
    options = {"interleaved": interleaved, "rotary_embedding_dim": width, "opset": 23, "judge": by_onnx}
    tables = [noise(10, pairs), noise(10, pairs, seed=1), np.array([[0, 1, 2], [9, 4, 4]])]
    check_forms("RotaryEmbedding", [Q, *tables], **options)
    angles = [noise(2, 3, pairs), noise(2, 3, pairs, seed=1)]
    check_forms("RotaryEmbedding", [noise(2, 3, 32), *angles], num_heads=4, **options)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
def test_linear_attention(rule):
    decay = -np.abs(noise(2, 5, 8)) if "gated" in rule else None
    rate = np.abs(noise(2, 5, 2)) / 4 if "delta" in rule else None
    operands = [noise(2, 5, 16), noise(2, 5, 8) / 2, noise(2, 5, 6), noise(2, 2, 4, 3), decay, rate]
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    check_forms("LinearAttention", operands, "y state", update_rule=rule, opset=27, judge=by_onnx, **heads)
