"""A .tflite file is untrusted: whatever it holds, it gives a model or a message that names the cause."""

import re
import resource
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from flatbuffers import flexbuffers
from tflite_storage import (
    add_metadata,
    add_signature,
    blockwise,
    compressed_axis,
    model_metadata,
    sparse,
    tensor_metadata,
    with_data_appended,
    with_zip,
)
from tflite_writer import Model, check, converted, options, schema

import linnet
from harness import assert_close, command, noise, refusal

X = noise(1, 4, 4, 2)
HUGE = 2**31 - 1


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="model.tflite"):
    Path(name).write_bytes(bytes(content))
    return name


def cause_of(content, name="model.tflite"):
    """The message, less the file's name, which it must hold."""
    with pytest.raises(linnet.Error, match=re.escape(name)) as raised:
        linnet.convert(saved(content, name), "model.lnt")
    assert not Path("model.lnt").exists()
    return str(raised.value).replace(name, "", 1)


def good_model():
    """Has one of each thing that can be wrong. An operator's result is named after it."""
    model = Model()
    graph, branch = model.main, model.graph()

    def op(name, *inputs, shape, **more):
        return graph.op(name, *inputs, out=graph.tensor(shape=shape, name=name.lower()), **more)

    x, flag = graph.input(X, name="x"), graph.input(True, name="flag")
    weights = graph.constant(np.int8(noise(4, 3, 3, 2) * 30), name="weights", scale=[0.01, 0.02, 0.03, 0.04])
    operands = x, op("DEQUANTIZE", weights, shape=[4, 3, 3, 2]), graph.constant(noise(4), name="bias")
    y = op("CONV_2D", *operands, shape=[1, 4, 4, 4], options=options("Conv2D", strideH=1, strideW=1))
    pool = options("Pool2D", strideH=1, strideW=1, filterHeight=2, filterWidth=2)
    y = op("MAX_POOL_2D", y, shape=[1, 4, 4, 4], options=pool)
    y = op("SPACE_TO_DEPTH", y, shape=[1, 2, 2, 16], options=options("SpaceToDepth", blockSize=2))
    y = op("TRANSPOSE", y, graph.constant(np.int32([0, 2, 1, 3]), name="permutation"), shape=[1, 2, 2, 16])
    y = op("RESHAPE", y, graph.constant(np.int32([4, 16]), name="sizes"), shape=[4, 16])
    rows = blockwise(graph, np.int8(noise(6, 16)), 4, noise(6, 2))
    rows.declared.name = "table"
    rows = op("EMBEDDING_LOOKUP", graph.input(np.int32([5, 0]), name="ids"), rows, shape=[2, 16])
    y = op("CONCATENATION", y, rows, shape=[6, 16], options=options("Concatenation"))
    pruned = sparse(graph, np.float32(np.kron(np.eye(4), [1, 2, 3, 4])), "dsd", {1: 4}, name="pruned")
    y = op(
        "FULLY_CONNECTED",
        y,
        op("DENSIFY", pruned, shape=[4, 16]),
        None,
        shape=[6, 4],
        options=options("FullyConnected"),
    )
    y = op("IF", flag, y, shape=[6, 4], options=options("If", thenSubgraphIndex=1, elseSubgraphIndex=1))
    branch.returning(branch.op("NEG", branch.input(noise(6, 4)), out=branch.tensor(shape=[6, 4])))
    add_signature(graph, "serving_default", {"image": x}, {"result": y})
    add_metadata(
        model, "TFLITE_METADATA", model_metadata({"name": "Good"}, [tensor_metadata("x", [1], [2], ["a.txt"])])
    )
    return model.returning(y)


