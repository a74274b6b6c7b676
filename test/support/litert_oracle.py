"""Runs one operator in LiteRT, from which many primitives take their meaning."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

TYPES = {"float32": "FLOAT32", "int32": "INT32", "int64": "INT64", "uint8": "UINT8", "object": "STRING"}


def litert(name, inputs, output_types, options=None, **settings):
    """`name` is that of a builtin, with `options` naming its table, or else of a custom operator."""
    inputs = [x.astype(np.float32) if x.dtype == np.float64 else x for x in map(np.asarray, inputs)]
    described = [(x.dtype, x.shape) for x in inputs] + [(np.dtype(dtype), [1]) for dtype in output_types]
    tensors = [
        schema.TensorT(shape=list(shape), type=getattr(schema.TensorType, TYPES[dtype.name]))
        for dtype, shape in described
    ]
    sources, results = list(range(len(inputs))), list(range(len(inputs), len(tensors)))
    operator = schema.OperatorT(inputs=sources, outputs=results)
    number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    if number == schema.BuiltinOperator.CUSTOM:
        operator.customOptions = list(flexbuffers.Dumps(settings))
    elif options:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
        operator.builtinOptions = getattr(schema, options + "T")(**settings)
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(min(number, 127), name, builtinCode=number)],
        subgraphs=[schema.SubGraphT(tensors, sources, results, [operator])],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    interpreter = Interpreter(
        model_content=bytes(builder.Output()),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    for index, x in zip(sources, inputs, strict=True):
        interpreter.set_tensor(index, x)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(index) for index in results]
    outputs = [np.array([text.decode() for text in y], object) if y.dtype == object else y for y in outputs]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
