"""The parts of the ONNX format that no one operator owns."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import linnet
from harness import assert_close, check, convert, make_model, node, noise, run, subgraph

FEED = {"x": noise(2, 3)}
LOCAL = {"local": 1}
COMPLEX_OR_NONE = (TensorProto.UNDEFINED, TensorProto.COMPLEX64, TensorProto.COMPLEX128)
DTYPES = [name for name, number in TensorProto.DataType.items() if number not in COMPLEX_OR_NONE]


def function(name, inputs, nodes, opset=21, **options):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, inputs.split(), nodes[-1].output, nodes, opsets, **options)


def call(name, inputs, outputs="y", **attributes):
    return node(name, inputs, outputs, domain="local", **attributes)


def referring(inner, name, reference):
    inner.attribute.add(name=name, ref_attr_name=reference, type=onnx.AttributeProto.FLOAT)
    return inner


def with_initializer(tensor):
    model = make_model([node("Identity", "c")], {})
    sparse = isinstance(tensor, onnx.SparseTensorProto)
    (model.graph.sparse_initializer if sparse else model.graph.initializer).append(tensor)
    return model


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("name", DTYPES)
def test_an_initializer_of_each_type_keeps_its_bits(name, raw):
    number = TensorProto.DataType.Value(name)
    values = np.array([[1, -2, 0.5, 1, 0]] * 3)
    if name == "STRING":
        values = np.array([["a", "", "größer"]], object)
    elif name.startswith("UINT") or name == "FLOAT8E8M0":
        values = np.abs(values) + (name == "FLOAT8E8M0")
    values = values.astype(helper.tensor_dtype_to_np_dtype(number))
    tensor = numpy_helper.from_array(values, "c") if raw else helper.make_tensor("c", number, values.shape, values)
    assert_close(run(with_initializer(tensor), {}), [values], rtol=0, atol=0)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_initializer_has_positions_or_coordinates(indices):
    values = numpy_helper.from_array(np.float32([7, 9]), "c")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])
    assert_close(run(with_initializer(sparse), {}), [np.float32([[0, 7, 0], [0, 0, 9]])])
    sparse.dims[0] = 1
    with pytest.raises(linnet.Error, match=r'initializer "c": .*out of range'):
        convert(with_initializer(sparse))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dims": [3], "raw_data": bytes(8)}, "has 8 bytes, but its shape and type need 12"),
        ({"dims": [2**40], "float_data": [1]}, "has 1 values"),
        ({"dims": [-1]}, "is not valid"),
        ({"dims": [2**40, 2**40]}, "is not valid"),
        ({"dims": [1] * 9}, "takes up to 8"),
        ({"data_type": TensorProto.COMPLEX64}, "complex"),
        ({"data_type": 50}, "element type 50"),
    ],
)
def test_a_bad_initializer_is_named(fields, cause):
    with pytest.raises(linnet.Error, match=f'initializer "c": .*{cause}'):
        convert(with_initializer(TensorProto(**{"name": "c", "data_type": TensorProto.FLOAT, **fields})))


def test_an_initializer_that_is_also_an_input_is_a_constant():
    model = make_model([node("Add", "x b")], {**FEED, "b": noise(3)}, constants={"b": noise(3)})
    assert [value.name for value in linnet.Session(convert(model)).inputs] == ["x"]
    check(model, FEED)


def test_nodes_may_come_in_any_order():
    check(make_model([node("Add", "a b"), node("Sin", "a", "b"), node("Exp", "x", "a")], FEED, ["y"]), FEED)


def test_outputs_keep_their_names_when_they_are_one_tensor_an_input_or_a_constant():
    nodes = [node("Sin", "x", "a"), node("Sin", "x", "b"), node("Identity", "a", "c"), node("Identity", "x", "d")]
    names = ["a", "b", "c", "d", "x", "k"]
    model = make_model(nodes, FEED, names, constants={"k": noise(2)})
    assert [value.name for value in linnet.Session(convert(model)).outputs] == names
    check(model, FEED, [np.sin(FEED["x"])] * 3 + [FEED["x"]] * 2 + [noise(2)])


def test_functions_nest_and_pass_on_attributes_and_defaults():
    leaky = [referring(node("LeakyRelu", "p", "q"), "alpha", "slope")]
    functions = [
        function("Leaky", "p", leaky, attribute_protos=[helper.make_attribute("slope", 0.5)]),
        function("Outer", "p", [referring(call("Leaky", "p", "q"), "slope", "s")], attributes=["s"]),
    ]
    nodes = [call("Outer", "x", "a", s=0.25), call("Outer", "x", "b")]
    model = make_model(nodes, FEED, ["a", "b"], domains=LOCAL, functions=functions)
    check(model, FEED, [np.maximum(FEED["x"], FEED["x"] * slope) for slope in (0.25, 0.5)])


def test_a_function_has_overloads_absent_inputs_and_its_own_opset():
    functions = [
        function("F", "p low", [node("Clip", "p low", "q")], overload="clip"),
        function("F", "p", [node("Unsqueeze", "p", "q", axes=[0])], opset=11, overload="old"),
    ]
    nodes = [call("F", "x", "a", overload="clip"), call("F", "a", overload="old")]
    check(make_model(nodes, FEED, domains=LOCAL, functions=functions), FEED, [FEED["x"][None]])


def test_a_function_may_not_call_itself():
    functions = [function("F", "p", [call("G", "p", "q")]), function("G", "p", [call("F", "p", "q")])]
    with pytest.raises(linnet.Error, match="call themselves"):
        convert(make_model([call("F", "x")], FEED, domains=LOCAL, functions=functions))


def test_functions_that_inline_to_billions_of_nodes_are_refused():
    functions = [function(f"F{i}", "p", [call(f"F{i + 1}", "p", "t"), call(f"F{i + 1}", "t", "q")]) for i in range(40)]
    functions.append(function("F40", "p", [node("Sin", "p", "q")]))
    with pytest.raises(linnet.Error, match="more than 2000000 nodes"):
        convert(make_model([call("F0", "x")], FEED, domains=LOCAL, functions=functions))


def test_unsupported_operators_are_listed_from_bodies_and_functions_but_not_from_dead_code():
    branches = {
        "then_branch": subgraph([node("InBody", "b", "t")]),
        "else_branch": subgraph([node("InBody", "b", "e")]),
    }
    nodes = [
        node("Warp", "x", "a", domain="com.example", name="warp_1"),
        node("Dead", "x", "unused"),
        call("F", "a", "b"),
        node("If", "c", **branches),
    ]
    functions = [function("F", "p", [node("InFunction", "p", "q")])]
    with pytest.raises(linnet.Error) as raised:
        convert(make_model(nodes, {**FEED, "c": True}, domains=LOCAL, functions=functions))
    head, *rows = (" ".join(line.split()) for line in str(raised.value).splitlines())
    assert head.endswith("3 operators that Linnet cannot convert")
    starts = ["InBody (21) 2 nodes, first", 'InFunction (21) 1 node, "q"', 'com.example.Warp 1 node, "warp_1"']
    assert [row[: len(start)] for row, start in zip(rows, starts, strict=True)] == starts


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([node("Relu", "x", name="n", slope=1.0)], r'node "n" \(Relu\): .*attribute "slope"'),
        ([node("Softmax", "x", name="n", axis=1.0)], r'node "n" \(Softmax\): .*"axis" has the type FLOAT, not INT'),
        ([node("Concat", "x x", name="n")], r'node "n" \(Concat\): attribute "axis" is missing'),
        ([node("Add", "x", name="n")], r'node "n" \(Add\): input 1 is missing'),
        ([node("Add", "x nowhere", name="n")], r'node "n" \(Add\) reads "nowhere"'),
        ([node("Add", "x four", name="n")], r'node "n" \(Add\): cannot broadcast \[\?,3\] with \[4\]'),
        ([node("MatMul", "x four", name="n")], r'node "n" \(MatMul\): cannot multiply \[\?,3\] by \[4\]'),
        ([node("Sin", "y", "a"), node("Sin", "a")], "cycle"),
        (
            [node("Sin", "x", name="m"), node("Cos", "x", name="n")],
            r'node "n" \(Cos\) writes "y", and so does node "m"',
        ),
        ([node("Sin", "four", "x", name="n"), node("Cos", "x")], r'node "n" \(Sin\) writes "x", which is an input'),
        ([node("Sin", "x", "y z", name="n")], r'node "n" \(Sin\): .*output 1'),
    ],
)
def test_an_invalid_node_is_named(nodes, cause):
    with pytest.raises(linnet.Error, match=cause):
        convert(make_model(nodes, FEED, ["y"], constants={"four": noise(4)}, shapes={"x": ["n", 3]}))


def test_a_newer_stamp_is_no_reason_to_refuse(report):
    model = make_model([node("Sin", "x")], FEED, opset=99)
    model.ir_version = 99
    [note] = report(model).notes
    assert "opset 99" in note
    check(model, FEED, [np.sin(FEED["x"])])


def test_a_damaged_file_converts_or_is_refused_with_a_message(tmp_path):
    nodes = [
        node("Conv", "x w", "a", pads=[1] * 4),
        node("Shape", "a", "s"),
        node("Transpose", "a", "t", perm=[0, 1, 3, 2]),
        node("Reshape", "t s", "r"),
        node("Slice", "r i j", "c"),
        node("Softmax", "c", axis=1),
    ]
    constants = {"w": noise(1, 1, 3, 3), "i": [0], "j": [1]}
    whole = make_model(nodes, {"x": noise(1, 1, 4, 4)}, constants=constants, shapes={"x": ["n", 1, "h", 4]})
    whole, random, refused = whole.SerializeToString(), np.random.default_rng(0), []
    for place in range(len(whole)):
        for content in (whole[:place], whole[:place] + random.bytes(1) + whole[place + 1 :]):
            (tmp_path / "model.onnx").write_bytes(content)
            try:
                convert(tmp_path / "model.onnx")
            except linnet.Error as error:
                refused.append(str(error))
    assert len(refused) >= len(whole)
    assert [message for message in refused if "model.onnx" not in message] == []
