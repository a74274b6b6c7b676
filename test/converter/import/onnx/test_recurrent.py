"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from forms import by_onnxruntime, check_forms, single_node

import linnet
from harness import check, noise, run

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
OUTPUTS = {"RNN": "y h", "GRU": "y h", "LSTM": "y h c"}
each_layer = pytest.mark.parametrize("op", GATES)


def operands_of(op, directions=1, lengths=None, hidden=5):
    rows = GATES[op] * hidden
    weights = [
        noise(directions, rows, 4) / 2,
        noise(directions, rows, hidden, seed=1) / hidden,
        noise(directions, 2 * rows),
    ]
    states = [noise(directions, 3, hidden, seed=2), noise(directions, 3, hidden, seed=3), noise(directions, 3 * hidden)]
    lengths = None if lengths is None else np.array(lengths, np.int32)
    return [noise(6, 3, 4), *weights, lengths, *states[: 3 if op == "LSTM" else 1]]


@each_layer
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", [None, [6, 2, 1], [3, 0, 4]])
def test_directions_and_lengths(op, direction, lengths):
    operands = operands_of(op, 1 + (direction == "bidirectional"), lengths)
    check_forms(op, operands, OUTPUTS[op], hidden_size=5, direction=direction)


@each_layer
@pytest.mark.parametrize("hidden", [1, 16, 37])
@pytest.mark.parametrize("count", [3, 4, 6])
def test_optional_operands_may_be_left_out(op, hidden, count):
    check_forms(op, operands_of(op, hidden=hidden)[:count], "_ h", hidden_size=hidden)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"clip": 0.5}),
        ("GRU", {"activations": ["HardSigmoid", "Softsign"], "activation_alpha": [0.3], "activation_beta": [0.4]}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"clip": 0.5}),
        ("LSTM", {"activations": ["Sigmoid", "LeakyRelu", "Elu"], "activation_alpha": [0.1, 0.7]}),
        ("RNN", {"activations": ["Relu"]}),
        ("RNN", {"activations": ["ScaledTanh"], "activation_alpha": [0.8], "activation_beta": [1.5]}),
    ],
)
def test_attributes_change_the_cell(op, attributes):
    check_forms(op, operands_of(op), OUTPUTS[op], hidden_size=5, **attributes)


@each_layer
def test_the_batch_may_come_first(op):
    operands = operands_of(op, 2, [6, 2, 4])
    attributes = {"hidden_size": 5, "direction": "bidirectional"}
    y, *states = by_onnxruntime(*single_node(op, operands, OUTPUTS[op], **attributes))
    want = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    swapped = [operand.swapaxes(0, 1) if i in (0, 5, 6) else operand for i, operand in enumerate(operands)]
    check_forms(op, swapped, OUTPUTS[op], layout=1, judge=lambda *_: want, **attributes)


@each_layer
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 5e-3), (np.float64, 1e-5)])
def test_other_float_types(op, dtype, tolerance):
    operands = [operand.astype(dtype) for operand in operands_of(op)[:4]]
    want = by_onnxruntime(*single_node(op, [operand.astype(np.float32) for operand in operands], hidden_size=5))
    model, feed = single_node(op, operands, constant=[1, 2, 3], hidden_size=5)
    check(model, feed, [want[0].astype(dtype)], atol=tolerance)


@each_layer
@pytest.mark.parametrize("lengths", [[6, 7, 1], [-1, 2, 2]])
def test_a_length_outside_the_sequence_is_refused(op, lengths):
    with pytest.raises(linnet.Error, match="length"):
        run(*single_node(op, operands_of(op, lengths=lengths), hidden_size=5, constant=[1, 2, 3]))
