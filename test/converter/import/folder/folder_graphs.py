"""One-layer decoders in the manners of the exporters, as ONNX text."""

import numpy as np
import onnx
from folders import byte_tokenizer, write_json
from onnx import numpy_helper, parser

from harness import noise
from tracing import weights

PAST = "past_key_values.0"
CONSTANTS = {
    "table": noise(258, 32),
    "places": noise(300, 32, seed=1),
    "head": weights(258, 32, seed=2).T,
    **{f"w{name}": 2 * weights(32, 32, seed=3 + i) for i, name in enumerate(["q", "k", "v", "cq", "ck", "cv"])},
    "heads": np.int64([0, 0, 2, 16]),
    "joined": np.int64([0, 0, 32]),
    "zero": np.int64(0),
    "one": np.int64(1),
    "second": np.int64([1]),
    "seen": np.float32(0),
    "hidden": np.float32(-np.inf),
}


def model(inputs, outputs, body, dtype=np.float32):
    text = f'<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]> g ({inputs}) => ({outputs}) {{ {body} }}'
    made = parser.parse_model(text.replace("float[", "float16[") if dtype == np.float16 else text)
    for name, value in CONSTANTS.items():
        made.graph.initializer.append(
            numpy_helper.from_array(value.astype(dtype) if value.dtype.kind == "f" else np.asarray(value), name)
        )
    return made


def caches(prefix, length, width=16, heads=2):
    return ", ".join(f'float[b, {heads}, {length}, {width}] "{prefix}.{part}"' for part in ("key", "value"))


def project(x, name, target):
    heads = f"p{name} = MatMul({x}, w{name}) r{name} = Reshape(p{name}, heads)"
    return f'{heads} "{target}" = Transpose<perm=[0,2,1,3]>(r{name}) '


def attend(x, name, cache, target, mask=None):
    masking = f"Add(s{name}, {mask})" if mask else f"Identity(s{name})"
    return (
        project(x, name, f"h{name}")
        + f"""t{name} = Transpose<perm=[0,1,3,2]>("{cache}.key") s{name} = MatMul(h{name}, t{name}) m{name} = {masking}
        a{name} = Softmax(m{name}) v{name} = MatMul(a{name}, "{cache}.value")
        u{name} = Transpose<perm=[0,2,1,3]>(v{name})
        j{name} = Reshape(u{name}, joined) {target} = Add({x}, j{name}) """
    )


def self_attention(past, present, *, masks=True, window=None, one_position=False):
    """From input_ids to y. Without a past it starts at position 0."""
    text = "ids = Shape(input_ids) count = Gather(ids, one) "
    text += f'old = Shape<start=1>("{past}.key") before = Gather(old, one) ' if past else "before = Identity(zero) "
    text += """total = Add(before, count) positions = Range(before, total, one) keys = Range(zero, total, one)
        rows = Unsqueeze(positions, second) distance = Sub(rows, keys) future = Less(distance, zero) """
    text += (
        f"limit = Constant<value_int={window}>() far = Greater(distance, limit) out = Or(future, far) "
        if window
        else "out = Identity(future) "
    )
    text += "mask = Where(out, hidden, seen) e = Gather(table, input_ids) "
    text += f"f = Gather(places, {'before' if one_position else 'positions'}) x = Add(e, f) "
    for name, part in (("k", "key"), ("v", "value")):
        joined = f'Concat<axis=2>("{past}.{part}", n{name})' if past else f"Identity(n{name})"
        text += project("x", name, f"n{name}") + f'"{present}.{part}" = {joined} '
    return text + attend("x", "q", present, "y", "mask" if masks else None)


def decoder(dtype=np.float32, **manner):
    body = self_attention(PAST, "present.0", **manner) + "logits = MatMul(y, head)"
    return model(
        f"int64[b, s] input_ids, {caches(PAST, 'past')}",
        f"float[b, s, 258] logits, {caches('present.0', 't')}",
        body,
        dtype,
    )


def decoder_with_heads_as_rows():
    """Two heads of queries share each head of keys as two rows, which a causal mask would take for two tokens."""
    body = self_attention(PAST, "present.0", masks=False) + "logits = MatMul(y, head)"
    body = body.replace("sq = MatMul(hq,", "hn = Neg(hq) hh = Concat<axis=2>(hq, hn) sq = MatMul(hh,")
    body = body.replace("(vq)", "(vs)").replace(
        "uq =", "va, vb = Split<axis=2, num_outputs=2>(vq) vs = Sub(va, vb) uq ="
    )
    inputs = f"int64[b, s] input_ids, {caches(PAST, 'past')}"
    return model(inputs, f"float[b, s, 258] logits, {caches('present.0', 't')}", body)


