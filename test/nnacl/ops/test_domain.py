"""Nodes of the domain ai.linnet: how they are written, what is refused, and those with state or effects."""

import subprocess
import sys
import wave

import numpy as np
import pytest
from onnx import helper

import linnet
from catalogue import prim
from harness import PROGRAMS, ROOT, check, command, convert, make_model, node, noise, subgraph
from litert_oracle import litert
from tracing import op, trace

X = noise(2, 3)


def primitive(name, inputs, outputs="y", **attributes):
    return node(name, inputs, outputs, domain="ai.linnet", **attributes)


@pytest.mark.parametrize(
    ("wrong", "cause", "declaration"),
    [
        (primitive("GLU", "x x"), "it has 2 inputs", "GLU(x) -> y {axis}"),
        (primitive("ReduceMeanVariance", "x"), "output variance is missing", "ReduceMeanVariance(x, axes?)"),
        (primitive("Mfcc", "text"), "input sample_rate is missing", "Mfcc(spectrogram, sample_rate)"),
        (primitive("Erfc", "text"), "input x is string", "Erfc(x) -> y on float32 or float64"),
        (primitive("Stack", "x x", axis=3), "axis 3 is out of range", "Stack(parts...) -> y {axis}"),
        (primitive("GLU", "x"), "has an odd size", "GLU(x)"),
        (primitive("Elu", "x", beta=1.0), "attribute beta is unknown", "Elu(x) -> y {alpha}"),
        (primitive("Rfft", "x", fft_length=2.5), "attribute fft_length has the wrong type", "Rfft(x)"),
        (primitive("Rfft", "x"), "attribute fft_length is missing", "Rfft(x)"),
        (primitive("Eltwise", "x x", mode="mean"), "none of: product sum maximum", "Eltwise(terms...)"),
        (primitive("Call", "x"), "input function is float32", "Call(function"),
    ],
)
def test_a_wrong_node_is_refused_with_its_declaration(wrong, cause, declaration):
    with pytest.raises(linnet.Error) as refused:
        convert(make_model([wrong], {"x": X, "text": np.array(["a"], object)}))
    assert all(part in str(refused.value) for part in (f'"y" ({wrong.op_type})', cause, declaration))
    assert str(refused.value).count("the operator is") == 1


def test_a_wrong_axis_that_only_a_run_finds_shows_the_declaration_too():
    model = make_model([primitive("ReverseV2", "x", axis=[2])], {"x": X}, shapes={"x": [None, None]})
    with pytest.raises(linnet.Error, match=r"axis 2 is out of range.*ReverseV2\(x\)"):
        linnet.Session(convert(model, check=False)).run(None, {"x": X})


@pytest.mark.parametrize(
    ("name", "reason"),
    [("GenOP", "obfuscated"), ("Nothing", "linnet ops"), ("NONE", "linnet ops"), ("AllGather", "no such kernel")],
)
def test_what_is_no_primitive_is_refused_with_the_reason(name, reason):
    with pytest.raises(linnet.Error, match=rf"ai.linnet.{name}.*{reason}"):
        convert(make_model([primitive(name, "x")], {"x": X}))


def test_a_name_may_be_the_usual_one():
    check(trace(lambda x: prim.Inv(prim.Exp(prim.BatchMatMul(x, X.T))), {"x": X}), {"x": X}, [np.exp(-X @ X.T)])


def test_select_with_a_scalar_condition_picks_a_half():
    for truth in (True, False):
        feed = {"c": np.array(truth), "x": X}
        model = trace(lambda c, x: tuple(prim.Select(c, x, [1], -x.cut(0, 1), [2, 3], outputs=2)), feed)
        check(model, feed, [X, np.array([1])] if truth else [-X[1:], np.array([2, 3])])


def test_where_alone_gives_coordinates():
    check(trace(prim.Where, {"x": X > 0}), {"x": X > 0}, [np.argwhere(X > 0)])


def test_merge_takes_the_half_that_is_there():
    optional = helper.make_value_info("a", helper.make_optional_type_proto(helper.make_tensor_type_proto(1, [2, 3])))
    session = linnet.Session(convert(make_model([primitive("Merge", "a b")], {"a": optional, "b": X})))
    np.testing.assert_array_equal(session.run(None, {"a": X, "b": -X})[0], X)
    np.testing.assert_array_equal(session.run(None, {"a": None, "b": -X})[0], -X)


