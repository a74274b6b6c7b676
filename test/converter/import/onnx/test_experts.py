"""MoE and QMoE, against ONNX Runtime, and against their specification where it has no kernel for a CPU."""

import numpy as np
import pytest
from forms import MICROSOFT, by_onnxruntime, check_forms, single_node
from scipy.special import expit, softmax

import linnet
from harness import calls, check, convert, noise

EXPERTS, HIDDEN, INNER = 4, 32, 64
X, LOGITS = noise(2, 3, HIDDEN), noise(6, EXPERTS)
FC1, FC2, FC3 = (
    noise(EXPERTS, INNER, HIDDEN) / 6,
    noise(EXPERTS, HIDDEN, INNER) / 8,
    noise(EXPERTS, INNER, HIDDEN, seed=1) / 6,
)
FUSED = np.concatenate([FC1, FC3], 1)
SWIGLU = {"activation_type": "swiglu", "activation_alpha": 1.702, "activation_beta": 1.0, "swiglu_limit": 0.7}


def check_moe(weights, logits=LOGITS, **options):
    check_forms("MoE", [X, logits, *weights], domain=MICROSOFT, weights=range(2, 8), **options)


@pytest.mark.parametrize("activation", ["relu", "gelu", "silu", "identity"])
@pytest.mark.parametrize(("k", "normalize"), [(1, 0), (2, 1), (4, 0)])
def test_moe(activation, k, normalize):
    weights = [FC1, noise(EXPERTS, INNER), FC2, noise(EXPERTS, HIDDEN)]
    check_moe(weights, k=k, normalize_routing_weights=normalize, activation_type=activation)


def test_interleaved_swiglu():
    check_moe([FUSED, noise(EXPERTS, 2 * INNER), FC2], k=2, swiglu_fusion=1, **SWIGLU)


def test_ties_go_as_in_onnxruntime():
    check_moe([FC1, None, FC2], np.round(LOGITS / 2), k=2)


def test_weights_may_be_inputs():
    check(*single_node("MoE", [X[0], LOGITS[:3], FC1, None, FC2], domain=MICROSOFT, k=2))


def mixture(shares, combine):
    """The sum of all experts' results times `shares`."""
    gate, linear = (np.einsum("bsh,eih->bsei", X, weight) for weight in (FC1, FC3))
    return [np.einsum("bsei,ehi,bse->bsh", combine(gate, linear), FC2, shares.reshape(2, 3, -1)).astype(np.float32)]


def best_shares(k):
    return np.where(np.sort(LOGITS)[:, -k, None] <= LOGITS, softmax(LOGITS, 1), 0)


def swiglu(gate, linear):
    gate = np.minimum(gate, 0.7)
    return gate * expit(1.702 * gate) * (linear.clip(-0.7, 0.7) + 1)


@pytest.mark.parametrize(
    ("weights", "attributes", "combine"),
    [
        ([FC1, None, FC2, None, FC3], {"activation_type": "silu"}, lambda g, u: g * expit(g) * u),
        ([FC1, None, FC2, None, FC3], SWIGLU, swiglu),
        ([FUSED, None, FC2], {**SWIGLU, "swiglu_fusion": 2}, swiglu),
        (
            [FUSED, None, FC2],
            {**SWIGLU, "swiglu_fusion": 2, "swiglu_limit_after_activation": 1},
            lambda g, u: np.minimum(g * expit(1.702 * g), 0.7) * (u.clip(-0.7, 0.7) + 1),
        ),
        (
            [FUSED, None, FC2],
            {"activation_type": "geglu", "swiglu_fusion": 2},
            lambda g, u: g * (1 + np.tanh(np.sqrt(2 / np.pi) * (g + 0.044715 * g**3))) / 2 * u,
        ),
        ([FC1, None, FC2], {"activation_type": "relu2"}, lambda g, _: np.maximum(g, 0) ** 2),
    ],
)
def test_gated_experts(weights, attributes, combine):
    check_moe(weights, k=2, judge=lambda *_: mixture(best_shares(2), combine), **attributes)


def test_the_sparse_mixer_weighs_a_pick_against_its_close_rivals():
    logits = np.tile(np.float32([[1, 5, 4.95, -3], [2, -1, 0, 7]]), (3, 1))
    shares = np.tile([[0, expit(0.05), 1, 0], [1, 0, 0, 1]], (3, 1))
    want = mixture(shares, lambda gate, _: np.maximum(gate, 0))
    check_moe([FC1, None, FC2], logits, k=2, use_sparse_mixer=1, judge=lambda *_: want)