def merged_language_model():
    results = f"float[b, s, 258] logits, {caches('present.0', 't')}"
    cached, first = (
        self_attention(past, "present.0", masks=not past) + "logits = MatMul(y, head)" for past in (PAST, None)
    )
    branches = f"then_branch = a () => ({results}) {{ {cached} }}, else_branch = b () => ({results}) {{ {first} }}"
    return model(
        f"int64[b, s] input_ids, {caches(PAST, 'past')}, bool[1] use_cache_branch",
        results,
        f'logits, "present.0.key", "present.0.value" = If<{branches}>(use_cache_branch)',
    )


def genai_decoder(key_heads=2, short_length=None):
    """Beyond the short length, all keys are other ones, as with LongRoPE."""
    keys = "k = MatMul(x, sk)"
    if short_length:
        keys = f"""limit = Constant<value_int={short_length}>() long = Greater(size, limit) w = If<
            then_branch = a () => (float n) {{ n = Neg(sk) }},
            else_branch = b () => (float p) {{ p = Identity(sk) }}>(long)
            k = MatMul(x, w)"""
    body = f"""shape = Shape(attention_mask) size = Gather(shape, one) total = Cast<to=6>(size)
        start = Constant<value_ints=[0]>() end = Constant<value_ints=[{16 * key_heads}]>()
        sk = Slice(wk, start, end, second) sv = Slice(wv, start, end, second)
        x = Gather(table, input_ids) q = MatMul(x, wq) {keys} v = MatMul(x, sv)
        sum = ReduceSum<keepdims=0>(attention_mask, second) last = Sub(sum, one) lengths = Cast<to=6>(last)
        a, "present.0.key", "present.0.value" = com.microsoft.GroupQueryAttention
            <num_heads=2, kv_num_heads={key_heads}>(q, k, v, "{PAST}.key", "{PAST}.value", lengths, total)
        y = Add(x, a) logits = MatMul(y, head)""".replace("(float ", "(float[i, j] ")
    pasts, presents = (
        caches(PAST, "past_length", "kv_cache_dim", key_heads),
        caches("present.0", "t", "kv_cache_dim", key_heads),
    )
    return model(
        f"int64[b, s] input_ids, int64[b, t] attention_mask, {pasts}", f"float[b, s, 258] logits, {presents}", body
    )


def encoder():
    body = "e = Gather(table, input_ids) last_hidden_state = Tanh(e)"
    return model("int64[b, e] input_ids, int64[b, e] attention_mask", "float[b, e, 32] last_hidden_state", body)


IDS, ENCODED = "int64[b, s] input_ids", "float[b, e, 32] encoder_hidden_states"
PASTS = f"{caches(f'{PAST}.decoder', 'past')}, {caches(f'{PAST}.encoder', 'encoder_sequence_length')}"
RESULTS = f"float[b, s, 258] logits, {caches('present.0.decoder', 't')}"
ALL_RESULTS = f"{RESULTS}, {caches('present.0.encoder', 'e')}"
FIRST_STEP = (
    self_attention(None, "present.0.decoder")
    + project("encoder_hidden_states", "ck", "present.0.encoder.key")
    + project("encoder_hidden_states", "cv", "present.0.encoder.value")
    + attend("y", "cq", "present.0.encoder", "z")
    + "logits = MatMul(z, head) "
)
# It was traced with one token, and has no mask.
LATER_STEP = (
    self_attention(f"{PAST}.decoder", "present.0.decoder", masks=False)
    + attend("y", "cq", f"{PAST}.encoder", "z")
    + "logits = MatMul(z, head) "
)


def first_decoder():
    return model(f"{IDS}, {ENCODED}", ALL_RESULTS, FIRST_STEP)


def later_decoder():
    return model(f"{IDS}, {PASTS}", RESULTS, LATER_STEP)


def merged_decoder():
    """The cached branch gives placeholders for the caches of cross-attention."""
    names = ", ".join(f'"{value.name}"' for value in first_decoder().graph.output)
    empty = "none = Constant<value_ints=[0,2,1,16]>() " + "".join(
        f'"present.0.encoder.{part}" = ConstantOfShape(none) ' for part in ("key", "value")
    )
    branches = f"then_branch = a () => ({ALL_RESULTS}) {{ {LATER_STEP} {empty} }}, "
    branches += f"else_branch = b () => ({ALL_RESULTS}) {{ {FIRST_STEP} }}"
    return model(
        f"{IDS}, {ENCODED}, {PASTS}, bool[1] use_cache_branch",
        ALL_RESULTS,
        f"{names} = If<{branches}>(use_cache_branch)",
    )


def publish(folder, config=None, **graphs):
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    for name, graph in graphs.items():
        onnx.save(graph, folder / f"onnx/{name}.onnx")
    write_json(folder, tokenizer=byte_tokenizer(), config={"n_positions": 300} | (config or {}))
    return folder
