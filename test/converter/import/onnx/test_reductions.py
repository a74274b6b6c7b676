"""Reductions, searches, normalisations, losses and Einsum."""

import numpy as np
import pytest

import linnet
from harness import check, convert, make_model, node, noise, oracle

REDUCTIONS = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare"]


def symbolic(feed):
    return {name: [f"{name}{axis}" for axis in range(value.ndim)] for name, value in feed.items()}


@pytest.mark.parametrize("opset", [11, 13, 18])
@pytest.mark.parametrize("kind", REDUCTIONS)
def test_axes_are_an_attribute_or_an_input_as_the_opset_says(kind, opset):
    feed = {"x": np.abs(noise(2, 3, 4, 5)) + 0.5}
    as_input = opset >= (13 if kind == "Sum" else 18)
    nodes, constants = [], {}
    for i, (axes, keep) in enumerate([([-1], 1), ([0, 2], 0), ([3, 2], 1), ([1], 0), (None, 0)]):
        if as_input and axes:
            constants[f"axes{i}"] = axes
            nodes.append(node(f"Reduce{kind}", f"x axes{i}", f"y{i}", keepdims=keep))
        else:
            nodes.append(node(f"Reduce{kind}", "x", f"y{i}", keepdims=keep, axes=axes))
    outputs = [each.output[0] for each in nodes]
    check(make_model(nodes, feed, outputs, constants=constants, shapes=symbolic(feed), opset=opset), feed)


