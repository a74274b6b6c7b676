"""What an app sees of a .tflite model stays: inputs, outputs, signatures, state, custom operators and metadata."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from flatbuffers import flexbuffers
from scipy import ndimage
from tflite_storage import add_metadata, add_signature, model_metadata, tensor_metadata, with_data_appended, with_zip
from tflite_writer import REFERENCE, LiteRt, Model, check, converted, options

import linnet
from harness import PROGRAMS, assert_close, command, noise, refusal, relative_error

X = noise(2, 4)
CONV = options("Conv2D", strideH=1, strideW=1)
MEDIAN, DESCRIBE = (PROGRAMS.parent / f"lib/lib{name}.so" for name in ("median_filter", "test_plugin"))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def session_of(model, **settings):
    return linnet.Session(converted(model, **settings))


def saved(model):
    Path("model.tflite").write_bytes(bytes(model))
    return "model.tflite"


def names(values):
    return [value.name for value in values]


def mixed():
    """Neither the names, nor the aliases, nor the tensors' indices are in the order of the inputs and outputs."""
    model = Model()
    graph, levels = model.main, np.arange(-60, 60).reshape(1, 5, 8, 3)
    ids = graph.input(np.int32([3, 1]), name="ids")
    audio = graph.input(np.int16([-300, 5, 9000]), name="audio", scale=2**-12)
    graph.input(X, name="unused")
    image = graph.input(np.int8(levels), name="serving_default_image:0", scale=0.0625, zero_point=-77)
    mask = graph.input(np.uint8(levels + 100), name="mask", scale=0.5, zero_point=213)
    graph.stored.inputs.reverse()
    flat = graph.tensor(np.uint8, [120], name="flat", scale=0.5, zero_point=213)
    graph.op("RESHAPE", mask, np.int32([120]), out=flat)
    wide = graph.op("CAST", ids, out=graph.tensor(np.int64, [2], name="wide"))
    sound = graph.op("DEQUANTIZE", audio, out=graph.tensor(shape=[3], name="sound"))
    features = graph.tensor(np.int8, [1, 5, 8, 2], name="Call:0", scale=0.375, zero_point=41)
    weights = graph.constant(np.int8(noise(2, 3, 3, 3) * 30), scale=2**-7)
    graph.op("CONV_2D", image, weights, graph.constant(np.int32([5, -9]), scale=2**-11), out=features, options=CONV)
    return model.returning(wide, features, flat, sound)


def test_inputs_and_outputs_keep_their_names_order_shapes_types_and_quantization():
    model = mixed()
    session, peer = check(model, kernels=REFERENCE, steps=1), LiteRt(model).interpreter
    for values, details in [(session.inputs, peer.get_input_details()), (session.outputs, peer.get_output_details())]:
        assert [(v.name, v.shape, v.dtype, (v.scale, v.zero_point), v.alias) for v in values] == [
            (d["name"], list(d["shape"]), np.dtype(d["dtype"]).name, d["quantization"], None) for d in details
        ]


def test_an_input_may_be_an_output_and_an_output_may_be_listed_twice_or_be_a_constant():
    model = Model()
    x = model.main.input(X, name="x")
    y, constant = model.main.op("NEG", x, out=model.main.tensor(name="y")), model.main.constant(X + 1, name="c")
    session = check(model.returning(y, x, constant, y))
    assert (names(session.inputs), names(session.outputs)[:3]) == (["x"], ["y", "x", "c"])


@pytest.mark.parametrize("name", ["same", "", None])
def test_tensors_with_equal_names_or_none_get_names_of_their_own(name):
    model = Model()
    graph = model.main
    a, b = graph.input(X), graph.input(X**2)
    difference = graph.op("SUB", a, b)
    expected = LiteRt(model.returning(graph.op("ABS", difference), graph.op("NEG", difference))).run(graph.feed)
    for tensor in graph.stored.tensors:
        tensor.name = name
    session = session_of(model)
    inputs, outputs = names(session.inputs), names(session.outputs)
    assert len({*inputs, *outputs} - {""}) == 4
    assert not name or inputs[0] == name
    assert_close(session.run(outputs[::-1], dict(zip(inputs, [X, X**2], strict=True))), expected[::-1])


