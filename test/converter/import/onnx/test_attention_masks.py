"""The masks and caches of ONNX's Attention, with its errata, against ONNX Runtime."""

import numpy as np
import pytest
from attention_draws import Draw, check_drawn, peer_results
from forms import check_forms, single_node

import linnet
from harness import calls, noise, run

LOWEST = np.finfo(np.float32).min


def drawn_mask(draw, batch, heads, queries, keys):
    shape = draw.pick((queries, keys), (batch, 1, queries, keys), (1, heads, queries, keys), (heads, queries, keys))
    visible = draw.floats(*shape) > -0.3
    return draw.pick(None, visible, draw.floats(*shape), np.where(visible, draw.floats(*shape), np.float32(-np.inf)))


@pytest.mark.parametrize("seed", range(80))
def test_any_combination_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    batch, groups, queries, new = draw.between(1, 2), draw.between(1, 2), draw.between(1, 4), draw.between(1, 6)
    heads, cache = groups * draw.between(1, 2), draw.pick("none", "growing", "static")
    past = draw.between(1, 4) if cache == "growing" else 0
    # After a past, ONNX Runtime lets a single query see all the new keys, which the specification does not.
    new = 1 if past and queries == 1 else new
    qkv = [
        draw.floats(batch, heads, queries, 8),
        draw.floats(batch, groups, new, 8),
        draw.floats(batch, groups, new, 6),
    ]
    options = {"is_causal": draw.between(0, 1), **draw.some(scale=0.2, softcap=1.5)}
    if draw.one_in(2):
        qkv = [x.swapaxes(1, 2).reshape(batch, x.shape[2], -1) for x in qkv]
        options |= {"q_num_heads": heads, "kv_num_heads": groups}
    operands = [*qkv, drawn_mask(draw, batch, heads, queries, past + new)]
    if cache == "growing":
        operands += [draw.floats(batch, groups, past, 8), draw.floats(batch, groups, past, 6)]
    if cache == "static":
        operands += [None, None, draw.between(0, new, batch).astype(np.int64)]
    options |= {"opset": 24 if cache == "static" else draw.pick(23, 24), "qk_matmul_output_mode": draw.between(0, 3)}
    outputs = "y k v scores" if cache == "growing" else "y _ _ scores"
    expected = peer_results("Attention", operands, outputs, **options)
    # The specification hides a score with -inf, and ONNX Runtime with the lowest finite number.
    expected[-1][expected[-1] == LOWEST] = -np.inf
    check_drawn(draw, "Attention", operands, outputs, expected, **options)


@pytest.mark.parametrize("softcap", [0.0, 2.0])
@pytest.mark.parametrize("queries", [1, 3])
@pytest.mark.parametrize("hider", ["lengths", "flags", "-inf", "short mask"])
def test_the_spare_rows_of_a_static_cache_have_no_effect(hider, queries, softcap):
    draw, lengths = Draw(0), np.array([170, 170] if hider == "short mask" else [170, 5])
    q, k, v = noise(2, 4, queries, 8), noise(2, 2, 400, 8), noise(2, 2, 400, 6)
    used = np.arange(400) < lengths[:, None, None, None]
    options = {"opset": 24, "softcap": softcap}
    expected = peer_results("Attention", [q, k, v, None, None, None, lengths], **options)
    more = {
        "lengths": [None, None, None, lengths],
        "flags": [used],
        "-inf": [np.where(used, 0, -np.inf).astype(np.float32)],
        "short mask": [np.ones((1, 170), bool)],
    }[hider]
    k, v = (draw.spoil(x, ~used.swapaxes(2, 3)) for x in (k, v))
    check_drawn(draw, "Attention", [q, k, v, *more], "y", expected, **options)


@pytest.mark.parametrize("operand", [1, 2], ids=["key", "value"])
@pytest.mark.parametrize("softcap", [0.0, 2.0])
def test_a_nan_shows_from_its_token_on_and_never_before(operand, softcap):
    qkv = [noise(1, 2, 9, 8, seed=seed) for seed in range(3)]
    options = {"opset": 23, "is_causal": 1, "softcap": softcap}
    (expected,) = peer_results("Attention", qkv, **options)
    qkv[operand][0, 1, 5, 3] = np.nan
    expected[0, 1, 5:, slice(None) if operand == 1 else 3] = np.nan
    check_forms("Attention", qkv, judge=lambda *_: [expected], **options)


def test_a_nan_query_shows_through_softcap_and_in_the_probabilities():
    q, k, v = (noise(1, 2, 4, 8, seed=seed) for seed in range(3))
    options = {"opset": 23, "softcap": 30.0, "qk_matmul_output_mode": 3}
    expected = peer_results("Attention", [q, k, v], "y _ _ p", **options)
    for array in (q, *expected):
        array[0, 1, 2] = np.nan
    check_forms("Attention", [q, k, v], "y _ _ p", judge=lambda *_: expected, **options)


def test_a_query_that_sees_no_key_has_no_probabilities_and_no_result():
    operands = [noise(1, 1, 2, 8), noise(1, 1, 3, 8), noise(1, 1, 3, 6), np.array([[False] * 3, [True] * 3])]
    y, probabilities = run(*single_node("Attention", operands, "y _ _ p", opset=23, qk_matmul_output_mode=3))
    assert not y[0, 0, 0].any()
    np.testing.assert_allclose(probabilities.sum(-1).ravel(), [0, 1], rtol=1e-6)


def test_softcap_is_part_of_the_primitive():
    model, feed = single_node("Attention", [noise(1, 2, 4, 8)] * 3, opset=23, softcap=2.0)
    assert not {"Softmax", "MatMulFusion"} & {call.op for call in calls(model, feed)}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([None, None, None, np.array([5])], "nonpad_kv_seqlen must lie between"),
        ([None, None, None, np.array([-1])], "nonpad_kv_seqlen must lie between"),
        ([noise(4, 5)], "attn_mask is longer than the keys"),
    ],
)
def test_a_length_beyond_the_keys_is_refused(more, message):
    with pytest.raises(linnet.Error, match=message):
        run(*single_node("Attention", [noise(1, 2, 4, 8)] * 3 + more, opset=24))
