"""Models that other runtimes got wrong, and the kinds of fault that they stand for.

Window arithmetic is in test_windows.py and test_random_graphs.py, more fusions that are only nearly right in
test_fusions.py, subgraphs in test_control_flow.py, and recurrent layers in test_recurrent.py.
"""

import numpy as np
import onnx
import pytest
from forms import check_forms, single_node
from onnx import numpy_helper

import linnet
from harness import PROVIDERS, ROOT, assert_close, check, convert, make_model, node, noise

CASES = sorted(path.parent.name for path in (ROOT.parent / "shared" / "cases").glob("*/model.onnx"))
HUGE = np.array([2**63 - 1, -(2**63), 2**53 + 1, -(2**53) - 1, 2**32, 2**31, 0])


def read_tensors(folder, role):
    paths = sorted(folder.glob(f"{role}_*.pb"), key=lambda path: int(path.stem.rpartition("_")[2]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("name", CASES or ["none found"])
def test_a_reported_case_gives_its_expected_outputs(shared, name, provider):
    folder = shared / "cases" / name
    tolerance = float((folder / "tolerance").read_text()) if (folder / "tolerance").exists() else 1e-4
    session = linnet.Session(convert(folder / "model.onnx"), provider=provider)
    graph = onnx.load(folder / "model.onnx", load_external_data=False).graph
    for data in sorted(folder.glob("test_data_set_*")):
        # A set may leave out the last inputs, which have defaults.
        feed = dict(zip((info.name for info in graph.input), read_tensors(data, "input"), strict=False))
        assert_close(session.run(None, feed), read_tensors(data, "output"), rtol=tolerance, atol=tolerance)


X = noise(2, 1, 4, 6)


@pytest.mark.parametrize(
    ("op", "opset", "attributes"),
    [
        ("Softmax", 11, {"axis": 2}),
        ("Softmax", 13, {"axis": 2}),
        ("Clip", 6, {"min": -0.5}),
        ("Pad", 10, {"pads": [0, 0, 1, -1, 0, 1, 0, 2], "value": 1.5}),
        ("Pad", 10, {"pads": [0, 0, 1, 2, 0, 0, 3, 2], "mode": "reflect"}),
        ("Slice", 9, {"starts": [1, -4], "ends": [1000, -1], "axes": [0, 3]}),
        ("Slice", 9, {"starts": [1], "ends": [2]}),
        ("Squeeze", 11, {"axes": [-3]}),
        ("Squeeze", 11, {}),
        ("Unsqueeze", 11, {"axes": [5, 0]}),
        ("ReduceSum", 11, {"axes": [2], "keepdims": 0}),
        ("Upsample", 7, {"scales": [1.0, 1.0, 2.0, 1.5]}),
        ("Upsample", 7, {"scales": [1.0, 1.0, 2.5, 2.0], "mode": "linear"}),
    ],
)
def test_an_older_opset_keeps_its_own_meaning(op, opset, attributes):
    model, feed = single_node(op, [X], opset=opset, **attributes)
    # ONNX Runtime starts at opset 7, where Clip is still that of opset 6.
    check(model, feed, [np.maximum(X, -0.5)] if opset == 6 else None)


@pytest.mark.parametrize(
    ("op", "operands", "opset"),
    [
        ("Clip", [X, None, np.float32(0.5)], 13),
        ("Slice", [X, [1, 0], [0, 1], None, [-1, 1]], 13),
        ("Pad", [X, [1, 2], None, [-1]], 18),
        ("Resize", [X, None, None, [2, 1, 3, 9]], 13),
        ("Resize", [X, np.float32([]), np.float32([]), [2, 1, 3, 9]], 11),
        ("Resize", [X, np.float32([]), np.float32([1, 1, 2, 0.5])], 11),
        ("Trilu", [X, None], 14),
        ("ReduceSum", [X, np.int64([])], 13),
    ],
)
def test_an_optional_input_may_be_left_out_or_empty(op, operands, opset):
    check_forms(op, operands, opset=opset)


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "message"),
    [
        ("Gather", [X, [0]], {"batch_dims": 1}, "batch_dims"),
        ("Squeeze", [X], {"axes": [1]}, "axes"),
        ("Pad", [X, [0] * 8], {"value": 1.0}, "value"),
        ("Pad", [X, [0] * 8], {"mode": "symmetric"}, "symmetric"),
        ("Resize", [X, None, np.float32([1, 1, 2, 2])], {"align_corners": 1}, "align_corners"),
    ],
)
def test_an_attribute_is_never_ignored(op, operands, attributes, message):
    with pytest.raises(linnet.Error, match=f"{op}.*{message}"):
        convert(single_node(op, operands, **attributes)[0])


EMPTY = noise(2, 0, 3)


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("Concat", [EMPTY, noise(2, 2, 3), EMPTY], {"axis": 1}),
        ("Concat", [EMPTY, EMPTY], {"axis": 2}),
        ("Gather", [X, np.zeros((0, 2), np.int64)], {"axis": 2}),
        ("Gather", [EMPTY, [1, 0]], {}),
        ("ScatterND", [X, np.zeros((0, 3), np.int64), noise(0, 6)], {}),
        ("Reshape", [EMPTY, [0, 6]], {"allowzero": 1}),
        ("Reshape", [EMPTY, [0, -1]], {}),
        ("Expand", [noise(1, 3), [0, 1]], {}),
        ("Tile", [X, [1, 0, 1, 2]], {}),
        ("Pad", [EMPTY, [0, 1, 0, 0, 1, 0], np.float32(7)], {}),
        ("Slice", [X, [3], [1], [2]], {}),
        ("Transpose", [EMPTY], {}),
        ("NonZero", [EMPTY], {}),
        ("Range", [np.int64(4), np.int64(4), np.int64(1)], {}),
        ("ConstantOfShape", [[3, 0]], {}),
    ],
)
def test_empty_tensors_pass_through(op, operands, attributes):
    check_forms(op, operands, **attributes)