@pytest.mark.parametrize("axes", [[], [1], [0, 1]])
@pytest.mark.parametrize("noop", [0, 1])
def test_a_list_of_axes_may_turn_out_empty(axes, noop):
    feed = {"x": noise(2, 3), "axes": np.array(axes, np.int64)}
    model = make_model([node("ReduceSum", "x axes", noop_with_empty_axes=noop)], feed, shapes=symbolic(feed))
    check(model, feed, [feed["x"].sum(tuple(axes) if axes or noop else None, keepdims=True)])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_extremes_of_integers_are_exact_and_of_nothing_are_the_limits(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    nodes = [node("ReduceMax", "x", "most"), node("ReduceMin", "x", "least")]
    for x, expected in [([high - 1, high, low + 1], [high, low + 1]), ([], [low, high])]:
        feed = {"x": np.array(x, dtype)}
        check(make_model(nodes, feed, ["most", "least"]), feed, [np.array([each], dtype) for each in expected])


def test_a_sum_of_int64_does_not_pass_through_a_double():
    feed = {"x": np.array([2**62, 1, 2])}
    check(make_model([node("ReduceSum", "x")], feed), feed, [np.array([2**62 + 3])])


def test_float16_sums_do_not_overflow_on_the_way():
    feed = {"x": np.full(100, 1000, np.float16)}
    check(make_model([node("ReduceMean", "x")], feed), feed, [np.array([1000], np.float16)])
    check(make_model([node("ReduceL2", "x")], feed), feed, [np.array([10000], np.float16)])


def test_log_sum_exp_takes_large_and_infinite_values():
    feed = {"x": np.array([[1000, 1000], [-np.inf, -np.inf], [-np.inf, 1]], np.float32)}
    model = make_model([node("ReduceLogSumExp", "x", axes=[1], keepdims=0)], feed, opset=13)
    check(model, feed, [np.logaddexp.reduce(feed["x"], 1)])


@pytest.mark.parametrize("axis", [None, 0, 2, -1, -3])
@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
def test_the_softmax_family_flattens_before_opset_13(op, opset, axis):
    feed = {"x": np.round(noise(2, 3, 4, 5) * 2)}
    for shapes in (None, symbolic(feed)):
        check(make_model([node(op, "x", axis=axis)], feed, shapes=shapes, opset=opset), feed)


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("axis", [0, -1])
def test_searches_break_ties_as_specified(axis, flag):
    feed = {"x": np.round(noise(9, 40))}
    nodes = [
        node("TopK", "x k", "values indices", axis=axis, largest=flag),
        node("ArgMax", "x", "most", axis=axis, select_last_index=flag),
        node("ArgMin", "x", "least", axis=axis, select_last_index=flag, keepdims=0),
    ]
    check(make_model(nodes, feed, ["values", "indices", "most", "least"], constants={"k": [5]}), feed)


@pytest.mark.parametrize(
    ("op", "weights", "attributes"),
    [
        ("LayerNormalization", (5,), {}),
        ("LayerNormalization", (4, 5), {"axis": 2}),
        ("InstanceNormalization", (6,), {}),
        ("GroupNormalization", (6,), {"num_groups": 2}),
    ],
)
def test_a_large_offset_does_not_disturb_a_normalisation(op, weights, attributes):
    x = np.round(noise(2, 6, 4, 5) * 64) / 16
    constants = {"scale": noise(*weights), "bias": noise(*weights, seed=1)}
    model = make_model([node(op, "x scale bias", **attributes)], {"x": x}, constants=constants)
    # A mean near 1024 is off by up to 6e-5 in float32. A variance taken as a mean of squares would be off by 0.1.
    check(model, {"x": x + 1024}, oracle(model).run(None, {"x": x}), atol=1e-3)


def test_group_normalization_of_opset_18_has_weights_for_each_group():
    x, scale, bias = noise(2, 6, 4), noise(2), noise(2, seed=1)
    groups = x.reshape(2, 2, -1)
    normal = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    nodes = [node("GroupNormalization", "x scale bias", num_groups=2)]
    model = make_model(nodes, {"x": x}, constants={"scale": scale, "bias": bias}, opset=18)
    check(model, {"x": x}, [(normal * scale[:, None] + bias[:, None]).reshape(x.shape)])


@pytest.mark.parametrize(
    ("shape", "opset", "spatial"), [((4, 3), 15, None), ((2, 3, 4, 2, 2), 9, None), ((2, 3, 4), 7, 0)]
)
def test_batch_normalization_takes_any_rank(shape, opset, spatial):
    feed, weights = {"x": noise(*shape)}, shape[1:] if spatial == 0 else shape[1:2]
    constants = {name: np.abs(noise(*weights, seed=seed)) for seed, name in enumerate("sbmv")}
    check(
        make_model([node("BatchNormalization", "x s b m v", spatial=spatial)], feed, constants=constants, opset=opset),
        feed,
    )


def test_an_ignored_target_may_be_out_of_range_or_impossible():
    feed = {"x": np.array([[-np.inf, -1], [-2, -3]], np.float32), "target": np.array([-100, 1])}
    model = make_model([node("NegativeLogLikelihoodLoss", "x target", ignore_index=-100)], feed)
    check(model, feed, [np.array(3, np.float32)])


def check_einsum(equation, shapes, dtype=np.float32):
    feed = {f"x{i}": (noise(*shape, seed=i) * 3).astype(dtype) for i, shape in enumerate(shapes)}
    expected = np.asarray(np.einsum(equation, *feed.values()))
    for declared in (None, symbolic(feed)):
        model = make_model([node("Einsum", list(feed), equation=equation)], feed, shapes=declared)
        check(model, feed, [expected], atol=1e-5 * np.abs(expected).max(initial=1))


@pytest.mark.parametrize("seed", range(60))
def test_random_equations_give_what_numpy_does(seed):
    random = np.random.default_rng(seed)
    sizes = dict(zip("abcDE", random.integers(1, 5, 5), strict=True))
    terms = ["".join(random.choice(list(sizes), random.integers(0, 5))) for _ in range(random.integers(1, 4))]
    result = "".join(label for label in random.permutation(sorted(set("".join(terms)))) if random.random() < 0.6)
    equation = ",".join(terms) + (f"->{result}" if seed % 4 else "")
    check_einsum(
        equation, [[sizes[label] for label in term] for term in terms], np.int64 if seed % 5 == 0 else np.float32
    )


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("...ij,...jk->...ik", [(5, 1, 2, 3), (4, 3, 2)]),
        ("i...,i", [(2, 3, 4), (2,)]),
        ("b h q d, b h k d -> b q k h", [(1, 2, 3, 4), (2, 2, 5, 4)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_equations_broadcast_and_take_empty_axes(equation, shapes):
    check_einsum(equation, shapes)


@pytest.mark.parametrize(("equation", "reason"), [("ij->k", "subscript k"), ("ij,j", "2 operands"), ("i1", "letters")])
def test_a_wrong_equation_is_explained(equation, reason):
    with pytest.raises(linnet.Error, match=reason):
        convert(make_model([node("Einsum", "x", equation=equation)], {"x": noise(2, 3)}))
