"""Inputs that stay in the session as state, against ONNX Runtime with the same tensors passed around."""

import json

import numpy as np
import onnx
import pytest
from folders import llama

import linnet
from harness import assert_close, command, convert, make_model, node, noise, oracle, relative_error

PAST = [f"past.{layer}.{part}" for layer in range(2) for part in ("key", "value")]


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    """The path of the Llama example's graph, at a small size."""
    path = tmp_path_factory.mktemp("decoder") / "model.onnx"
    llama(100).save(path)
    return path


def tokens(before, count):
    positions = np.arange(before, before + count)[None]
    return {"input_ids": positions * 7 % 100, "position_ids": positions}


def decode(path, counts):
    """Yields ONNX Runtime's feed, logits and cache for each step."""
    peer, cache, before = oracle(path), [np.zeros((1, 2, 0, 16), np.float32)] * 4, 0
    for count in counts:
        logits, *cache = peer.run(None, tokens(before, count) | dict(zip(PAST, cache, strict=True)))
        yield tokens(before, count), logits, cache
        before += count


@pytest.mark.parametrize(("provider", "threads"), [("native", 1), ("native", 2), ("xnnpack", 1), ("reference", 1)])
def test_a_cache_grows_in_the_session(decoder, provider, threads):
    session = linnet.Session(convert(decoder, state="auto"), threads, provider)
    assert [[each.name for each in ports] for ports in (session.inputs, session.outputs, session.state)] == [
        ["input_ids", "position_ids"],
        ["logits"],
        PAST,
    ]
    for _ in range(2):
        for feed, logits, cache in decode(decoder, [5, 1, 1, 70, *[1] * 60, 3, 200, 1]):
            assert_close(session.run(None, feed), [logits], atol=1e-4)
            assert_close(session.get_state(PAST[-1]), cache[-1], atol=1e-4)
        session.reset_state()
        assert session.get_state(PAST[0]).shape == (1, 2, 0, 16)


def test_a_step_moves_only_the_new_rows(decoder):
    session, moved = linnet.Session(convert(decoder, state="auto"), profiling=True), []
    for before, count in ((0, 9), (9, 1), (10, 300), (310, 1)):
        session.run(None, tokens(before, count))
        moved.append(sum(call.bytes for call in session.profile if call.op != "ScaledAttention"))
    assert moved[3] == moved[1]
    assert [call.op for call in session.profile].count("Append") == 4


def test_a_state_that_is_read_and_set_goes_back_to_that_point(decoder):
    file, (first, second) = convert(decoder, state="auto"), decode(decoder, [6, 2])
    session, other = linnet.Session(file), linnet.Session(file)
    session.run(None, first[0])
    saved = {name: session.get_state(name) for name in PAST}
    session.run(None, tokens(6, 40))
    for each in (session, other):
        for name, value in saved.items():
            each.set_state(name, value)
        assert_close(each.run(None, second[0]), [second[1]], atol=1e-4)


def test_truncating_goes_back_to_that_token(decoder):
    session = linnet.Session(convert(onnx.load(decoder), state="auto"))
    session.run(None, tokens(0, 5))
    expected = session.run(None, tokens(5, 2))
    with pytest.raises(linnet.Error, match="has only 7 tokens"):
        session.truncate(8)
    session.truncate(5)
    assert [session.get_state(name).shape[2] for name in PAST] == [5] * 4
    assert_close(session.run(None, tokens(5, 2)), expected, rtol=0, atol=0)


def test_state_that_does_not_grow_is_not_truncated():
    model = make_model(
        [node("Add", "x h", "y"), node("Neg", "y", "next")], {"x": noise(3), "h": noise(3)}, ["y", "next"]
    )
    with pytest.raises(linnet.Error, match='"h" does not grow'):
        linnet.Session(convert(model, state={"h": "next"})).truncate(0)


def test_a_failure_leaves_the_state_as_it_was(decoder):
    session, (first, second) = linnet.Session(convert(decoder, state="auto")), decode(decoder, [6, 2])
    session.run(None, first[0])
    with pytest.raises(linnet.Error, match="100"):
        session.run(None, tokens(6, 300) | {"input_ids": np.full((1, 300), 100)})
    with pytest.raises(linnet.Error, match=r"past.0.key.*\[1,3,6,16\]"):
        session.set_state(PAST[0], noise(1, 3, 6, 16))
    with pytest.raises(linnet.Error, match="future"):
        session.get_state("future")
    assert_close(session.run(None, second[0]), [second[1]], atol=1e-4)


def test_a_decoder_is_quantised_with_its_state(decoder, tmp_path):
    linnet.quantize(decoder, tmp_path / "model.lnt", "dynamic", state="auto")
    session = linnet.Session(tmp_path / "model.lnt")
    for feed, logits, _ in decode(decoder, [6, 1, 1]):
        assert relative_error(session.run(None, feed)[0], logits) < 0.05