@pytest.mark.parametrize("one", [np.int64(1), np.int64([1])], ids=["scalar", "vector"])
@pytest.mark.parametrize("symbolic", [False, True])
def test_rank_0_is_not_rank_1(one, symbolic):
    nodes = [
        node("Shape", "x", "shape"),
        node("Gather", "shape one", "size"),
        node("Add", "size one", "sum"),
        node("Gather", "x one", "row", axis=1),
        node("Unsqueeze", "size axes", "wider"),
        node("Size", "x", "count"),
    ]
    feed, shapes = {"x": noise(2, 3)}, {"x": ["n", "m"]} if symbolic else None
    outputs = ["sum", "row", "wider", "count"]
    check(make_model(nodes, feed, outputs, constants={"one": one, "axes": [0]}, shapes=shapes), feed)


@pytest.mark.parametrize("step", [-(2**63), -3, -1, 1, 2, 2**63 - 1])
@pytest.mark.parametrize("start", [-5, -1, 0, 4, 9, 2**63 - 1])
def test_a_slice_is_numpys_up_to_the_limits_of_int64(start, step):
    x, ends = noise(5), [-(2**63), -6, -5, -1, 0, 3, 5, 2**63 - 1]
    nodes = [node("Slice", f"x start end{i} _ step", f"y{i}") for i in range(len(ends))]
    nodes += [node("Shape", f"y{i}", f"shape{i}") for i in range(len(ends))]
    constants = {"start": [start], "step": [step], **{f"end{i}": [end] for i, end in enumerate(ends)}}
    slices = [x[start:end:step] for end in ends]
    for shapes in (None, {"x": ["n"]}):
        model = make_model(nodes, {"x": x}, [one.output[0] for one in nodes], constants=constants, shapes=shapes)
        check(model, {"x": x}, slices + [np.array(part.shape) for part in slices])


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "expected"),
    [
        ("Pad", [HUGE, [1, 0], HUGE[2]], {}, np.append(HUGE[2], HUGE)),
        ("Range", [HUGE[0] - 3, HUGE[0], np.int64(1)], {}, HUGE[0] - [3, 2, 1]),
        ("Range", [HUGE[1], HUGE[0], HUGE[0]], {}, np.array([-(2**63), -1, 2**63 - 2])),
        ("ConstantOfShape", [[2]], {"value": numpy_helper.from_array(HUGE[2:3])}, HUGE[[2, 2]]),
        ("OneHot", [[1], np.int64(2), HUGE[2:4]], {}, HUGE[None, 2:4]),
        ("Unique", [np.append(HUGE, HUGE - (HUGE > 0))], {}, np.unique(np.append(HUGE, HUGE - (HUGE > 0)))),
        ("ScatterElements", [HUGE[2:3], [0, 0], [1, 1]], {"reduction": "add"}, HUGE[2:3] + 2),
        ("NonZero", [HUGE], {}, np.array(HUGE.nonzero())),
        ("Div", [HUGE, np.int64(1)], {}, HUGE),
    ],
)
def test_64_bit_integers_keep_every_bit(op, operands, attributes, expected):
    check_forms(op, operands, judge=lambda *_: [expected], **attributes)


@pytest.mark.parametrize("index", [2**32, -(2**32), 2**63 - 1, -(2**63)])
def test_a_large_index_is_not_narrowed_into_range(index):
    model, feed = single_node("Gather", [X, np.int64([index])])
    with pytest.raises(linnet.Error, match=f"index {index} is out of range"):
        linnet.Session(convert(model)).run(None, feed)


def fusible_chain(suffix=""):
    """Nodes that make one convolution, unless something else needs a part of them, and their constants."""
    a, b, c, d, e = (name + suffix for name in ("padded", "convolved", "normal", "sum", "y"))
    nodes = [
        node("Pad", "x pads", a),
        node("Conv", f"{a} w bias", b),
        node("BatchNormalization", f"{b} scale{suffix} bias bias variance", c),
        node("Add", f"{c} x", d),
        node("LeakyRelu", d, e, alpha=0.3),
    ]
    constants = {"pads": [0, 0, 1, 1] * 2, "w": noise(4, 4, 3, 3), "bias": noise(4), "variance": noise(4) ** 2 + 1}
    return nodes, {**constants, "scale" + suffix: noise(4, seed=1 + len(suffix))}


IMAGE = {"x": noise(1, 4, 4, 4)}


@pytest.mark.parametrize("inner", ["padded", "convolved", "normal", "sum"])
@pytest.mark.parametrize("reader", [None, "Neg"])
def test_a_value_inside_a_fusion_may_be_an_output_or_have_another_reader(inner, reader):
    nodes, constants = fusible_chain()
    readers = [node(reader, inner, "z")] if reader else []
    model = make_model(nodes + readers, IMAGE, ["y", "z" if reader else inner], constants=constants)
    check(model, IMAGE, providers=PROVIDERS)


def test_folding_into_a_shared_weight_leaves_its_other_readers_alone():
    (first, constants), (second, more) = fusible_chain(), fusible_chain("2")
    model = make_model(first + second, IMAGE, ["y", "y2", "w"], constants=constants | more)
    check(model, IMAGE, providers=PROVIDERS)
