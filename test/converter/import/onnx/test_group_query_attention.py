"""GroupQueryAttention over its inputs and attributes, against ONNX Runtime."""

import numpy as np
import pytest
from attention_draws import Draw, check_drawn, peer_results, typed_node
from forms import MICROSOFT

import linnet
from harness import assert_close, convert, make_model, node, noise, oracle, run

OP = "GroupQueryAttention"
HEADS = {"domain": MICROSOFT, "num_heads": 4, "kv_num_heads": 2}


def drawn_step(draw):
    """A first prompt, a later one or a decode step, with a cache that grows or has spare rows."""
    kind = draw.pick("first", "later", "decode")
    batch = 1 if kind == "later" else draw.between(1, 3)
    new, past = 1 if kind == "decode" else draw.between(2, 5), 0 if kind == "first" else draw.between(1, 6)
    total = past + new
    options = HEADS | draw.some(scale=0.1, softcap=1.5, smooth_softmax=1)
    options |= draw.pick({}, {}, {"local_window_size": draw.between(1, 4)}, {"causal": 0})
    # What a prompt's padding attends to is not defined, and within a window ONNX Runtime differs.
    shortest = total if kind == "first" and "local_window_size" in options else 1
    ends = np.int32([total, *draw.between(shortest, total, batch - 1)])
    capacity = draw.pick(past, total + 3)
    qkv = [draw.floats(batch, new, width) for width in (128, 64, 64)]
    operands = [
        *([np.concatenate(qkv, 2), None, None] if draw.one_in(3) else qkv),
        *(draw.floats(batch, 2, capacity, 32) for _ in "kv"),
        ends - 1,
        np.array(total, np.int32),
        *[None] * 5,
    ]
    if draw.one_in(2):
        angles = draw.floats(20, draw.pick(8, 16))
        operands[7:10] = np.cos(angles), np.sin(angles), draw.pick(None, draw.between(0, 12, batch, new).astype(int))
        options |= {"do_rotary": 1, "rotary_interleaved": draw.between(0, 1)}
    if draw.one_in(3):
        operands[10] = draw.floats(draw.pick(1, batch), draw.pick(1, 4), new, total)
    if draw.one_in(3):
        operands[11] = draw.floats(4)
    return operands, options, np.maximum(ends - new, 0)


@pytest.mark.parametrize("seed", range(80))
def test_any_combination_agrees_with_onnxruntime_whatever_the_spare_rows_hold(seed):
    draw = Draw(seed)
    operands, options, past = drawn_step(draw)
    options |= draw.some(qk_output=draw.between(1, 2))
    outputs = "y k v scores" if "qk_output" in options else "y k v"
    expected = peer_results(OP, operands, outputs, **options)
    is_spare = np.arange(operands[3].shape[2])[:, None] >= past[:, None, None, None]
    operands[3:5] = (draw.spoil(cache, is_spare) for cache in operands[3:5])
    check_drawn(draw, OP, operands, outputs, expected, **options)


def prompt(batch=1, new=3, capacity=0):
    qkv = [noise(batch, new, width, seed=seed) for seed, width in enumerate((64, 32, 32))]
    cache = [noise(batch, 2, capacity, 16, seed=seed) for seed in range(2)]
    return [*qkv, *cache, np.full(batch, new - 1, np.int32), np.array(new, np.int32)]


def test_the_padding_of_a_first_prompt_has_no_effect_on_its_tokens():
    operands = prompt(batch=2)
    operands[5][1] = 0
    expected = peer_results(OP, operands, "y k v", **HEADS)[0]
    for tokens in operands[1:3]:
        tokens[1, 1:] = np.nan
    assert_close(run(*typed_node(OP, operands, **HEADS)), [expected])