def test_group_query_attention_appends_to_its_cache():
    def step(before, count):
        qkv = {name: noise(1, count, size, seed=before + i) for i, (name, size) in enumerate(widths.items())}
        return qkv | {"last": np.int32([before + count - 1]), "total": np.array(before + count, np.int32)}

    widths, cache = {"q": 64, "k": 32, "v": 32}, {f"past_{name}": noise(1, 2, 0, 16) for name in "kv"}
    shapes = {name: [1, "new", size] for name, size in widths.items()} | {name: [1, 2, "past", 16] for name in cache}
    options = {"domain": "com.microsoft", "num_heads": 4, "kv_num_heads": 2}
    attention = node("GroupQueryAttention", "q k v past_k past_v last total", "y present_k present_v", **options)
    model = make_model([attention], step(0, 1) | cache, shapes=shapes, domains={"com.microsoft": 1})
    session, peer = linnet.Session(convert(model, state="auto"), profiling=True), oracle(model)
    for before, count in ((0, 5), (5, 1), (6, 1)):
        y, cache["past_k"], cache["past_v"] = peer.run(None, step(before, count) | cache)
        assert_close(session.run(None, step(before, count)), [y])
    assert [call.op for call in session.profile].count("Append") == 2
    with pytest.raises(linnet.Error, match="that of the state plus the new tokens"):
        session.run(None, step(3, 1))


def counter():
    return make_model(
        [node("Add", "x total", "next"), node("Neg", "next")], {"x": noise(3), "total": noise(3)}, ["y", "next"]
    )


def test_a_named_pair_starts_from_zeros(tmp_path):
    onnx.save(counter(), tmp_path / "model.onnx")
    command("linnet", "convert", tmp_path / "model.onnx", "--state", "total=next")
    session, x = linnet.Session(tmp_path / "model.lnt"), noise(3)
    for count in (1, 2, 3):
        assert_close(session.run(None, {"x": x}), [-count * x])
    facts = json.loads(command("linnet", "inspect", tmp_path / "model.lnt", "--json").stdout)
    assert facts["state"] == [{"name": "total", "dtype": "float32", "shape": [3]}]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("auto", "name the pairs"),
        ({"sum": "next"}, 'no input "sum"'),
        ({"total": "z"}, 'no output "z"'),
        ({"total": "next", "x": "next"}, "named for two inputs"),
    ],
)
def test_a_pair_that_does_not_exist_is_refused(state, message):
    with pytest.raises(linnet.Error, match=message):
        convert(counter(), state=state)


def accumulator():
    feed = {"x": noise(1, 4), "gain": noise(1, 1), "total": noise(1, 4)}
    nodes = [node("Mul", "x gain", "a"), node("Add", "a total", "next"), node("Neg", "next")]
    model = make_model(nodes, feed, ["y", "next"], shapes={"x": ["batch", 4], "gain": [None, 1], "total": ["batch", 4]})
    return convert(model, state={"total": "next"})


def test_a_smaller_batch_than_the_states_is_refused():
    session, gain = linnet.Session(accumulator()), np.float32([[1]])
    for runs in 1, 2:
        assert_close(session.run(None, {"x": noise(3, 4), "gain": gain}), [-runs * noise(3, 4)])
    with pytest.raises(linnet.Error, match='the state "total" is larger than the inputs'):
        session.run(None, {"x": noise(1, 4), "gain": gain})
    assert_close(session.get_state("total"), 2 * noise(3, 4))
    session.reset_state()
    assert_close(session.run(None, {"x": noise(1, 4), "gain": gain}), [-noise(1, 4)])


def test_caches_of_unequal_length_are_refused():
    feed = {name: noise(1, 4) for name in ("x", "past_0", "past_1")}
    nodes = [node("Concat", f"past_{i} x", f"present_{i}", axis=0) for i in range(2)] + [node("Neg", "x")]
    shapes = {"past_0": ["length", 4], "past_1": ["length", 4]}
    session = linnet.Session(
        convert(make_model(nodes, feed, ["y", "present_0", "present_1"], shapes=shapes), state="auto")
    )
    session.set_state("past_0", noise(3, 4))
    with pytest.raises(linnet.Error, match=r'"length" is 3 in .*"past_0", but 0 in .*"past_1"'):
        session.run(None, {"x": feed["x"]})
    session.set_state("past_1", noise(3, 4))
    session.run(None, {"x": feed["x"]})


def test_an_observer_that_raises_leaves_the_state():
    def observer(name, _):
        if name in refused:
            raise KeyError(name)

    session, feed = linnet.Session(accumulator(), observer=observer), {"x": noise(1, 4), "gain": np.float32([[1]])}
    refused = {"y"}
    with pytest.raises(KeyError):
        session.run(None, feed)
    refused = set()
    assert_close(session.run(None, feed), [-noise(1, 4)])
