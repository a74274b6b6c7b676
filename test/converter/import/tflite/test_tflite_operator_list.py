"""What the converter says that it knows of TFLite, against what LiteRT's interpreter has kernels for."""

from tflite_writer import LiteRt, Model, schema

import linnet

BUILTINS = {name for name in vars(schema.BuiltinOperator) if name.isupper()}
LEFT_OUT = {"STABLEHLO_RNG_BIT_GENERATOR": "its results are the bits of XLA's own generators"}
CUSTOMS = {
    "AudioSpectrogram",
    "Convolution2DTransposeBias",
    "MaxPoolingWithArgmax2D",
    "MaxUnpooling2D",
    "Mfcc",
    "TFLite_Detection_PostProcess",
    "aeq.hadamard_rotation",
}


def litert_has(name, version):
    """LiteRT looks up every operator code as it loads a file, even one that no node uses."""
    model = Model()
    model.code(name, version)
    try:
        LiteRt(model.returning(model.main.tensor()))
    except ValueError as error:
        assert "Didn't find op for builtin opcode" in str(error)
        return False
    return True


def listed(domain):
    return {op.name: op for op in linnet.tflite_operators() if op.domain == domain}


def test_every_builtin_is_converted_or_comes_with_advice():
    assert {name for name, op in listed("").items() if op.supported or op.note} == BUILTINS


def test_only_what_litert_refuses_and_a_short_list_are_not_converted():
    # CUSTOM is no operator, but says that one is named by a string. BROADCAST_TO starts at version 2.
    operators = BUILTINS - {"CUSTOM"}
    refused = {name for name in operators if not litert_has(name, 1) and not litert_has(name, 2)}
    assert refused.isdisjoint(LEFT_OUT)
    assert {name for name, op in listed("").items() if not op.supported} & operators == refused | set(LEFT_OUT)


def test_the_custom_operators_of_ordinary_files_are_converted():
    assert {name for name, op in listed("custom").items() if op.supported} >= CUSTOMS