def with_signatures(*keys):
    """A subgraph for each, which gives a - b and b times a factor of its own."""
    model = Model()
    for index, key in enumerate(keys):
        graph = model.graph() if index else model.main
        a, b = (graph.input(X, name=f"{key}_{name}:0") for name in "ab")
        difference = graph.op("SUB", a, b, out=graph.tensor(shape=X.shape, name=f"{key}:0"))
        scaled = graph.op("MUL", b, np.float32(index + 2), out=graph.tensor(shape=X.shape, name=f"{key}:1"))
        add_signature(
            graph.returning(difference, scaled), key, {"minuend": a, "amount": b}, {"rest": difference, "more": scaled}
        )
    return model


def assert_answers_as_signature(session, model, key):
    feed = {"minuend": X, "amount": X**2}
    expected = LiteRt(model).interpreter.get_signature_runner(key)(**feed)
    assert_close(session.run(["more", "rest"], feed), [expected["more"], expected["rest"]])


def test_a_signatures_names_are_aliases_beside_the_tensors_own():
    model = with_signatures("main")
    session = check(model, {"main_a:0": X, "main_b:0": X**2})
    assert [(value.name, value.alias) for value in session.inputs + session.outputs] == [
        ("main_a:0", "minuend"),
        ("main_b:0", "amount"),
        ("main:0", "rest"),
        ("main:1", "more"),
    ]
    assert_answers_as_signature(session, model, "main")
    assert_close(session.run(["main:1", "rest"], {"main_a:0": X, "amount": X**2}), [2 * X**2, X - X**2])


def test_an_input_given_by_both_of_its_names_is_refused():
    with pytest.raises(linnet.Error, match=r"amount|main_b:0"):
        session_of(with_signatures("main")).run(None, {"minuend": X, "amount": X, "main_b:0": -X})


@pytest.mark.parametrize("key", ["encode", "serving_default", "decode"])
def test_a_signature_is_picked_by_its_name(key):
    model = with_signatures("encode", "serving_default", "decode")
    command("linnet", "convert", saved(model), "--signature", key)
    for session in (session_of(model, signature=key), linnet.Session("model.lnt")):
        assert names(session.outputs) == [f"{key}:0", f"{key}:1"]
        assert_answers_as_signature(session, model, key)


@pytest.mark.parametrize(("second", "taken"), [("serving_default", "serving_default"), ("decode", "encode")])
def test_of_several_signatures_the_default_or_the_first_is_taken_with_a_note(second, taken):
    model = with_signatures("encode", second)
    notes = linnet.convert(saved(model), "model.lnt").notes
    assert any("signature" in note and taken in note for note in notes)
    assert_answers_as_signature(linnet.Session("model.lnt"), model, taken)


def test_an_unknown_signature_is_refused_with_the_list():
    message = refusal("linnet", "convert", saved(with_signatures("encode", "decode")), "--signature", "train")
    assert all(key in message for key in ("train", "encode", "decode"))
    with pytest.raises(linnet.Error, match="signature"):
        converted(chain(), signature="train")


def convolution(signature=None):
    model, x = Model(), noise(1, 6, 6, 3)
    graph = model.main
    y = graph.tensor(shape=[1, 6, 6, 16], name="y", shapeSignature=signature and [*signature[:3], 16])
    x = graph.input(x, name="x", shapeSignature=signature)
    return model.returning(graph.op("CONV_2D", x, noise(16, 3, 3, 3), noise(16), out=y, options=CONV))