def edited(model, place, value):
    """A place is a path such as "CONV_2D.inputs.0". It starts at an operator of the main graph, a tensor, "graph" or
    "model". A tensor's name as the value stands for its index, and an array for a tensor's "data"."""
    graph = model.main.stored
    indices = {tensor.name: index for index, tensor in enumerate(graph.tensors)}
    roots = {"model": model.stored, "graph": graph} | {tensor.name: tensor for tensor in graph.tensors}
    roots |= {graph.tensors[operator.outputs[0]].name.upper(): operator for operator in graph.operators}
    first, *steps, last = place.split(".")
    owner, value = roots[first], indices[value] if isinstance(value, str) else value
    for step in steps:
        owner = owner[int(step)] if step.isdigit() else getattr(owner, step)
    if last == "data":
        owner.buffer = model.buffer(value.tobytes())
    elif last.isdigit():
        owner[int(last)] = value
    else:
        assert hasattr(owner, last)
        setattr(owner, last, value)
    return model


def test_the_model_that_the_others_damage_is_good():
    check(good_model())


CSR = "pruned.sparsity.dimMetadata.1"
# The place, its new value, and what the message has to say.
EDITS = [
    # Every index is in range, and only optional operands are absent.
    ("CONV_2D.inputs.0", 999, "tensor.*999"),
    ("CONV_2D.inputs.0", -2, "tensor.*-2"),
    ("CONV_2D.outputs.0", 999, "tensor.*999"),
    ("CONV_2D.opcodeIndex", 999, "operator.*999"),
    ("graph.inputs.0", 999, "tensor.*999"),
    ("graph.outputs.0", 999, "tensor.*999"),
    ("bias.buffer", 999, "buffer.*999"),
    ("IF.builtinOptions.elseSubgraphIndex", 999, "subgraph.*999"),
    ("IF.builtinOptions.thenSubgraphIndex", -1, "subgraph"),
    ("model.signatureDefs.0.subgraphIndex", 999, "subgraph.*999"),
    ("model.signatureDefs.0.inputs.0.tensorIndex", 999, "tensor.*999"),
    ("model.metadata.0.buffer", 999, "buffer.*999"),
    ("table.quantization.details.scales", 999, "tensor.*999"),
    ("table.quantization.details.zeroPoints", 999, "tensor.*999"),
    ("model.subgraphs", [], "subgraph"),
    ("CONV_2D.inputs.1", -1, "CONV_2D.*(missing|absent)"),
    ("CONCATENATION.inputs.1", -1, "CONCATENATION.*(missing|absent)"),
    ("MAX_POOL_2D.inputs", [], "MAX_POOL_2D.*(missing|absent)"),
    ("graph.inputs.0", -1, "tensor.*-1|absent"),
    ("graph.outputs.0", -1, "tensor.*-1|absent"),
    ("IF.outputs", [], 'output|"if"'),
    ("IF.inputs", [1], "input|argument"),
    # A value has one producer, which comes before its readers. Constants are never written.
    ("MAX_POOL_2D.outputs.0", "conv_2d", '"conv_2d".*(twice|already|more than)'),
    ("MAX_POOL_2D.outputs.0", "x", '"x"'),
    ("MAX_POOL_2D.outputs.0", "bias", '"bias".*constant|constant.*"bias"'),
    ("bias.buffer", 0, '"bias"'),
    ("MAX_POOL_2D.inputs.0", "max_pool_2d", "cycle|before"),
    ("CONV_2D.inputs.0", "transpose", "cycle|before"),
    # A buffer's length matches the shape and the type.
    ("bias.data", noise(3), '"bias".*bytes'),
    ("bias.data", noise(5), '"bias".*bytes'),
    ("bias.type", schema.TensorType.FLOAT64, '"bias".*bytes'),
    ("table.data", np.zeros(47, np.uint8), '"table".*bytes'),
    ("pruned.data", noise(15), '"pruned"'),
    # Sizes are checked, also beside a size of 0.
    ("bias.shape", [-4], '"bias".*(shape|size)'),
    ("x.shape.1", -7, '"x".*(shape|size)'),
    ("x.shape", [HUGE, HUGE, HUGE, 2], "too large"),
    ("x.shape", [0, HUGE, HUGE, HUGE], "too large"),
    ("bias.shape", [2**30 + 4], '"bias".*(bytes|too large)'),
    ("sizes.data", np.int32([2**26 + 1, 64]), "RESHAPE"),
    # Strides, dilations, groups and block sizes are positive. Axes and permutations are valid.
    ("CONV_2D.builtinOptions.strideH", 0, "stride"),
    ("CONV_2D.builtinOptions.strideW", -1, "stride"),
    ("CONV_2D.builtinOptions.dilationWFactor", 0, "dilation"),
    ("CONV_2D.builtinOptions", None, "stride|options"),
    ("CONV_2D.builtinOptionsType", schema.BuiltinOptions.AddOptions, "stride|options"),
    ("x.shape.3", 1, "channels|group"),
    ("x.shape.3", 3, "channels|group"),
    ("MAX_POOL_2D.builtinOptions.strideW", 0, "stride"),
    ("MAX_POOL_2D.builtinOptions.filterHeight", 0, "filter|kernel"),
    ("SPACE_TO_DEPTH.builtinOptions.blockSize", 0, "block"),
    ("CONCATENATION.builtinOptions.axis", 2, "axis"),
    ("CONCATENATION.builtinOptions.axis", -(2**31), "axis"),
    ("permutation.data", np.int32([0, 1, 1, 3]), "perm"),
    ("permutation.data", np.int32([0, 1, 2, 4]), "perm|axis"),
    # Quantisation parameters match their axis.
    ("weights.quantization.quantizedDimension", 1, '"weights".*scale'),
    ("weights.quantization.quantizedDimension", 4, '"weights".*(axis|dimension)'),
    ("weights.quantization.quantizedDimension", -5, '"weights".*(axis|dimension)'),
    ("weights.quantization.zeroPoint", [0, 0, 0], '"weights".*zero.point'),
    ("weights.quantization.zeroPoint", [2**32, 0, 0, 0], '"weights".*zero.point'),
    ("weights.quantization.scale.0", np.nan, '"weights".*scale'),
    ("table.quantization.details.blockSize", 0, '"table".*block'),
    ("table.quantization.details.blockSize", 4, '"table".*(block|scale)'),
    ("table.quantization.details.scales", "table", '"table".*scale'),
    # A sparse tensor's indices fit it.
    (f"{CSR}.arrayIndices.values.3", 4, '"pruned".*ind(ex|ices)'),
    (f"{CSR}.arraySegments.values.4", 200, '"pruned".*segment'),
    (f"{CSR}.arraySegments.values.1", 3, '"pruned".*segment'),
    (f"{CSR}.arraySegments.values", [0, 1], '"pruned".*segment'),
    (f"{CSR}.arraySegments", None, '"pruned".*segment'),
    ("pruned.sparsity.traversalOrder", [0, 0, 2], '"pruned".*order'),
    ("pruned.sparsity.blockMap", [2], '"pruned".*block'),
    ("pruned.sparsity.dimMetadata.2.denseSize", 0, '"pruned".*(block|size)'),
    ("pruned.sparsity.dimMetadata.0.denseSize", 5, '"pruned".*(size|segment)'),
    # Unknown values of enumerations are named.
    ("bias.type", 99, "type.*99"),
    ("CONV_2D.builtinOptions.padding", 99, "padding.*99"),
    ("CONV_2D.builtinOptions.fusedActivationFunction", 99, "activation.*99"),
    ("FULLY_CONNECTED.builtinOptions.weightsFormat", 99, "format.*99"),
    (f"{CSR}.format", 99, "format.*99"),
    ("table.quantization.detailsType", 99, "quanti.*99"),
    ("model.version", 99, "version.*99"),
]


