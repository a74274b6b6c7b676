"""TFLite's fused RNN, SVDF and LSTM operators. Each case runs several times, and its variables carry over."""

import itertools

import numpy as np
from numpy import float32, int8, int16, int32, uint8
from tflite_cases import (
    HYBRID_TOLERANCE,
    NONE,
    RELU,
    RELU6,
    RELU_N1_TO_1,
    TANH,
    Case,
    Operand,
    Type,
    check_cases,
    fixed,
    quantized_weights,
    schema,
    spanning,
    uniform,
    variable,
)

from harness import noise

BATCH, INPUTS, CELLS, PROJECTED = 2, 5, 6, 3
AUX = INPUTS  # LiteRT steps through a second input by the width of the first.
GATES = ("input", "forget", "cell", "output")
FEATURES = [
    (),
    ("cifg",),
    ("peepholes",),
    ("projection",),
    ("projection", "projection_bias"),
    ("cifg", "peepholes", "projection", "projection_bias"),
]
NORMALIZED = [("layer_norm",), ("cifg", "peepholes", "projection", "projection_bias", "layer_norm")]


class Weights:
    """Draws a layer's weights, each from a new seed. Hybrid ones are int8."""

    def __init__(self, is_hybrid=False):
        self.is_hybrid, self.seeds = is_hybrid, itertools.count()
        self.settings = {"tolerance": HYBRID_TOLERANCE} if is_hybrid else {}

    def real(self, *shape):
        return 0.4 * noise(*shape, seed=next(self.seeds))

    def __call__(self, *shape):
        return quantized_weights(self.real(*shape)) if self.is_hybrid else self.real(*shape)


def sequence(steps, time_major, width=INPUTS, seed=0):
    return noise(*((steps, BATCH) if time_major else (BATCH, steps)), width, seed=seed)


def rnn_operands(draw, cells=CELLS):
    return [draw(cells, INPUTS), draw(cells, cells), draw.real(cells), variable(BATCH, cells)]


def per_gate(features, make, skipped=()):
    """With coupled input and forget gates (CIFG), the input gate has no operands."""
    return [None if gate == "input" and "cifg" in features else make() for gate in GATES if gate not in skipped]


def lstm_operands(draw, features, projected=PROJECTED):
    """The weights, the two variables, and the coefficients of the layer norms."""
    outputs = projected if "projection" in features else CELLS
    weights = [
        *per_gate(features, lambda: draw(CELLS, INPUTS)),
        *per_gate(features, lambda: draw(CELLS) if "diagonal" in features else draw(CELLS, outputs)),
        *per_gate(features, lambda: draw(CELLS) if "peepholes" in features else None, skipped=["cell"]),
        *per_gate(features, lambda: draw.real(CELLS)),
        draw(outputs, CELLS) if "projection" in features else None,
        draw.real(outputs) if "projection_bias" in features else None,
    ]
    norms = per_gate(features, lambda: 1 + draw.real(CELLS) if "layer_norm" in features else None)
    return weights, [variable(BATCH, outputs), variable(BATCH, CELLS)], norms


def lstm(name, x, features, draw=None, **fields):
    draw = draw or Weights()
    operands = itertools.chain(*lstm_operands(draw, features))
    return Case(name, x, *operands, label=features, **{"activation": TANH, **fields}, **draw.settings)


@check_cases
def test_an_rnn_keeps_its_state(n):
    for activation in (NONE, RELU, RELU_N1_TO_1, RELU6, TANH):
        yield Case("RNN", noise(BATCH, INPUTS), *rnn_operands(Weights()), activation=activation)
    for time_major, activation in itertools.product((False, True), (RELU, TANH)):
        x, operands = sequence(n, time_major), rnn_operands(Weights())
        yield Case("UNIDIRECTIONAL_SEQUENCE_RNN", x, *operands, timeMajor=time_major, activation=activation)


def bidirectional_rnn(steps, time_major, merged, aux, draw, **fields):
    """`aux` is None, "weighted" for a second input to both directions, or "backward" for that direction's own."""
    return Case(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        sequence(steps, time_major),
        *rnn_operands(draw),
        *rnn_operands(draw, cells=4),
        sequence(steps, time_major, AUX, seed=1) if aux else None,
        *(draw(cells, AUX) if aux == "weighted" else None for cells in (CELLS, 4)),
        out=[float32] * (1 if merged else 2),
        label=[str(aux)],
        activation=TANH,
        timeMajor=time_major,
        mergeOutputs=merged,
        **fields,
        **draw.settings,
    )


def bidirectional_lstm(steps, time_major, merged, aux, draw, features=(), **fields):
    forward, forward_state, _ = lstm_operands(draw, features)
    backward, backward_state, _ = lstm_operands(draw, features)
    aux_weights = [per_gate(features, lambda: draw(CELLS, AUX) if aux == "weighted" else None) for _ in range(2)]
    return Case(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        sequence(steps, time_major),
        *forward,
        *backward,
        *forward_state,
        *backward_state,
        sequence(steps, time_major, AUX, seed=1) if aux else None,
        *itertools.chain(*aux_weights),
        out=[float32] * (1 if merged else 2),
        label=[str(aux), *features],
        activation=TANH,
        timeMajor=time_major,
        mergeOutputs=merged,
        **fields,
        **draw.settings,
    )