def test_sizes_that_the_shape_signature_leaves_open_may_vary():
    feeds = [{"x": noise(*shape)} for shape in [(1, 6, 6, 3), (3, 6, 11, 3), (2, 6, 1, 3)]]
    session = check(convolution([-1, 6, -1, 3]), *feeds)
    for value, channels in [(session.inputs[0], 3), (session.outputs[0], 16)]:
        assert [size if isinstance(size, int) else -1 for size in value.shape] == [-1, 6, -1, channels]


@pytest.mark.parametrize("signature", [[-1, -1, -1, 3], None], ids=["open", "fixed"])
def test_input_shapes_resize_an_input_as_litert_does(signature):
    session = check(convolution(signature), {"x": noise(2, 5, 9, 3)}, input_shapes={"x": [2, 5, 9, 3]})
    assert (session.inputs[0].shape, session.outputs[0].shape) == ([2, 5, 9, 3], [2, 5, 9, 16])


def chain(last="ABS"):
    model = Model()
    graph = model.main
    a, b, y = (graph.tensor(shape=X.shape, name=name) for name in "aby")
    graph.op("SIN", graph.input(X, name="x"), out=a)
    graph.op("SUB", a, graph.input(X[0], name="k"), out=b)
    return model.returning(graph.op(last, b, out=y))


CHAIN = {"x": X, "k": X[0], "a": np.sin(X), "b": np.sin(X) - X[0], "y": np.abs(np.sin(X) - X[0])}


@pytest.mark.parametrize(
    ("settings", "inputs", "outputs"),
    [
        ({"input_values": {"k": X[0]}}, "x", "y"),
        ({"inputs": ["b"]}, "b", "y"),
        ({"outputs": ["a"]}, "x", "a"),
        ({"inputs": ["a", "k"], "outputs": ["y", "b"]}, "ak", "yb"),
        ({"extra_outputs": ["a"]}, "xk", "ya"),
        ({"expose_all": True}, "xk", "yab"),
        ({"optimize": False}, "xk", "y"),
    ],
    ids=lambda value: value if isinstance(value, str) else "+".join(value),
)
def test_the_options_cut_freeze_and_expose(settings, inputs, outputs):
    session = session_of(chain(), **settings)
    assert (names(session.inputs), names(session.outputs)) == (list(inputs), list(outputs))
    assert_close(session.run(None, {name: CHAIN[name] for name in inputs}), [CHAIN[name] for name in outputs])


@pytest.mark.parametrize("settings", [{"outputs": ["z"]}, {"inputs": ["z"]}, {"input_shapes": {"z": [1]}}], ids=str)
def test_an_option_that_names_no_tensor_is_refused(settings):
    with pytest.raises(linnet.Error, match=r'no \w+ "z"'):
        converted(chain(), **settings)


def test_a_cut_leaves_out_an_operator_that_cannot_be_converted():
    assert_close(session_of(chain("FlexErf"), outputs=["b"]).run(None, {"x": X, "k": X[0]}), [CHAIN["b"]])


def test_a_cut_at_an_integer_tensor_keeps_its_type_and_quantization():
    model = Model()
    graph, levels = model.main, np.int8(np.rint(X * 16) - 5)
    middle = graph.tensor(np.int8, X.shape, name="q", scale=1 / 16, zero_point=-5)
    model.returning(graph.op("DEQUANTIZE", graph.op("QUANTIZE", graph.input(X, name="x"), out=middle)))
    front, back = session_of(model, outputs=["q"]), session_of(model, inputs=["q"])
    for value in (front.outputs[0], back.inputs[0]):
        assert (value.dtype, value.scale, value.zero_point) == ("int8", 1 / 16, -5)
    assert_close(front.run(None, {"x": X}), [levels])
    assert_close(back.run(None, {"q": levels}), LiteRt(model).run({"x": X}))


def test_the_self_check_covers_the_model():
    report = linnet.convert(saved(convolution()), "model.lnt")
    assert (report.source_nodes, report.check.compared) == (1, 1)


