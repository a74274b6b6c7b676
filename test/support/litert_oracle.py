"""Runs one operator in LiteRT, from which many primitives take their meaning."""

import numpy as np
import tflite_writer


def litert(name, inputs, output_types, options=None, **settings):
    """`name` is that of a builtin, with `options` naming its table, or else of a custom operator."""
    model = tflite_writer.Model()
    main = model.main
    operands = [main.input(x.astype(np.float32) if x.dtype == np.float64 else x) for x in map(np.asarray, inputs)]
    results = [main.tensor(dtype, [1]) for dtype in output_types]
    if options:
        main.op(
            name, *operands, out=results, options=tflite_writer.options(options.removesuffix("Options"), **settings)
        )
    else:
        main.op(name, *operands, out=results, custom=settings)
    outputs = tflite_writer.LiteRt(model.returning(*results)).run(main.feed)
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