@check_cases
def test_bidirectional_layers_merge_outputs_and_take_a_second_input(n):
    for time_major, (merged, aux) in itertools.product(
        (False, True), [(False, None), (True, None), (True, "weighted"), (False, "backward")]
    ):
        # In batch-major order, LiteRT's RNN gives the backward direction the first input.
        if time_major or aux != "backward":
            yield bidirectional_rnn(n, time_major, merged, aux, Weights())
        if time_major or not merged:
            yield bidirectional_lstm(n, time_major, merged, aux, Weights())
    yield bidirectional_lstm(n, True, True, "weighted", Weights(), FEATURES[-1], cellClip=0.5, projClip=0.3)


def test_a_batch_major_lstm_merges_its_directions():
    # When it merges them, LiteRT looks for the state of all but the first batch in the wrong place.
    separate, merged = (bidirectional_lstm(3, False, merges, None, Weights()) for merges in (False, True))
    merged.assert_gives([[np.concatenate(outputs, -1)] for outputs in separate.by_litert()])


def svdf(rank, draw, has_bias=True, **fields):
    filters, memory = 3 * rank, 3
    operands = [draw(filters, INPUTS), draw(filters, memory), draw.real(3) if has_bias else None]
    state = variable(BATCH, memory * filters)
    return Case("SVDF", noise(BATCH, INPUTS), *operands, state, rank=rank, **fields, **draw.settings)


@check_cases
def test_svdf_remembers_its_latest_inputs():
    for rank, has_bias, activation in [(1, True, NONE), (2, True, RELU), (3, False, TANH)]:
        yield svdf(rank, Weights(), has_bias, activation=activation)


@check_cases
def test_an_lstm_has_optional_parts(n):
    for features in FEATURES + NORMALIZED:
        yield lstm("LSTM", noise(BATCH, INPUTS), features)
        for time_major in (False, True):
            yield lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(n, time_major), features, timeMajor=time_major)


