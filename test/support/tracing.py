"""Writes a model as a Python function, and tells which steps are left of it after conversion.

assert steps(lambda x: x * op.Sigmoid(x), (2, 3)) == "Activation"
"""

import numpy as np

from harness import calls, check, make_model, node, noise


class Tensor:
    """The result of an operator, or an input if it has none. Other operands may be numbers, lists, arrays or None."""

    __array_ufunc__ = None

    def __init__(self, op_type=None, operands=(), attributes=None):
        self.op_type, self.operands, self.attributes = op_type, operands, attributes or {}
        self.siblings = [self]

    def __neg__(self):
        return op.Neg(self)

    def __pow__(self, exponent):
        return op.Pow(self, float(exponent))

    def transpose(self, *perm):
        return op.Transpose(self, perm=perm)

    def reshape(self, *shape):
        """Sizes are numbers, or vectors of one element."""
        return op.Reshape(self, op.Concat(*[size if isinstance(size, Tensor) else [size] for size in shape], axis=0))

    def size(self, axis):
        return op.Gather(op.Shape(self), [axis])

    def cut(self, axis, start, end=2**62, step=1):
        return op.Slice(self, [start], [end], [axis], [step])


for method, op_type in {"add": "Add", "sub": "Sub", "mul": "Mul", "truediv": "Div"}.items():
    setattr(Tensor, f"__{method}__", lambda a, b, op_type=op_type: Tensor(op_type, (a, b)))
    setattr(Tensor, f"__r{method}__", lambda a, b, op_type=op_type: Tensor(op_type, (b, a)))


class Operators:
    def __getattr__(self, op_type):
        def apply(*operands, outputs=1, **attributes):
            results = [Tensor(op_type, operands, attributes) for _ in range(outputs)]
            for result in results:
                result.siblings = results
            return results if outputs > 1 else results[0]

        return apply


op = Operators()


def weights(*shape, seed=0):
    """Scaled so that a layer keeps its values near 1."""
    return noise(*shape, seed=seed) / np.float32(np.sqrt(np.prod(shape[1:])))


def conv(x, inputs, outputs, size=3, *, axes=2, seed=0, **attributes):
    weight = weights(outputs, inputs // attributes.get("group", 1), *[size] * axes, seed=seed)
    return op.Conv(x, weight, noise(outputs, seed=seed), **{"pads": [size // 2] * 2 * axes, **attributes})


def linear(x, inputs, outputs, seed=0):
    return op.MatMul(x, weights(outputs, inputs, seed=seed).T) + noise(outputs, seed=seed)


def trace(function, feed, shapes=None):
    inputs = [Tensor() for _ in feed]
    names, nodes, constants = dict(zip(inputs, feed, strict=True)), [], {}

    def name_of(operand):
        if operand is None:
            return ""
        if not isinstance(operand, Tensor):
            name = f"c{len(constants)}"
            constants[name] = np.float32(operand) if isinstance(operand, float) else operand
            return name
        if operand not in names:
            operands = [name_of(each) for each in operand.operands]
            for result in operand.siblings:
                names[result] = f"t{len(names)}"
            nodes.append(
                node(operand.op_type, operands, [names[each] for each in operand.siblings], **operand.attributes)
            )
        return names[operand]

    results = function(*inputs)
    outputs = [name_of(result) for result in (results if isinstance(results, tuple) else [results])]
    domains = {each.domain: 1 for each in nodes if each.domain}
    return make_model(nodes, feed, outputs, constants=constants, shapes=shapes, domains=domains)


def steps(function, *inputs, varying=()):
    """Checks the model against ONNX Runtime, and lists the primitives that run, without their "Fusion".

    An input is an array or a shape, and the axes in `varying` are left open. A copy of a view shows as the
    view's primitive.
    """
    feed = {f"x{i}": noise(*x, seed=i + 1) if isinstance(x, tuple) else x for i, x in enumerate(inputs)}
    shapes = {
        name: [None if axis in varying else size for axis, size in enumerate(x.shape)] for name, x in feed.items()
    }
    model = trace(function, feed, shapes)
    check(model, feed)
    return " ".join(call.op.removesuffix("Fusion") for call in calls(model, feed, provider="reference"))
