"""Writes TFLite's operators that call subgraphs. A subgraph is a function of its graph and its parameters."""

import numpy as np
from tflite_writer import Tensor, options, schema

TYPE_NAMES = {number: name for name, number in vars(schema.TensorType).items() if name.isupper()}


def like(graph, tensor, *, is_parameter=False, **changes):
    """A new tensor that is declared as another is."""
    declared = tensor.declared
    fields = {"shape": declared.shape, "shapeSignature": declared.shapeSignature, **changes}
    made = (graph.parameter if is_parameter else graph.tensor)(TYPE_NAMES[declared.type], **fields)
    made.declared.quantization = declared.quantization
    return made


def apply(graph, name, x, *others, **more):
    """An operator whose result is declared as its first operand is."""
    return graph.op(name, x, *others, out=like(graph, x), **more)


def less(graph, x, y):
    return graph.op("LESS", x, y, out=graph.tensor(bool))


def subgraph(caller, function, arguments):
    """Its index and its results."""
    graph = caller.model.graph()
    results = function(graph, *(like(graph, x, is_parameter=True) for x in arguments))
    graph.returning(*results)
    return graph.index, results


def branch(graph, condition, then, otherwise, *arguments):
    (first, results), (second, _) = (subgraph(graph, function, arguments) for function in (then, otherwise))
    settings = options("If", thenSubgraphIndex=first, elseSubgraphIndex=second)
    return graph.op("IF", condition, *arguments, out=[like(graph, y) for y in results], options=settings)


def loop(graph, condition, body, *starts):
    starts = [x if isinstance(x, Tensor) else graph.constant(x) for x in starts]
    (first, _), (second, _) = (subgraph(graph, function, starts) for function in (condition, body))
    settings = options("While", condSubgraphIndex=first, bodySubgraphIndex=second)
    return graph.op("WHILE", *starts, out=[like(graph, x) for x in starts], options=settings)


def repeat(graph, count, step, *starts):
    """A loop that calls `step(graph, index, *values)` `count` times. Returns the last values."""

    def body(inner, index, limit, *values):
        return [apply(inner, "ADD", index, np.int32(1)), limit, *step(inner, index, *values)]

    return loop(graph, lambda inner, index, limit, *_: [less(inner, index, limit)], body, np.int32(0), count, *starts)[
        2:
    ]


def call_once(graph, function):
    index, _ = subgraph(graph, function, [])
    graph.op("CALL_ONCE", out=[], options=options("CallOnce", initSubgraphIndex=index))
