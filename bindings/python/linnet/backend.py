"""The onnx.backend interface.

outputs = linnet.backend.prepare(onnx.load("model.onnx"), threads=2).run([array])
"""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from linnet._core import Session, convert
from linnet._records import Error


def _name_inputs(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise Error(f"{len(values)} inputs are given, but the model takes {len(names)}: {', '.join(names)}")
    return dict(zip(names, values, strict=True))


def _declare(name: str, value: Any) -> onnx.ValueInfoProto:
    array = np.asarray(value)
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


class BackendRep(base.BackendRep):
    """A converted model, ready to run."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._input_names = [info.name for info in session.inputs]
        self._outputs = base.namedtupledict("Outputs", [info.name for info in session.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list in the model's order, a dict, or one array. The result is indexed by position or by name."""
        if kwargs:
            raise TypeError(f"run takes no options, but is given {', '.join(kwargs)}")
        return self._outputs(*self.session.run(None, _name_inputs(self._input_names, inputs)))


class Backend(base.Backend):
    """Converts a model into a temporary file, and runs that."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Takes `threads` and `provider` as Session does. The other options are those of convert."""
        if not cls.supports_device(device):
            raise Error(f'Linnet runs on "CPU", not on "{device}"')
        session_options = {key: kwargs.pop(key) for key in ("threads", "provider") if key in kwargs}
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "model.onnx"), Path(folder, "model.lnt")
            source.write_bytes(model.SerializeToString())
            convert(source, target, **kwargs)
            return BackendRep(Session(target.read_bytes(), **session_options))

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """Runs one node on tensors, at `opset_version` of its domain. The default is the latest standard opset."""
        feed = _name_inputs([name for name in node.input if name], inputs)
        graph = helper.make_graph(
            [node],
            node.op_type,
            [_declare(name, value) for name, value in feed.items()],
            [onnx.ValueInfoProto(name=name) for name in node.output if name],
        )
        opset = helper.make_opsetid(node.domain, kwargs.pop("opset_version", onnx.defs.onnx_opset_version()))
        return cls.run_model(helper.make_model(graph, opset_imports=[opset]), feed, device, **kwargs)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
