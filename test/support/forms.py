"""Checks one node in each form that models give it: with constant or computed operands, fixed or symbolic shapes."""

import numpy as np
from onnx.reference import ReferenceEvaluator

from harness import check, make_model, node, oracle

MICROSOFT = "com.microsoft"


def single_node(op, operands, outputs="y", *, constant=(), symbolic=False, opset=22, **attributes):
    """The model and its feed. An operand is an array, or None if absent; `constant` lists positions."""
    given = {f"x{i}": np.asarray(operand) for i, operand in enumerate(operands) if operand is not None}
    constants = {f"x{i}": given[f"x{i}"] for i in constant if f"x{i}" in given}
    feed = {name: value for name, value in given.items() if name not in constants}
    shapes = {name: [f"{name}_{axis}" for axis in range(value.ndim)] for name, value in feed.items()}
    names = [f"x{i}" if f"x{i}" in given else "" for i in range(len(operands))]
    nodes = [node(op, names, outputs, **attributes)]
    domains = {attributes["domain"]: 1} if "domain" in attributes else None
    model = make_model(
        nodes, feed, constants=constants, shapes=shapes if symbolic else None, opset=opset, domains=domains
    )
    return model, feed


def by_onnxruntime(model, feed):
    return oracle(model).run(None, feed)


def by_onnx(model, feed):
    return [np.asarray(output) for output in ReferenceEvaluator(model).run(None, feed)]


def check_forms(op, operands, outputs="y", *, judge=by_onnxruntime, weights=(), atol=1e-5, **options):
    """`judge` gives the expected outputs. The operands at the positions in `weights` always are constants."""
    expected = judge(*single_node(op, operands, outputs, constant=weights, **options))
    for constant in (weights, range(1, len(operands))):
        for symbolic in (False, True):
            model, feed = single_node(op, operands, outputs, constant=constant, symbolic=symbolic, **options)
            check(model, feed, expected, atol=atol, check_inputs=feed)