@pytest.mark.parametrize(("place", "value", "cause"), EDITS, ids=[row[0] for row in EDITS])
def test_a_model_that_breaks_a_rule_is_refused_with_the_cause(place, value, cause):
    assert re.search(cause, cause_of(edited(good_model(), place, value)), re.DOTALL)


@pytest.mark.parametrize("words", [[], [-1], [HUGE], [1, 12, 99], [1, 12, 8], [1, -4, 12], [2, 16, 16, 16]], ids=str)
def test_text_whose_count_or_offsets_do_not_fit_is_refused(words):
    model = Model()
    model.returning(model.main.tensor(object, [1], name="words", data=np.int32(words).tobytes() + b"a"))
    assert '"words"' in cause_of(model)


@pytest.mark.parametrize(
    ("op", "good", "bad", "cause"),
    [
        ("GATHER", [3, 0], [4, 0], "index 4"),
        ("GATHER", [3, 0], [-(2**31), 0], "index -2147483648"),
        ("EMBEDDING_LOOKUP", [3, 0], [0, HUGE], f"index {HUGE}"),
        ("RESHAPE", [8, 4], [8, 5], "shape"),
        ("TILE", [1, 2], [HUGE, HUGE], "too large|limit"),
    ],
)
def test_indices_and_shapes_from_data_are_checked_in_the_run(op, good, bad, cause):
    model = Model()
    operands = [noise(4, 8), model.main.input(np.int32(good), name="data")]
    session = check(model.returning(model.main.op(op, *(operands[::-1] if op == "EMBEDDING_LOOKUP" else operands))))
    with pytest.raises(linnet.Error, match=cause):
        session.run(None, {"data": np.int32(bad)})