def test_an_expert_that_no_token_chose_is_not_computed():
    poisoned = FC1.copy()
    poisoned[[0, 3]] = np.nan
    logits = np.float32([[0, 2, 1, 0], [0, 1, 2, 0]] * 3)
    model, feed = single_node("MoE", [X, logits, poisoned, None, FC2], constant=(2, 4), domain=MICROSOFT)
    check(model, feed)
    assert sum(call.op == "FullConnection" for call in calls(model, feed)) == 4


def packed(codes, bits):
    fields = codes.reshape(*codes.shape[:-1], -1, 8 // bits) << np.arange(0, 8, bits)
    return fields.sum(-1).astype(np.uint8)


def quantized_layer(rows, depth, bits, block_size):
    """The codes, scales, biases and zero points."""
    rng = np.random.default_rng([rows, depth])
    blocks = (EXPERTS, rows, depth // block_size) if block_size else (EXPERTS, rows)
    codes, zero_points = (packed(rng.integers(0, 2**bits, shape), bits) for shape in ((EXPERTS, rows, depth), blocks))
    return codes, rng.uniform(0.1, 0.4, blocks).astype(np.float32) / 2**bits, noise(EXPERTS, rows), zero_points


def qmoe_operands(bits, block_size, *, hidden=64, fusion=1, zero_points=False):
    fc1, fc2 = quantized_layer(fusion * 128, hidden, bits, block_size), quantized_layer(hidden, 128, bits, block_size)
    zeros = [fc1[3], fc2[3]] if zero_points else [None, None]
    return [noise(6, hidden), LOGITS, *fc1[:3], *fc2[:3], None, None, None, *zeros, None]


def check_qmoe(operands, **options):
    check_forms("QMoE", operands, domain=MICROSOFT, weights=range(2, 14), k=2, **options)


@pytest.mark.parametrize(("bits", "block_size"), [(4, None), (8, None), (4, 32), (2, 16)])
@pytest.mark.parametrize("zero_points", [False, True])
def test_qmoe(bits, block_size, zero_points):
    operands = qmoe_operands(bits, block_size, fusion=2, zero_points=zero_points)
    options = {"swiglu_fusion": 1, "normalize_routing_weights": 1, **SWIGLU}
    check_qmoe(operands, expert_weight_bits=bits, block_size=block_size, **options)


@pytest.mark.parametrize("normalize", [0, 1])
def test_qmoe_with_weights_of_its_own_for_mixing(normalize):
    check_qmoe([*qmoe_operands(4, None), abs(noise(6, EXPERTS, seed=1))], normalize_routing_weights=normalize)


def test_qmoe_does_not_normalise_unless_told():
    operands = qmoe_operands(8, None)
    fc1, fc2 = ((operands[i] - np.float32(128)) * operands[i + 1][..., None] for i in (2, 5))
    floats = [*operands[:2], fc1, operands[4], fc2, operands[7]]
    want = by_onnxruntime(*single_node("MoE", floats, domain=MICROSOFT, k=2))
    check_qmoe(operands, expert_weight_bits=8, judge=lambda *_: want)


def test_quantised_experts_stay_small():
    operands = qmoe_operands(4, 64, hidden=1024)
    model, _ = single_node("QMoE", operands, constant=range(2, 14), domain=MICROSOFT, block_size=64)
    assert len(convert(model)) < 1.1 * model.ByteSize()


@pytest.mark.parametrize(
    ("weights", "attributes", "message"),
    [
        ([FC1, None, FC2], {"k": 5}, "k is 5, but there are 4 experts"),
        ([FUSED, None, FC2], {}, "do not hold 64 by 32"),
        ([FC1[:2], None, FC2], {}, "number of experts"),
        ([FC1, None, FC2], {"activation_type": "mish"}, "mish"),
    ],
)
def test_a_wrong_mixture_is_refused_with_its_cause(weights, attributes, message):
    with pytest.raises(linnet.Error, match=message):
        convert(single_node("MoE", [X, LOGITS, *weights], domain=MICROSOFT, **attributes)[0])
