"""linnet.verify. A fault of the importer is staged by converting another file than the one that is verified."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from forms import single_node
from onnx import helper

import linnet
from harness import make_model, node, noise
from linnet import _verify
from linnet._difference import measure


@pytest.fixture
def save(tmp_path):
    def write(model, name="model.onnx", **options):
        onnx.save(model, tmp_path / name, **options)
        return tmp_path / name

    return write


def classifier(middle):
    nodes = [node("MatMul", "x w", "product"), middle, node("Softmax", "hidden", "chances"), node("ArgMax", "chances")]
    return make_model(nodes, {"x": noise(2, 64)}, constants={"w": noise(64, 5)}, shapes={"x": ["batch", "width"]})


GOOD = classifier(node("LeakyRelu", "product", "hidden", name="act", alpha=0.1))


def test_every_tensor_of_a_good_model_is_compared(save):
    path = save(onnx.ModelProto.FromString(GOOD.SerializeToString()), save_as_external_data=True)
    for inputs in (None, {"x": noise(7, 64, dtype=np.float64)}):
        result = linnet.verify(path, inputs)
        assert (result.compared, result.skipped) == (4, {})
        assert result.worst_error < 1e-5


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (node("LeakyRelu", "product", "hidden", alpha=0.11), r"relative L2 error is 0\.0\d+; element \[0, \d\] is"),
        (node("Transpose", "product", "hidden"), r"it is float32 \[5, 1\] in Linnet and float32 \[1, 5\] in onnx"),
        (node("Log", "product", "hidden"), "is nan in Linnet"),
    ],
)
def test_the_first_tensor_that_differs_is_named(save, monkeypatch, fault, message):
    faulty = save(classifier(fault), "faulty.onnx")
    monkeypatch.setattr(_verify, "convert", lambda _, target, **options: linnet.convert(faulty, target, **options))
    with pytest.raises(linnet.Error, match=rf'tensor "hidden", from node "act" \(LeakyRelu\), .*{message}'):
        linnet.verify(save(GOOD))


def test_rounding_that_later_nodes_magnify_is_no_alarm(save):
    nodes = [node("MatMul", "x w", "product"), node("Mul", "product large", "scaled"), node("Sin", "scaled")]
    model = make_model(nodes, {"x": noise(4, 500)}, constants={"w": noise(500, 40), "large": np.float32(1e4)})
    assert linnet.verify(save(model), provider="reference").compared == 3


def test_bodies_and_sequences_are_compared(save):
    branch = helper.make_graph([node("Neg", "x", "negated")], "branch", [], [onnx.ValueInfoProto(name="negated")])
    nodes = [
        node("If", "flag", "chosen", then_branch=branch, else_branch=branch),
        node("SplitToSequence", "chosen", "rows"),
        node("ConcatFromSequence", "rows", axis=1),
    ]
    assert linnet.verify(save(make_model(nodes, {"x": noise(2, 3), "flag": True})))[:2] == (3, {})


def test_what_cannot_be_compared_is_listed_with_the_reason(save):
    nodes = [
        node("RandomNormalLike", "x", "random"),
        node("Abs", "random", "positive"),
        node("Cast", "positive", to=helper.np_dtype_to_tensor_dtype(np.dtype(ml_dtypes.int4))),
    ]
    result = linnet.verify(save(make_model(nodes, {"x": noise(4)})))
    assert result.compared == 1
    assert {name: reason[:22] for name, reason in result.skipped.items()} == {
        "random": "ONNX leaves its values",
        "y": "onnxruntime cannot run",
    }


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (single_node("RandomNormalLike", [noise(2)])[0], "no tensor could be compared"),
        (single_node("Reshape", [noise(3, 5), [15]], constant=[1], symbolic=True)[0], "made up, so give real ones: x0"),
        (single_node("StringConcat", [np.array(["a"], object)] * 2)[0], '"x0" .* cannot be made up'),
    ],
)
def test_a_check_that_cannot_be_made_is_an_error(save, model, message):
    with pytest.raises(linnet.Error, match=message):
        linnet.verify(save(model))


@pytest.mark.parametrize(
    ("got", "want", "agrees"),
    [
        (np.float32([np.nan, -np.inf, 1]), np.float32([np.nan, -np.inf, 1.00001]), True),
        (np.float32([np.inf, 1]), np.float32([-np.inf, 1]), False),
        (np.float32([np.inf, 2]), np.float32([np.inf, 1]), False),
        (np.array(1e-3, np.float32), np.array(0, np.float32), False),
        (np.float16([1.001]), np.float16([1]), True),
        (np.float16([1.1e-2]), np.float16([1e-2]), False),
        (np.int64([2**60 + 1]), np.int64([2**60]), False),
        (np.array(["a"], object), np.array(["b"], object), False),
        ([noise(2)], [noise(2), noise(2)], False),
        ([{"a": 0.5}], [{"a": 0.6}], False),
        (None, noise(1), False),
    ],
)
def test_values_agree_only_if_they_should(got, want, agrees):
    assert measure(got, want).is_within(1e-4) == agrees