def test_a_misaligned_buffer_is_read_as_an_aligned_one():
    model = good_model()
    session = linnet.Session(converted(with_data_appended(good_model(), misalignment=1)))
    assert_close(session.run(None, model.main.feed), check(model).run(None, model.main.feed))


@pytest.mark.parametrize(("offset", "size"), [(10**6, 16), (16, 10**6), (2**64 - 8, 16), (16, 2**64 - 8)])
@pytest.mark.parametrize("part", ["buffer", "options"])
def test_data_beyond_the_end_of_the_file_is_refused(part, offset, size):
    model = Model()
    graph = model.main
    bias = graph.constant(noise(4))
    if part == "buffer":
        model.stored.buffers[bias.declared.buffer] = schema.BufferT(None, offset, size)
        y = graph.op("ADD", graph.input(noise(4)), bias)
    else:
        fields = {"largeCustomOptionsOffset": offset, "largeCustomOptionsSize": size}
        y = graph.op("MaxPoolingWithArgmax2D", graph.input(X), out=[graph.tensor(), graph.tensor()], **fields)[0]
    assert re.search("truncated|end of the file", cause_of(model.returning(y)))


@pytest.mark.parametrize("is_absolute", [False, True])
def test_an_external_buffer_outside_the_models_folder_is_refused(is_absolute):
    outside, model = Path(saved(noise(4).tobytes(), "outside.bin")), edited(good_model(), "bias.buffer", 0)
    Path("folder").mkdir()
    model.stored.externalBufferGroups = [
        schema.ExternalBufferGroupT(str(outside.resolve() if is_absolute else ".." / outside))
    ]
    model.stored.externalBuffers = [schema.ExternalBufferT(id=1, group=0, offset=0, length=16)]
    cause = cause_of(edited(model, "bias.externalBuffer", 1), "folder/model.tflite")
    assert "external" in cause.replace(str(Path.cwd()), "")


@pytest.mark.parametrize("store", [bytes, with_data_appended])
def test_a_truncated_file_is_called_so(store):
    whole = store(good_model())
    # The first 8 bytes tell the format, and the last 3 may be padding.
    for length in [*range(8, 64), *range(64, len(whole) - 4, 23), len(whole) - 4]:
        assert "truncated" in cause_of(whole[:length]), length


def test_a_damaged_attachment_is_named():
    content = with_zip(bytes(good_model()), {"labels.txt": b"sparrow"})
    assert "labels.txt" in cause_of(content.replace(b"sparrow", b"spArrow"))


