"""ONNX Runtime's multi-head attention operators and their positions, over their inputs and attributes."""

import numpy as np
import pytest
from attention_draws import Draw, check_drawn, peer_results, typed_node
from forms import MICROSOFT, check_forms

import linnet
from harness import check, noise, run

HEADS = {"domain": MICROSOFT, "num_heads": 2}


def drawn_mask(draw, batch, queries, keys, *, has_starts=False):
    ends, offsets = draw.between(0, keys, batch), np.arange(batch + 1, dtype=np.int32)
    bounds = np.concatenate([ends, draw.between(0, keys, batch)]) if has_starts else ends
    flags = [draw.between(0, 1, batch, keys), draw.between(0, 1, batch, queries, keys)]
    return draw.pick(None, ends, bounds, np.concatenate([ends, offsets * queries, offsets * keys]), *flags)


def drawn_options(draw):
    return HEADS | draw.some(scale=0.2, unidirectional=1, mask_filter_value=draw.pick(-2.0, -1e9))


def drawn_bias(draw, batch, queries, keys):
    return draw.floats(draw.pick(1, batch), draw.pick(1, 2), queries, keys) if draw.one_in(3) else None


# A query that sees only padding has scores near -10,000, where floats are 0.001 apart.
PADDED_ATOL = 5e-3


def atol_for(mask):
    return 2e-5 if mask is None else PADDED_ATOL


@pytest.mark.parametrize("seed", range(80))
def test_multi_head_attention_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    batch, queries, cache = draw.between(1, 3), draw.between(1, 4), draw.pick("none", "cross", "growing", "static")
    new = draw.between(2, 5) if cache in ("none", "cross") else queries
    past = draw.between(1, 4) if cache in ("growing", "static") else 0
    keys_and_values = [draw.floats(*((batch, 2, new, 8) if cache == "cross" else (batch, new, 16))) for _ in "kv"]
    mask = drawn_mask(draw, batch, queries, past + new)
    operands = [draw.floats(batch, queries, 16), *keys_and_values, draw.pick(None, draw.floats(48)), mask]
    operands.append(drawn_bias(draw, batch, queries, past + new))
    if past:
        operands += [draw.floats(batch, 2, past if cache == "growing" else past + new + 2, 8) for _ in "kv"]
    if cache == "static":
        operands.append(np.int32([past]))
    outputs = ("y k v" if past else "y _ _") + draw.pick("", " scores")
    check_drawn(draw, "MultiHeadAttention", operands, outputs, atol=atol_for(mask), **drawn_options(draw))


@pytest.mark.parametrize("seed", range(40))
def test_attention_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    batch, new, past = draw.between(1, 3), draw.between(2, 4), draw.pick(0, 3)
    sizes = [16] * 3 if past else draw.pick([16] * 3, [8, 8, 24])
    mask = drawn_mask(draw, batch, new, past + new, has_starts=True)
    operands = [draw.floats(batch, new, 12), draw.floats(12, sum(sizes)) / 4, draw.floats(sum(sizes)), mask]
    operands += [draw.floats(2, batch, 2, past, 8)] if past else [None, drawn_bias(draw, batch, new, new)]
    options = drawn_options(draw) | {"qkv_hidden_sizes": sizes}
    check_drawn(draw, "Attention", operands, "y present" if past else "y", atol=atol_for(mask), **options)


@pytest.mark.parametrize("seed", range(30))
def test_quantized_attention_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    batch, new, past = draw.between(1, 3), draw.between(2, 4), draw.pick(0, 3)
    columns, dtype = draw.pick((), (48,)), draw.pick(np.int8, np.uint8)
    # Seven bits, since ONNX Runtime saturates the sums of two larger products on CPUs without VNNI.
    codes = draw.between(*((-63, 63) if dtype == np.int8 else (0, 127)), 12, 48).astype(dtype)
    zero_points = draw.random.integers(*((-5, 5) if dtype == np.int8 else (60, 70)), columns).astype(dtype)
    scales = np.float32(draw.random.uniform(0.005, 0.01, columns))
    mask = drawn_mask(draw, batch, new, past + new, has_starts=True)
    operands = [draw.between(0, 255, batch, new, 12).astype(np.uint8), codes, draw.floats(48), np.float32(0.01), scales]
    operands += [mask, np.uint8(120), zero_points, draw.floats(2, batch, 2, past, 8) if past else None]
    options = drawn_options(draw) | {"constant": draw.pick((1, 2, 4, 7), ())}
    check_drawn(draw, "QAttention", operands, "y present" if past else "y", atol=atol_for(mask), **options)


