"""What the converter says that it knows."""

import onnx

import linnet


def test_every_onnx_operator_is_converted_or_comes_with_advice():
    known = {(op.domain, op.name) for op in linnet.onnx_operators() if op.supported or op.note}
    assert {(schema.domain, schema.name) for schema in onnx.defs.get_all_schemas()} - known == set()