def test_damaged_bytes_give_a_result_or_an_error():
    model, random, outcomes = good_model(), np.random.default_rng(0), Counter()
    intact = with_zip(bytes(model), {"a.txt": b"linnet\n" * 20}, zipfile.ZIP_DEFLATED)
    # Most of the file is the zero bytes of small numbers, so half of the damage goes to the others.
    places = np.concatenate([np.flatnonzero(list(intact)), np.arange(0, len(intact), 2)])
    for _ in range(500):
        damaged = bytearray(intact)
        for place in random.choice(places, random.choice([1, 1, 2, 8])):
            damaged[place] = random.choice([0, 1, 0x7F, 0x80, 0xFF, random.integers(256)])
        try:
            content = converted(damaged, memory_limit=64 << 20, check_budget=0.01)
            session = linnet.Session(content, memory_limit=64 << 20, timeout=2)
            # By place, since a name may be what is damaged.
            session.run(None, {v.name: x for v, x in zip(session.inputs, model.main.feed.values(), strict=False)})
            outcomes["ran"] += 1
        except linnet.Error:
            outcomes["refused"] += 1
    assert outcomes.keys() == {"ran", "refused"}


def calling(op, callees, calls=1):
    """Subgraph i calls subgraph callees[i], `calls` times in a row. A last subgraph calls none."""
    model = Model()
    graphs = [model.main, *(model.graph() for _ in callees)]

    def is_small(graph, x):
        return graph.op("LESS", x, np.float32([2]), out=graph.tensor(bool, [1]))

    for graph, callee in zip(graphs, callees, strict=False):
        x, flag = graph.input(noise(1)), []
        if op == "IF":
            flag, settings = [is_small(graph, x)], options("If", thenSubgraphIndex=callee, elseSubgraphIndex=callee)
        elif op == "WHILE":
            condition = model.graph()
            condition.returning(is_small(condition, condition.input(noise(1))))
            settings = options("While", condSubgraphIndex=condition.index, bodySubgraphIndex=callee)
        else:
            fields = {"name": "test.call", "compositeAttributes": list(flexbuffers.Dumps({}))}
            settings = options("StableHLOComposite", decompositionSubgraphIndex=callee, **fields)
        for _ in range(calls):
            x = graph.op(op, *flag, x, out=graph.tensor(shape=[1]), options=settings)
        graph.returning(x)
    last = graphs[-1]
    last.returning(last.op("ADD", last.input(noise(1)), np.float32([3]), out=last.tensor(shape=[1])))
    return model


def initializing_itself():
    model = calling("IF", [1])
    for graph in (model.main, start := model.graph()):
        graph.op("CALL_ONCE", out=[], options=options("CallOnce", initSubgraphIndex=start.index))
    return model


def huge(shape, op="NEG", **fields):
    model = Model()
    return model.returning(model.main.op(op, model.main.tensor(shape=shape, **fields)))


ONE_ELEMENT = schema.SparsityParametersT([0, 1], None, [compressed_axis([0, 1], [7])] * 2)
CALLERS = ["IF", "WHILE", "STABLEHLO_COMPOSITE"]
CYCLE, TOO_MUCH = "itself", "too large|too much work"
ENDLESS = {
    **{f"{op}_of_itself": (lambda op=op: calling(op, [0]), CYCLE) for op in CALLERS},
    **{f"{op}_in_a_cycle": (lambda op=op: calling(op, [1, 2, 1]), CYCLE) for op in CALLERS},
    **{f"{op}_exponential": (lambda op=op: calling(op, range(1, 13), calls=8), TOO_MUCH) for op in CALLERS},
    "deep_nesting": (lambda: calling("STABLEHLO_COMPOSITE", range(1, 1000)), "deep|nest"),
    "CALL_ONCE_of_itself": (initializing_itself, CYCLE),
    "huge_sparse_tensor": (lambda: huge([2**20] * 2, "DENSIFY", data=bytes(4), sparsity=ONE_ELEMENT), TOO_MUCH),
    "huge_variable": (lambda: huge([2**20] * 2, isVariable=True), TOO_MUCH),
    "huge_constant": (lambda: huge([2**20] * 2, data=bytes(4)), "too large|bytes"),
}