@pytest.mark.parametrize("seed", range(30))
def test_decoder_masked_attention_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    beams, past = draw.between(1, 3), draw.between(1, 5)
    batch = beams * draw.between(1, 2)
    mask = draw.pick(None, np.maximum(draw.between(0, 1, batch, past + 1), np.arange(past + 1, dtype=np.int32) == past))
    options, bias = HEADS | draw.some(scale=0.2, output_qk=1), draw.pick(None, draw.floats(48))
    if draw.one_in(4):
        operands = [
            draw.floats(batch, 1, 16),
            *(draw.floats(batch, 2, past + 1, 8) for _ in "kv"),
            mask,
            *[None] * 6,
            bias,
        ]
        outputs = "y _ _"
    else:
        search = [np.int32([beams]), draw.between(0, beams - 1, batch // beams, beams, 7)] if beams > 1 else [None] * 2
        operands = [
            *(draw.floats(batch, 1, 16) for _ in "qkv"),
            mask,
            draw.pick(None, draw.floats(1, 2, 1, past + 1)),
        ]
        operands += [*(draw.floats(batch, 2, 7, 8) for _ in "kv"), np.int32([past]), *search, bias]
        options, outputs = options | {"past_present_share_buffer": 1}, "y k v"
    outputs += " scores" if "output_qk" in options else ""
    check_drawn(draw, "DecoderMaskedMultiHeadAttention", operands, outputs, **options)


@pytest.mark.parametrize("unidirectional", [0, 1])
@pytest.mark.parametrize(
    "mask", [np.int32([5, 2]), np.int32([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]])], ids=["ends", "flags"]
)
def test_padding_has_no_effect_whatever_it_holds(mask, unidirectional):
    draw, (q, k, v) = Draw(0), (noise(2, 5, 16, seed=seed) for seed in range(3))
    options = HEADS | {"unidirectional": unidirectional}
    expected = peer_results("MultiHeadAttention", [q, k, v, None, mask], **options)
    k, v = (draw.spoil(x, np.arange(5)[:, None] >= np.array([5, 2])[:, None, None]) for x in (k, v))
    check_forms("MultiHeadAttention", [q, k, v, None, mask], judge=lambda *_: expected, **options)


def test_the_forms_of_attention_that_onnxruntime_has_only_for_gpus():
    """Rotary positions, a cache with spare rows and a mask of four axes, against the same steps one by one."""
    x, weight, cache = noise(1, 2, 12), noise(12, 48) / 4, noise(2, 1, 2, 7, 8)
    mask = np.tril(np.ones((1, 1, 7, 7), np.int32))
    q, k, v = np.split(x @ weight, 3, -1)
    angles = np.float32(np.arange(7)[:, None] * 10000 ** -(np.arange(2) / 2))
    tables = [np.array([3]), np.cos(angles), np.sin(angles)]
    q, k = (peer_results("RotaryEmbedding", [each, *tables], rotary_embedding_dim=4, **HEADS)[0] for each in (q, k))
    operands = [q, k, v, None, None, None, *cache, np.int32([3])]
    y, *present = peer_results("MultiHeadAttention", operands, "y k v", unidirectional=1, **HEADS)
    options = HEADS | {"do_rotary": 1, "rotary_embedding_dim": 4, "past_present_share_buffer": 1}
    operands = [x, weight, None, mask, cache, None, np.int32([3])]
    check_forms("Attention", operands, "y present", judge=lambda *_: [y, np.stack(present)], **options)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([np.int32([1, 1, 1])], "B, 2 B or 3 B"),
        ([None, None, *noise(2, 1, 2, 3, 8), np.int32([3])], "must leave room in the cache"),
        ([None, None, *noise(2, 1, 2, 3, 8), np.int32([1]), np.int32([[[1, 0, 0]]])], "a beam that does not exist"),
    ],
)
def test_operands_that_do_not_fit_are_refused(more, message):
    with pytest.raises(linnet.Error, match=message):
        run(*typed_node("MultiHeadAttention", [*noise(3, 1, 1, 16), None, *more], **HEADS))


@pytest.mark.parametrize("seed", range(20))
def test_rotary_embedding_agrees_with_onnxruntime(seed):
    draw = Draw(seed)
    batch, length, width = draw.between(1, 2), draw.between(1, 4), draw.pick(0, 4, 8)
    x = draw.pick(draw.floats(batch, length, 24), draw.floats(batch, 3, length, 8))
    ids = draw.pick(draw.between(0, 5, 1), draw.between(0, 9, batch, length)).astype(np.int64)
    options = draw.some(interleaved=1, scale=2.0, is_packed_batching=1)
    options |= {"num_heads": 3, "rotary_embedding_dim": width} if width else {}
    tables = draw.floats(2, 10, (width or 8) // 2)
    check_drawn(draw, "RotaryEmbedding", [x, ids, *tables], domain=MICROSOFT, **options)


@pytest.mark.parametrize(
    ("is_bidirectional", "first_distances"),
    [
        (1, [*range(9), 12, 16, 23, 32, 46, 64, 91]),
        (0, [*range(17), 19, 21, 24, 27, 31, 35, 40, 46, 52, 59, 67, 77, 87, 99, 113]),
    ],
)
def test_relative_position_bias_has_the_buckets_of_t5(is_bidirectional, first_distances):
    weights, offsets = noise(32, 3), np.arange(150) - np.arange(150)[:, None]
    buckets = np.searchsorted(first_distances, np.abs(offsets), "right") - 1
    buckets = np.where(offsets > 0, buckets + 16 if is_bidirectional else 0, buckets)
    operands = [weights.T.reshape(32, 3), np.array(150), np.array(150)]
    options = {"domain": MICROSOFT, "max_distance": 128, "is_bidirectional": is_bidirectional}
    check(*typed_node("RelativePositionBias", operands, constant=[0], **options), [weights.T[None][:, :, buckets]])
