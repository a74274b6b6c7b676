"""The operators that ONNX Runtime's optimisers write, against ONNX Runtime."""

import numpy as np
import pytest
from forms import MICROSOFT, by_onnxruntime, check_forms, single_node

import linnet
from harness import convert, noise

X = noise(2, 5, 16)
SCALE, SHIFT, BIAS = (noise(16, seed=seed) for seed in range(3))
LENGTHS = np.array([5, 3], np.int32)
KEPT = (np.arange(5) < LENGTHS[:, None]).astype(np.int32)


def check_op(op, operands, outputs="y", **options):
    check_forms(op, operands, outputs, domain=MICROSOFT, **options)


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("Gelu", [X], {}),
        ("BiasGelu", [X, BIAS], {}),
        ("FastGelu", [X], {}),
        ("FastGelu", [X, BIAS], {}),
        ("QuickGelu", [X], {}),
        ("QuickGelu", [X], {"alpha": 1.0}),
        ("FusedMatMul", [X, noise(2, 7, 16)], {"transB": 1, "alpha": 0.25}),
        ("FusedMatMul", [noise(4, 2, 3), noise(4, 2, 5)], {"transA": 1, "transBatchA": 1, "transBatchB": 1}),
        ("TransposeMatMul", [X, noise(5, 3)], {"transA": 1}),
        ("FusedGemm", [X[0], noise(16, 3), noise(3)], {"activation": "LeakyRelu", "activation_alpha": 0.1}),
        ("SkipLayerNormalization", [X, noise(5, 16), SCALE], {"epsilon": 0.1}),
    ],
)
def test_fused_layers(op, operands, attributes):
    check_op(op, operands, **attributes)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("Sigmoid", []),
        ("LeakyRelu", [0.1]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.2, 0.4]),
    ],
)
@pytest.mark.parametrize("residual", [None, noise(1, 4, 3, 3)])
def test_fused_conv(activation, parameters, residual):
    operands = [noise(1, 3, 5, 5), noise(4, 3, 3, 3) / 4, noise(4), residual]
    check_op("FusedConv", operands, activation=activation, activation_params=parameters or None)


def test_gelu_variants_that_onnxruntime_has_only_for_gpus():
    weight = noise(16, 16) / 4
    want = by_onnxruntime(*single_node("FastGelu", [X @ weight, BIAS], domain=MICROSOFT))
    check_op("GemmFastGelu", [X, weight, BIAS], judge=lambda *_: want)
    (gate,) = by_onnxruntime(*single_node("BiasGelu", [X[..., 8:], BIAS[8:]], domain=MICROSOFT))
    check_op("BiasSplitGelu", [X, BIAS], judge=lambda *_: [(X + BIAS)[..., :8] * gate])


def test_skip_normalisations_also_give_their_sum():
    skip = noise(2, 5, 16, seed=1)
    check_op("SkipLayerNormalization", [X, skip, SCALE, SHIFT, BIAS], "y _ _ sum")
    check_op("SkipSimplifiedLayerNormalization", [X, skip, SCALE, BIAS], "y _ _ sum")


def test_simplified_layer_normalization():
    check_forms("SimplifiedLayerNormalization", [X, SCALE], epsilon=0.1, axis=-1)


@pytest.mark.parametrize("segments", [None, KEPT])
@pytest.mark.parametrize("positions", [None, np.array([[2, 3, 4, 5, 6]], np.int32)])
def test_embed_layer_normalization(segments, positions):
    ids = np.arange(10, dtype=np.int32).reshape(2, 5)[::-1]
    tables = [noise(11, 16), noise(8, 16), None if segments is None else noise(2, 16)]
    operands = [ids, segments, *tables, SCALE, SHIFT, KEPT, positions]
    check_op("EmbedLayerNormalization", operands, "y lengths sum", weights=range(2, 7))


@pytest.mark.parametrize("unidirectional", [0, 1])
@pytest.mark.parametrize(
    "mask", [None, LENGTHS, np.array([5, 4, 0, 0], np.int32), KEPT, np.tile(KEPT[:, None], (1, 5, 1))]
)
def test_attention_takes_each_kind_of_mask(mask, unidirectional):
    check_op("Attention", [X, noise(16, 48) / 4, noise(48), mask], num_heads=2, unidirectional=unidirectional)


def test_attention_with_padding_on_the_left_a_bias_and_wider_values():
    operands = [X, noise(16, 40) / 4, noise(40), np.array([5, 4, 2, 1], np.int32), None, noise(1, 2, 5, 5)]
    check_op("Attention", operands, num_heads=2, qkv_hidden_sizes=[8, 8, 24], scale=0.3)