def variable_tensor():
    model = Model()
    graph = model.main
    hidden = graph.tensor(shape=[2, 3], name="hidden", isVariable=True)
    operands = graph.input(X, name="x"), noise(3, 4) / 2, noise(3, 3) / 2, noise(3), hidden
    return model.returning(graph.op("RNN", *operands, options=options("RNN", fusedActivationFunction=4)))


def resource_variable():
    """A running sum, which CALL_ONCE starts from another value than zero."""
    model = Model()
    graph, start = model.main, model.graph()

    def handle(graph):
        return graph.op("VAR_HANDLE", out=graph.tensor("RESOURCE"), options=options("VarHandle", sharedName="hidden"))

    start.op("ASSIGN_VARIABLE", handle(start), noise(2, 4, seed=9), out=[])
    graph.op("CALL_ONCE", out=[], options=options("CallOnce", initSubgraphIndex=start.index))
    variable = handle(graph)
    total = graph.op(
        "ADD", graph.op("READ_VARIABLE", variable, out=graph.tensor(shape=X.shape)), graph.input(X, name="x")
    )
    graph.op("ASSIGN_VARIABLE", variable, total, out=[])
    return model.returning(total)


@pytest.mark.parametrize("make", [variable_tensor, resource_variable])
def test_a_variable_is_state_that_lasts_until_it_is_reset(make):
    model, feeds = make(), [{"x": noise(2, 4, seed=seed)} for seed in range(4)]
    session = check(model, *feeds)
    assert (names(session.inputs), names(session.state)) == (["x"], ["hidden"])
    session.reset_state()
    (first,) = LiteRt(model).run(feeds[0])
    assert_close(session.run(None, feeds[0]), [first])
    assert_close(session.get_state("hidden"), first)


def test_the_state_option_feeds_an_output_back():
    session, peer, y = session_of(chain(), state={"x": "y"}, extra_outputs=["b"]), LiteRt(chain()), np.zeros_like(X)
    for _ in range(3):
        (y,) = peer.run({"x": y, "k": X[0]})
        session.run(None, {"k": X[0]})
        assert_close(session.get_state("x"), y)


def test_quantize_and_compare_take_a_tflite_file():
    model, feed = convolution(), {"x": noise(1, 6, 6, 3)}
    Path("samples").mkdir()
    np.save("samples/x.npy", feed["x"])
    command("linnet", "quantize", saved(model), "--calibration", "samples")
    session = linnet.Session("model.int8.lnt", profiling=True)
    error = relative_error(session.run(None, feed)[0], LiteRt(model).run(feed)[0])
    assert "QuantizedConv" in {call.op for call in session.profile}
    assert error < 0.05
    said = command("linnet", "compare", "model.tflite", "model.int8.lnt", "--data", "samples", "--json").stdout
    assert json.loads(said)["outputs"][0]["worst_error"] == pytest.approx(error, rel=1e-2)


def test_benchmark_model_takes_a_tflite_file():
    flags = ["--min_secs=0", "--warmup_min_secs=0", "--enable_op_profiling=true"]
    assert "QuantizedConv" in command("benchmark_model", f"--graph={saved(mixed())}", *flags).stdout


def test_an_unknown_custom_operator_is_kept_when_asked_and_runs_from_a_plugin():
    model, x = Model(), noise(2, 9)
    graph = model.main
    smooth = graph.op("com.example.MedianFilter", graph.input(x), out=graph.tensor(shape=x.shape), custom={"size": 5})
    model.returning(graph.op("NEG", smooth, out=graph.tensor(shape=x.shape, name="y")))
    message = refusal("linnet", "convert", saved(model))
    assert "com.example.MedianFilter" in message
    assert "--custom-ops" in message
    np.save("x.npy", x)
    for flags in (["--custom-ops"], ["--plugin", MEDIAN]):
        command("linnet", "convert", "model.tflite", *flags)
        command("linnet", "run", "--plugin", MEDIAN, "model.lnt", "-i", "x.npy", "-o", "out")
        np.testing.assert_array_equal(np.load("out/y.npy"), -ndimage.median_filter(x, (1, 5), mode="nearest"))