def test_attributes_may_spell_out_their_defaults():
    defaults = {"k_quant_type": "NONE", "v_quant_type": "NONE", "qk_output": 0, "smooth_softmax": -1}
    more = {"kv_cache_bit_width": 0, "sliding_window_cache": 0, "qk_norm_epsilon": 1e-6, "local_window_size": -1}
    check_drawn(Draw(0), OP, prompt(), "y k v", **HEADS, **defaults, **more)


def test_padded_chunks_go_after_the_tokens_of_each_sequence():
    operands, counts, ends = prompt(batch=2, capacity=7), [3, 1], [5, 4]
    operands[5:] = (
        np.int32(ends) - 1,
        np.array(7, np.int32),
        noise(7, 8),
        noise(7, 8, seed=1),
        *[None] * 7,
        np.int32(counts),
    )
    got = run(*typed_node(OP, operands, "y k v", do_rotary=1, **HEADS))
    want = peer_results(OP, operands, "y k v", do_rotary=1, **HEADS)
    for item, (count, end) in enumerate(zip(counts, ends, strict=True)):
        assert_close(got[0][item, :count], want[0][item, :count])
        assert_close([x[item, :, :end] for x in got[1:]], [x[item, :, :end] for x in want[1:]])


def test_heads_are_normalised_before_they_are_rotated():
    def normalised(x, weight, epsilon):
        heads = x.reshape(1, 3, -1, 16)
        return (heads / np.sqrt(np.mean(heads**2, -1, keepdims=True) + epsilon) * weight).reshape(x.shape)

    operands, weights = [*prompt(), noise(3, 8), noise(3, 8, seed=1)], [noise(16), noise(16, seed=1)]
    by_hand = [normalised(operands[0], weights[0], 0.5), normalised(operands[1], weights[1], 0.1), *operands[2:]]
    expected = peer_results(OP, by_hand, "y k v", do_rotary=1, **HEADS)
    options = {"do_rotary": 1, "qk_norm_epsilon": 0.5, "k_norm_epsilon": 0.1, **HEADS}
    check_drawn(Draw(0), OP, [*operands, *[None] * 5, *weights], "y k v", expected, **options)


@pytest.mark.parametrize("options", [{"softcap": 1.5, "smooth_softmax": 1}, {"local_window_size": 3}])
def test_a_cache_that_is_state_grows_in_place_under_each_option(options):
    def step(before, count):
        qkv = {name: noise(1, count, size, seed=before + i) for i, (name, size) in enumerate(widths.items())}
        return qkv | {"last": np.int32([before + count - 1]), "total": np.array(before + count, np.int32)}

    widths, cache = {"q": 64, "k": 32, "v": 32}, {f"past_{name}": noise(1, 2, 0, 16) for name in "kv"}
    shapes = {name: [1, "new", size] for name, size in widths.items()} | {name: [1, 2, "past", 16] for name in cache}
    attention = node(OP, "q k v past_k past_v last total", "y present_k present_v", **HEADS, **options)
    model = make_model([attention], step(0, 1) | cache, shapes=shapes, domains={MICROSOFT: 1})
    session, peer = linnet.Session(convert(model, state="auto"), profiling=True), oracle(model)
    for before, count in ((0, 5), (5, 1), (6, 1), (7, 2)):
        y, cache["past_k"], cache["past_v"] = peer.run(None, step(before, count) | cache)
        assert_close(session.run(None, step(before, count)), [y])
    ops = [call.op for call in session.profile]
    assert ops.count("Append") == 2
    assert not {"PadFusion", "Softmax"} & set(ops)


@pytest.mark.parametrize(
    ("last", "total", "message"),
    [(8, 9, "more tokens than the cache holds"), (4, 4, "within total_sequence_length"), (-3, 4, "within total")],
)
def test_lengths_that_do_not_fit_the_cache_are_refused(last, total, message):
    operands = [*prompt(new=1, capacity=4)[:5], np.int32([last]), np.array(total, np.int32)]
    with pytest.raises(linnet.Error, match=message):
        run(*typed_node(OP, operands, **HEADS))