def test_attention_extends_its_cache():
    operands = [X, noise(16, 48) / 4, noise(48), None, noise(2, 2, 2, 3, 8)]
    check_op("Attention", operands, "y present", num_heads=2, unidirectional=1)


@pytest.mark.parametrize(
    ("operands", "outputs", "attributes"),
    [
        ([noise(2, 3, 16), X, noise(2, 5, 24), noise(56), KEPT], "y", {}),
        ([noise(2, 3, 16), X, X * 2, None, LENGTHS, noise(2, 1, 3, 5)], "y", {"scale": 0.1}),
        ([X, noise(2, 2, 7, 8), noise(2, 2, 7, 8, seed=1)], "y", {}),
        ([X, -X, X * 2, noise(48), None, None, noise(2, 2, 3, 8), -noise(2, 2, 3, 8)], "y k v", {"unidirectional": 1}),
    ],
)
def test_multi_head_attention(operands, outputs, attributes):
    check_op("MultiHeadAttention", operands, outputs, num_heads=2, **attributes)


@pytest.mark.parametrize(
    "attributes",
    [{}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1}, {"local_window_size": 2}, {"softcap": 1.0}],
)
@pytest.mark.parametrize(("batch", "new", "past"), [(2, 4, 0), (2, 1, 5), (1, 3, 2)])
@pytest.mark.parametrize("packed", [False, True])
def test_group_query_attention(attributes, batch, new, past, packed):
    qkv = [noise(batch, new, 64), noise(batch, new, 32), noise(batch, new, 32, seed=1)]
    cache = [noise(batch, 2, past, 16), noise(batch, 2, past, 16, seed=1)]
    lengths = [np.full(batch, past + new - 1, np.int32), np.array(past + new, np.int32)]
    angles = [np.cos(noise(9, 8)), np.sin(noise(9, 8))] if "do_rotary" in attributes else []
    operands = [*([np.concatenate(qkv, 2), None, None] if packed else qkv), *cache, *lengths, *angles]
    check_op("GroupQueryAttention", operands, "y k v", num_heads=4, kv_num_heads=2, **attributes)


@pytest.mark.parametrize(
    ("more", "attributes"),
    [
        ([], {}),
        ([], {"smooth_softmax": 1}),
        ([None, None, None, noise(2, 4, 1, 6), noise(4)], {}),
        ([noise(9, 8), noise(9, 8, seed=1), np.array([[7], [1]])], {"do_rotary": 1}),
    ],
)
def test_group_query_attention_decodes_sequences_of_different_lengths(more, attributes):
    qkv = [noise(2, 1, 64), noise(2, 1, 32), noise(2, 1, 32, seed=1)]
    cache = [noise(2, 2, 5, 16), noise(2, 2, 5, 16, seed=1)]
    operands = [*qkv, *cache, np.array([5, 2], np.int32), np.array(6, np.int32), *more]
    # What the caches hold beyond the end of a sequence is not defined.
    options = {"num_heads": 4, "kv_num_heads": 2, **attributes}
    want = by_onnxruntime(*single_node("GroupQueryAttention", operands, "y k v", domain=MICROSOFT, **options))[:1]
    check_op("GroupQueryAttention", operands, judge=lambda *_: want, **options)


def test_multi_head_attention_unpacks_its_operands():
    qkv = noise(2, 5, 2, 3, 8)
    q, k, v = (qkv[:, :, :, i].reshape(2, 5, 16) for i in range(3))
    want = by_onnxruntime(*single_node("MultiHeadAttention", [q, k, v], domain=MICROSOFT, num_heads=2))
    for operands in ([qkv], [q, qkv[:, :, :, 1:]]):
        check_op("MultiHeadAttention", operands, num_heads=2, judge=lambda *_: want)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [np.array([3]), np.arange(10).reshape(2, 5)])
@pytest.mark.parametrize(
    ("x", "attributes"), [(X, {}), (noise(2, 3, 5, 4), {}), (X, {"num_heads": 2, "rotary_embedding_dim": 4})]
)
def test_rotary_embedding(x, attributes, positions, interleaved):
    operands = [x, positions, noise(12, 2), noise(12, 2, seed=1)]
    check_op("RotaryEmbedding", operands, interleaved=interleaved, **attributes)


def test_a_variant_that_is_not_supported_is_named():
    model, _ = single_node(
        "GroupQueryAttention", [X], domain=MICROSOFT, num_heads=2, kv_num_heads=1, sliding_window_cache=1
    )
    with pytest.raises(linnet.Error, match="sliding_window_cache is not supported"):
        convert(model)