def test_a_session_names_a_custom_operator_that_is_not_registered():
    content = converted(chain("NobodysOperator"), custom_ops=True)
    with pytest.raises(linnet.Error, match='not registered: "NobodysOperator"'):
        linnet.Session(content)


def attribute_seen_by(operator, custom, store=bytes):
    """The plug-in gives the bytes of an attribute, and then one for each input: whether it is there."""
    linnet.load_plugin(DESCRIBE)
    model = Model()
    x = model.main.input(X, name="x")
    model.returning(model.main.op(operator, x, None, x, out=model.main.tensor(np.uint8), custom=custom))
    (seen,) = session_of(store(model)).run(None, {"x": X})
    assert list(seen[-3:]) == [1, 0, 1]
    return seen[:-3].tobytes()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (-7, np.int64(-7).tobytes()),
        (2**40, np.int64(2**40).tobytes()),
        (True, np.int64(1).tobytes()),
        (0.1, np.float32(0.1).tobytes()),
        ([3, -300], np.int64([3, -300]).tobytes()),
        ([0.5, 2.0], np.float32([0.5, 2]).tobytes()),
        ("same", b"same"),
        (b"a\0b", b"a\0b"),
        (["a", "bc"], b"a\0bc\0"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_entries_of_a_flexbuffer_map_are_a_custom_operators_attributes(value, expected):
    assert attribute_seen_by("test.Describe", {"other": {"nested": 1}, "value": value}) == expected


@pytest.mark.parametrize("store", [bytes, with_data_appended])
@pytest.mark.parametrize(
    "raw",
    [np.int32([1, 2, 0, 2]).tobytes(), bytes(flexbuffers.Dumps({"size": 3})), b"\xff\x24\x01"],
    ids=["struct", "map", "ends_like_a_map"],
)
def test_a_custom_operator_gets_its_raw_options(raw, store):
    assert attribute_seen_by("test.DescribeOptions", raw, store) == raw


FILES = {
    "labels.txt": "sparrow\nlinnet\nbouvreuil pivoine é\n".encode() * 50,
    "a/b.bin": bytes(range(256)),
    "none": b"",
}
TEXTS = {"name": "Birds", "description": "Tells <birds> apart.", "version": "v2", "author": "Zoë", "license": "MIT"}
ZIPPED = {
    "stored": lambda content: with_zip(content, FILES),
    "deflated": lambda content: with_zip(content, FILES, zipfile.ZIP_DEFLATED),
    "concatenated": lambda content: content + with_zip(b"", FILES),
}
METADATA = model_metadata(
    TEXTS,
    [tensor_metadata("Where to look"), tensor_metadata("A photo", [127.5, 0.485, -3], [58.25])],
    [tensor_metadata("Scores", [2], [0.1], ["labels.txt", "a/b.bin"])],
)
BUFFERS = {"min_runtime_version": b"1.5.0".ljust(16, b"\0"), "TFLITE_METADATA": METADATA}


def described():
    model = Model()
    graph = model.main
    mask, image = graph.input(X, name="mask"), graph.input(np.int8(X * 9), name="image", scale=0.0625, zero_point=-77)
    scores = graph.tensor(np.uint8, X.shape, name="scores", scale=0.375, zero_point=213)
    product = graph.op("MUL", graph.op("DEQUANTIZE", image), mask)
    graph.op("QUANTIZE", graph.op("BATCH_MATMUL", product, noise(X.shape[-1], X.shape[-1])), out=scores)
    add_signature(graph, "serving_default", {"region": mask, "pixels": image}, {"species": scores})
    for name, data in BUFFERS.items():
        add_metadata(model, name, data)
    return model.returning(scores)


@pytest.mark.parametrize("store", [bytes, with_data_appended])
@pytest.mark.parametrize("kind", ZIPPED)
def test_appended_files_and_metadata_buffers_are_attachments(kind, store):
    model = described()
    assert check(ZIPPED[kind](store(model)), model.main.feed, steps=1).attachments == FILES | BUFFERS


@pytest.mark.parametrize("store", [bytes, lambda model: with_zip(bytes(model), {})], ids=["no_zip", "empty_zip"])
def test_a_plain_model_has_no_attachments(store):
    assert session_of(store(chain())).attachments == {}


def test_a_zip_inside_the_weights_is_no_attachment():
    model = Model()
    model.returning(model.main.constant(np.frombuffer(with_zip(b"", FILES), np.uint8)))
    assert check(model).attachments == {}


def test_the_models_description_becomes_metadata():
    metadata = session_of(described()).metadata
    assert {key: metadata.get(key) for key in TEXTS} == TEXTS
    assert {key: text for key, text in metadata.items() if key.startswith(("input.", "output."))} == {
        "input.mask.description": "Where to look",
        "input.image.description": "A photo",
        "input.image.mean": "127.5, 0.485, -3",
        "input.image.std": "58.25",
        "output.scores.description": "Scores",
        "output.scores.mean": "2",
        "output.scores.std": "0.1",
        "output.scores.files": "labels.txt, a/b.bin",
    }


def test_quantizing_keeps_aliases_metadata_and_attachments():
    linnet.quantize(saved(ZIPPED["stored"](bytes(described()))), "model.lnt", "fp16")
    session = linnet.Session("model.lnt")
    assert [value.alias for value in session.inputs] == ["region", "pixels"]
    assert (session.metadata["name"], session.attachments) == ("Birds", FILES | BUFFERS)


def test_inspect_shows_quantization_aliases_metadata_and_attachments():
    command("linnet", "convert", saved(ZIPPED["deflated"](bytes(described()))))
    lines = command("linnet", "inspect", "model.lnt").stdout.splitlines()
    for words in [
        ("image", "int8", "0.0625", "-77", "pixels"),
        ("scores", "uint8", "0.375", "213", "species"),
        ("author", "Zoë"),
        ("input.image.mean", "127.5, 0.485, -3"),
        ("a/b.bin", "256"),
        ("min_runtime_version", "16"),
    ]:
        assert any(all(word in line for word in words) for line in lines), words
    facts = json.loads(command("linnet", "inspect", "model.lnt", "--json").stdout)
    assert {"scale": 0.0625, "zero_point": -77, "alias": "pixels"}.items() <= facts["inputs"][1].items()


def test_aliases_name_state_check_inputs_and_calibration_samples():
    main = Model().main
    x, past = main.input(noise(2, 64), name="x"), main.input(noise(2, 64, seed=1), name="past")
    total = main.op("ADD", x, past, out=main.tensor(shape=[2, 64]))
    y = main.op("FULLY_CONNECTED", total, noise(32, 64), None, options=options("FullyConnected"))
    add_signature(main, "serving_default", {"tokens": x, "cache": past}, {"logits": y, "next": total})
    path, feed = saved(main.returning(y, total).model), {"tokens": noise(2, 64)}
    linnet.quantize(path, "model.lnt", calibration=[feed] * 3, state={"cache": "next"}, check_inputs=feed)
    assert [value.name for value in linnet.Session("model.lnt").state] == ["past"]


def test_an_input_of_unknown_rank_takes_the_shape_that_it_is_given():
    main = Model().main
    model = main.returning(main.op("NEG", main.input(np.float32(0), name="x"))).model
    check(model, {"x": noise(2, 3)}, input_shapes={"x": [2, 3]})


def test_attachments_outlive_their_file():
    linnet.convert(saved(with_zip(bytes(described()), {"big": bytes(range(256)) * 4096})), "model.lnt")
    session = linnet.Session("model.lnt")
    Path("model.lnt").write_bytes(b"")
    assert session.attachments["big"] == bytes(range(256)) * 4096