def test_switch_layer_refuses_an_index_out_of_range():
    layer = prim.PartialFusion(body=subgraph([node("Neg", "a", "b")], "a"))
    model = trace(lambda i: prim.Call(prim.SwitchLayer(i, layer, layer), X), {"i": np.array(0)})
    with pytest.raises(linnet.Error, match="not that of one of the 2 functions"):
        linnet.Session(convert(model)).run(None, {"i": np.array(2)})


def test_a_function_that_calls_itself_or_outlives_its_graph_is_refused():
    calls_itself = prim.PartialFusion(body=subgraph([primitive("Call", "f f", "r")], "f"))
    with pytest.raises(linnet.Error, match="nest more than"):
        convert(trace(lambda _: prim.Call(calls_itself, calls_itself), {"x": X}))
    maker = subgraph([primitive("PartialFusion", "", "f", body=subgraph([node("Neg", "a", "b")], "a"))])
    with pytest.raises(linnet.Error, match="outside the graph that made it"):
        convert(trace(lambda x: prim.Call(prim.Call(prim.PartialFusion(body=maker)), x), {"x": X}))


def counter():
    """Gives the total before this run. Nothing reads the assignments."""
    nodes = [
        primitive("AssignAdd", "total x", "added"),
        primitive("AssignSub", "total one", "less"),
        primitive("Assign", "before total", "kept"),
        primitive("Assert", "ok", "checked", message="not ok"),
        node("Concat", "total before", axis=0),
    ]
    constants = {"total": np.float32([10]), "before": np.float32([0]), "one": np.float32(1)}
    return convert(make_model(nodes, {"x": np.float32([0]), "ok": np.array(True)}, constants=constants))


def step(session, x, ok=True):
    return session.run(None, {"x": np.float32([x]), "ok": np.array(ok)})[0].tolist()


def test_a_variable_lasts_from_run_to_run_in_each_session():
    first, second = linnet.Session(counter()), linnet.Session(counter())
    assert [info.name for info in first.inputs + first.outputs] == ["x", "ok", "y"]
    assert [step(first, x) for x in (3, 5, 0)] == [[10, 0], [12, 10], [16, 12]]
    assert step(second, 0) == [10, 0]
    first.reset_state()
    assert step(first, 0) == [10, 0]


def test_a_failed_run_leaves_the_variables_as_they_were():
    session = linnet.Session(counter())
    step(session, 3)
    with pytest.raises(linnet.Error, match="not ok"):
        step(session, 100, ok=False)
    assert step(session, 0) == [12, 10]


def test_an_assignment_within_a_branch_is_refused():
    branch = subgraph([primitive("Assign", "v x", "set")])
    nodes = [primitive("Assign", "v x", "a"), node("If", "c", then_branch=branch, else_branch=branch)]
    with pytest.raises(linnet.Error, match="within a branch"):
        convert(make_model(nodes, {"x": X, "c": np.array(True)}, constants={"v": X}))


def test_an_assignment_only_within_a_branch_is_refused_too():
    branch = subgraph([primitive("Assign", "v x", "set")])
    nodes = [node("If", "c", "unused", then_branch=branch, else_branch=branch), node("Neg", "x")]
    with pytest.raises(linnet.Error, match="a variable is an initializer that a node of the main graph"):
        convert(make_model(nodes, {"x": X, "c": np.array(True)}, constants={"v": X}))


def test_depend_reads_a_variable_after_its_assignment():
    nodes, feed = [primitive("AssignAdd", "v x", "added"), primitive("Depend", "v added")], {"x": np.float32([1])}
    session = linnet.Session(convert(make_model(nodes, feed, constants={"v": np.float32([10])})))
    assert [session.run(None, feed)[0].item() for _ in range(3)] == [11, 12, 13]


def test_a_branch_with_an_effect_runs_though_nothing_reads_it():
    then, other = subgraph([primitive("Assert", "ok", "a", message="not ok")]), subgraph([node("Not", "ok", "b")])
    nodes = [node("If", "c", "unused", then_branch=then, else_branch=other), node("Neg", "x")]
    feed = {"x": X, "c": np.array(True), "ok": np.array(False)}
    with pytest.raises(linnet.Error, match="not ok"):
        linnet.Session(convert(make_model(nodes, feed), check=False)).run(None, feed)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (primitive("Clip", "x", min=0, max=1), X.clip(0, 1)),
        (primitive("Pow", "x", b=2), X**2),
        (primitive("Fill", "", shape=[2, 3], value=2.0), np.full_like(X, 2)),
    ],
)
def test_an_attribute_in_the_place_of_an_input_gets_a_fitting_type(given, expected):
    (y,) = linnet.Session(convert(make_model([given], {"x": X}))).run(None, {"x": X})
    np.testing.assert_allclose(y, expected, rtol=1e-6, strict=True)