@check_cases
def test_an_lstm_clips_and_takes_other_activations():
    for name, x in [("LSTM", noise(BATCH, INPUTS)), ("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(3, False))]:
        yield lstm(name, x, FEATURES[-1], cellClip=0.3)
        yield lstm(name, x, FEATURES[-1], projClip=0.2)
        yield lstm(name, x, (), projClip=0.05)
        # Without an activation, LiteRT reads its scratch memory in the place of the cell.
        for activation in (RELU, RELU6):
            yield lstm(name, x, (), activation=activation)


@check_cases
def test_an_old_lstm_has_twenty_inputs():
    weights, state, _ = lstm_operands(Weights(), ())
    yield Case("LSTM", noise(BATCH, INPUTS), *weights, *state, activation=TANH)
    yield Case("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(3, True), *weights, *state, activation=TANH, timeMajor=True)


@check_cases
def test_recurrent_weights_may_be_diagonal(n):
    for features, is_hybrid in itertools.product([("diagonal",), ("diagonal", "cifg", "peepholes")], (False, True)):
        x, draw = sequence(n, False), Weights(is_hybrid)
        # LiteRT's hybrid kernel gives NaN here.
        yield lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", x, features, draw, diagonalRecurrentTensors=True, exact=is_hybrid)


@check_cases
def test_hybrid_layers_dequantise_their_weights():
    for asymmetric in (False, True):
        draw, fields = Weights(is_hybrid=True), {"asymmetricQuantizeInputs": asymmetric}
        for name, x in [("RNN", noise(BATCH, INPUTS)), ("UNIDIRECTIONAL_SEQUENCE_RNN", sequence(3, False))]:
            yield Case(name, x, *rnn_operands(draw), activation=TANH, **fields, **draw.settings)
        yield svdf(2, draw, activation=RELU, **fields)
        # LiteRT's hybrid kernel for this one crashes or is far off.
        yield bidirectional_rnn(3, True, True, "weighted", draw, exact=True, **fields)
        yield bidirectional_lstm(3, True, True, None, draw, FEATURES[-1], **fields)
        for features in [(), FEATURES[-1], NORMALIZED[-1]]:
            yield lstm("LSTM", noise(BATCH, INPUTS), features, draw, **fields)
            yield lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(3, False), features, draw, **fields)


@check_cases
def test_old_hybrid_weights_are_signed_bytes_in_uint8_tensors():
    class OldWeights(Weights):
        def __call__(self, *shape):
            signed = super().__call__(*shape)
            return fixed(Operand(signed.values.view(uint8), Type(uint8, signed.type.scale)))

    draw, x = OldWeights(is_hybrid=True), noise(BATCH, INPUTS)
    yield Case("RNN", x, *rnn_operands(draw), activation=TANH, **draw.settings)
    yield svdf(2, draw, activation=RELU)
    yield lstm("LSTM", x, FEATURES[-1], draw)
    yield lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(3, False), (), draw)


def basic_lstm(x, weights, bias, output_type, cell_type, gate_type, **settings):
    """It returns its output and its cell state. Its other two outputs are workspace."""
    return Case(
        "LSTM",
        x,
        variable(BATCH, CELLS, of=output_type),
        weights,
        bias,
        variable(BATCH, CELLS, of=cell_type),
        out=[output_type, cell_type, output_type, gate_type],
        activation=TANH,
        kernelType=schema.LSTMKernelType.BASIC,
        **settings,
    )


@check_cases
def test_a_basic_lstm_has_one_matrix_for_all_gates():
    x, weights, bias = uniform(-1, 1, BATCH, INPUTS), uniform(-0.9, 0.9, 4 * CELLS, INPUTS + CELLS), noise(4 * CELLS)
    yield basic_lstm(x, weights, bias, float32, float32, float32, returned=slice(2))
    # A uint8 variable starts as the integer 0, here -1. One of int8 starts as its zero point.
    unit = Type(uint8, 2**-7, 128)
    operands = unit(x), fixed(Type(uint8, 2**-7, 120)(weights)), fixed(Type(int32, 2**-14)(bias))
    yield basic_lstm(*operands, unit, Type(int16, 2**-11), Type(int16, 2**-12), returned=slice(1), steps=1)


def integer_lstm(name, real_x, features, **fields):
    """The form with five intermediates: four gates in int16, and the hidden state before the projection."""
    # LiteRT takes the number of outputs for that of the peepholes, so the two must be equal.
    weights, (output, _), norms = lstm_operands(Weights(), features, CELLS if "peepholes" in features else PROJECTED)
    x, hidden = spanning(int8, -3, 3.5)(real_x), spanning(int8, -1, 1.1)
    out = spanning(int8, -2, 2.2) if "projection" in features else hidden

    def each(reals, quantize):
        return [None if real is None else quantize(real) for real in reals]

    def biases(reals, partners, factor):
        pairs = zip(reals, partners, strict=True)
        return [None if real is None else fixed(Type(int32, factor * w.type.scale)(real)) for real, w in pairs]

    matrices, projection = each(weights[:8], quantized_weights), each(weights[15:16], quantized_weights)
    peepholes, norms = (each(reals, lambda real: quantized_weights(real, int16)) for reals in (weights[8:11], norms))
    # A bias is added after the layer norm, whose result has 10 fractional bits.
    partners, factor = (norms, 2**-10) if "layer_norm" in features else (matrices[:4], x.type.scale)
    return Case(
        name,
        x,
        *matrices,
        *peepholes,
        *biases(weights[11:15], partners, factor),
        *projection,
        *biases(weights[16:], projection, hidden.scale),
        variable(*output.values.shape, of=out),
        variable(BATCH, CELLS, of=Type(int16, 2**-12)),
        *norms,
        out=out,
        intermediates=[*[Type(int16, 2**-12)] * 4, hidden],
        label=features,
        steps=1,
        activation=TANH,
        **fields,
    )


@check_cases
def test_an_integer_lstm_keeps_its_state_quantised(n):
    for features in FEATURES + NORMALIZED:
        yield integer_lstm("LSTM", noise(BATCH, INPUTS), features)
        yield integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(n, False), features)
    yield integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence(n, True), (), timeMajor=True, cellClip=0.4)


@check_cases
def test_an_integer_lstm_may_have_8_bit_gates():
    """The form with twelve intermediates: for each gate its sum and its two terms. It always has CIFG, a projection
    and layer norms, and its cell state has 15 fractional bits."""
    case = integer_lstm("LSTM", noise(BATCH, INPUTS), ("cifg", "projection", "projection_bias", "layer_norm"))
    operands = case.operands
    operands[17] = fixed(Type(int32, 2**-15 * operands[16].type.scale)(operands[17].dequantized().values))
    # LiteRT loses the recurrent term of the output gate.
    operands[8].values[:] = 0
    operands[19] = variable(BATCH, CELLS, of=Type(int16, 2**-15))
    terms = [Type(int8, 2**-5)] * 12
    yield Case("LSTM", *operands, out=case.outputs, intermediates=terms, steps=1, activation=TANH)


@check_cases
def test_an_integer_svdf_keeps_its_state_in_int16():
    # LiteRT demands RELU and then does not apply it, which shows where the output's range goes below zero.
    draw, x, memory = Weights(), spanning(int8, -3, 3.5)(noise(BATCH, INPUTS)), Type(int16, 2**-12)
    for rank in (1, 2):
        feature, time = quantized_weights(draw.real(3 * rank, INPUTS)), Type(int16, 2**-12)(draw.real(3 * rank, 3))
        bias, state = Type(int32, 2**-24)(draw.real(3)), variable(BATCH, 9 * rank, of=memory)
        operands = [feature, fixed(time), fixed(bias), state]
        yield Case("SVDF", x, *operands, out=spanning(int8, -2, 2.5), rank=rank, activation=RELU, steps=1)
