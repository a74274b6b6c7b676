"""IOBinding: inputs and outputs that stay in place from run to run."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike, NDArray

from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._options import RunOptions
from linnet.onnxruntime._providers import require_cpu
from linnet.onnxruntime._values import OrtValue

if TYPE_CHECKING:
    from linnet.onnxruntime._session import InferenceSession


def _can_hold(value: OrtValue, result: Any) -> bool:
    return value.is_tensor() and (value._value.shape, value._value.dtype) == (result.shape, result.dtype)


class IOBinding:
    def __init__(self, session: "InferenceSession") -> None:
        self._runner = session._sess
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, OrtValue] = {}
        # The outputs whose memory is the caller's.
        self._preallocated: set[str] = set()

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any] | OrtValue) -> None:
        if not self._runner.takes(name):
            raise RuntimeError(f'the model has no input "{name}"; it has {list(self._runner.inputs)}')
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue._value)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: int | DTypeLike,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """The memory must outlive the binding."""
        require_cpu(device_type)
        self.bind_ortvalue_input(name, OrtValue._at_address(buffer_ptr, shape, element_type))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue
        self._preallocated.add(name)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: int | DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without an address, the first run allocates the output, and later runs write there while its shape stays."""
        require_cpu(device_type)
        if buffer_ptr is None:
            self._outputs[name] = OrtValue(None)
            self._preallocated.discard(name)
        elif element_type is None or shape is None:
            raise ValueError("an output that is bound to an address needs element_type and shape")
        else:
            self.bind_ortvalue_output(name, OrtValue._at_address(buffer_ptr, shape, element_type))

    def get_outputs(self) -> list[OrtValue]:
        """In the order of their binding."""
        return list(self._outputs.values())

    get_outputs_as_ortvaluevector = get_outputs

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [copy.deepcopy(value._value) for value in self._outputs.values()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._preallocated.clear()

    def synchronize_inputs(self) -> None:
        """The CPU has no queue to wait for."""

    def synchronize_outputs(self) -> None:
        """The CPU has no queue to wait for."""

    def _run(self, options: RunOptions | None) -> None:
        """Nothing is written until the run has ended well, so an output may be in the memory of an input."""
        if not self._outputs:
            raise RuntimeError("no output is bound")
        try:
            results = dict(zip(self._outputs, self._runner.run(self._outputs, self._inputs, options), strict=True))
        except (errors.OrtError, ValueError) as error:
            raise RuntimeError(str(error)) from None
        fitting = {
            name
            for name, result in results.items()
            if not self._runner.outputs[name].containers and _can_hold(self._outputs[name], result)
        }
        for name in self._preallocated - fitting:
            made = f"{self._runner.outputs[name]} of shape {list(getattr(results[name], 'shape', ()))}"
            raise RuntimeError(f'output "{name}" is a {made}, but its bound memory has another type or shape')
        for name, result in results.items():
            if name in fitting:
                self._outputs[name]._value[...] = result
            else:
                self._outputs[name] = OrtValue(result, self._runner.outputs[name])