def limit_time_and_memory():
    for kind, limit in [(resource.RLIMIT_CPU, 3), (resource.RLIMIT_AS, 1 << 30), (resource.RLIMIT_CORE, 0)]:
        resource.setrlimit(kind, (limit, limit))


# Under AddressSanitizer, a cap on the address space would refuse every allocation.
@pytest.mark.plain_build
@pytest.mark.parametrize("name", ENDLESS)
def test_a_small_file_that_asks_for_endless_work_is_refused_quickly(name):
    make, cause = ENDLESS[name]
    message = command("linnet", "convert", saved(make()), status=1, preexec_fn=limit_time_and_memory).stderr
    assert re.search(cause, message)


@pytest.mark.parametrize("op", CALLERS)
def test_a_subgraph_may_be_called_from_several_places(op):
    check(calling(op, [1, 2], calls=2), {"g0_t0": np.float32([-3])})


def test_all_operators_that_cannot_be_converted_are_named_in_one_message():
    model, operators = Model(), ["FlexErf", "edgetpu-custom-op", "DISPATCH_OP", "ethos-u", "Mystery"]
    graph, branch = model.main, model.graph()
    x = graph.input(X)
    for name in operators:
        x = graph.op(name, x)
    x = graph.op("NEG", x)
    model.stored.operatorCodes[-1] = schema.OperatorCodeT(127, None, 1, 9999)
    branch.returning(branch.op("FlexConv3D", branch.input(X)))
    model.returning(
        graph.op("IF", graph.input(True), x, options=options("If", thenSubgraphIndex=1, elseSubgraphIndex=1))
    )
    message = refusal("linnet", "convert", saved(model))
    assert [name for name in [*operators, "9999", "FlexConv3D"] if name not in message] == []


@pytest.mark.parametrize(
    ("name", "advice"),
    [("FlexErf", "TensorFlow"), ("edgetpu-custom-op", "compil"), ("DISPATCH_OP", "compil"), ("ethos-u", "compil")],
)
def test_flex_and_accelerator_operators_get_advice_of_their_own(name, advice):
    model = Model()
    assert advice in cause_of(model.returning(model.main.op(name, model.main.input(X), custom=b"\1\2\3")))


@pytest.mark.parametrize("padding", [0, 2, 4])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED], ids=["stored", "deflated"])
def test_a_task_bundle_is_refused_with_the_names_of_its_models(padding, compression):
    # A model in a bundle has a zip of its own.
    inner = with_zip(bytes(good_model()), {"labels.txt": b"hand"})
    files = {"geometry.binarypb": b"\1", "hand_detector.tflite": inner, "hand_landmarks.tflite": inner}
    cause = cause_of(with_zip(bytes(padding), files, compression), "hands.task")
    assert [name for name in files if name in cause] == ["hand_detector.tflite", "hand_landmarks.tflite"]


def test_loading_a_tflite_file_as_a_session_says_to_convert_it():
    path = saved(good_model())
    for source in (path, Path(path).read_bytes()):
        with pytest.raises(linnet.Error, match=r"(?s)TFLite.*linnet convert"):
            linnet.Session(source)
    assert "linnet convert" in refusal("linnet", "run", path)


def test_the_format_is_told_by_the_content_and_not_by_the_name():
    linnet.convert(saved(good_model(), "model.bin"), "model.lnt")
    assert linnet.Session("model.lnt").inputs[0].shape == list(X.shape)


@pytest.mark.parametrize(
    "make",
    [lambda: bytes(good_model())[:-200], lambda: edited(good_model(), "FULLY_CONNECTED.inputs.1", "conv_2d")],
    ids=["in_reading", "in_importing"],
)
def test_an_existing_target_survives_a_failure(make):
    Path("model.lnt").write_bytes(b"the old file")
    refusal("linnet", "convert", saved(make()))
    assert Path("model.lnt").read_bytes() == b"the old file"
    assert sorted(path.name for path in Path().iterdir()) == ["model.lnt", "model.tflite"]