def test_calls_that_multiply_are_refused():
    twice = subgraph([primitive("Call", "g a", "b"), primitive("Call", "g b", "c")], "g a")
    nodes = [primitive("PartialFusion", "", "f0", body=subgraph([node("Neg", "a", "b")], "a"))]
    nodes += [primitive("PartialFusion", f"f{i}", f"f{i + 1}", body=twice) for i in range(25)]
    with pytest.raises(linnet.Error, match="leads to more than"):
        convert(make_model([*nodes, primitive("Call", "f25 x")], {"x": X}))


def test_print_reaches_the_printer_and_nothing_else(tmp_path, capfd):
    model = convert(
        make_model([node("Neg", "x", "a"), primitive("Print", "a", "b", message="minus"), node("Relu", "x")], {"x": X})
    )
    linnet.Session(model).run(None, {"x": X})
    assert capfd.readouterr() == ("", "")
    seen = []
    linnet.Session(model, printer=lambda *printed: seen.append(printed)).run(None, {"x": X})
    assert [(message, tensor.tolist()) for message, tensor in seen] == [("minus", (-X).tolist())]
    (tmp_path / "model.lnt").write_bytes(model)
    said = command("linnet", "run", tmp_path / "model.lnt", "--input-value", "x=1,2,3,4,5,6").stdout
    assert "minus: float32 [2,3] -1 -2 -3 -4 -5 -6" in said


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("deviation", [1, 0.01])
def test_statistics_of_a_million_values_near_ten_thousand_are_right(deviation, threads):
    x = 10_000 + deviation * noise(1, 1000, 1000)
    wide = x.astype(np.float64)

    def statistics(x):
        norms = (
            prim.LayerNorm(x, axis=0, epsilon=0),
            prim.GroupNorm(x, epsilon=0),
            prim.InstanceNorm(x.reshape(1, -1, 1), epsilon=0),
        )
        return *prim.ReduceMeanVariance(x, outputs=2), prim.ReduceStd(x), op.ReduceSum(x, keepdims=0), *norms

    mean, variance, unbiased, total, *norms = linnet.Session(convert(trace(statistics, {"x": x})), threads).run(
        None, {"x": x}
    )
    assert (mean, total) == pytest.approx((wide.mean(), wide.sum()), rel=1e-6)
    assert (variance, unbiased) == pytest.approx((wide.var(), wide.std(ddof=1)), rel=1e-5)
    for norm in norms:
        np.testing.assert_allclose(norm.reshape(x.shape), (wide - wide.mean()) / wide.std(), atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_reductions_take_any_axes_of_eight(seed):
    random = np.random.default_rng(seed)
    x, axes = noise(*random.integers(1, 5, 8)), tuple(np.flatnonzero(random.random(8) < 0.5).tolist()) or (0,)
    flags, wide = x > -2, x.astype(np.float64)
    model = trace(
        lambda x, flags: (
            prim.Reduce(x, axes=axes, mode="max"),
            prim.EuclideanNorm(x, axes=axes),
            prim.ReduceStd(x, axes=axes, unbiased=0),
            prim.All(flags, axes=axes),
        ),
        {"x": x, "flags": flags},
    )
    floats = [wide.max(axes), np.sqrt((wide**2).sum(axes)), wide.std(axes)]
    check(model, {"x": x, "flags": flags}, [*map(np.float32, floats), np.asarray(flags.all(axes))])


@pytest.mark.plain_build
def test_the_mfcc_example_agrees_with_litert(tmp_path):
    samples = (noise(4000, 2) * 3000).astype("<i2")
    with wave.open(str(tmp_path / "noise.wav"), "wb") as file:
        file.setparams((2, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    example = [sys.executable, ROOT / "examples/mfcc.py"]
    options = {"env": {"PYTHONPATH": PROGRAMS.parent / "python"}, "text": True, "capture_output": True}
    printed = np.loadtxt(subprocess.run([*example, tmp_path / "noise.wav"], check=True, **options).stdout.splitlines())
    power = litert(
        "AudioSpectrogram", [samples / 32768], [np.float32], window_size=400, stride=160, magnitude_squared=True
    )
    bank = {"upper_frequency_limit": 4000, "lower_frequency_limit": 20, "filterbank_channel_count": 40}
    expected = litert("Mfcc", [power, np.int32([16000])], [np.float32], dct_coefficient_count=13, **bank)
    np.testing.assert_allclose(printed[:, 1:], expected[0], atol=2e-4)
    assert subprocess.run([*example, __file__], check=False, **options).stderr.startswith("error: cannot read")
