"""OrtValue: an array, or a result of another kind, with its ONNX type."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from linnet.onnxruntime._element_types import BY_NUMBER, STRING, element_type_of
from linnet.onnxruntime._metadata import ValueType
from linnet.onnxruntime._providers import OrtMemoryInfo, require_cpu


def _dtype_of(element_type: int | DTypeLike) -> np.dtype[Any]:
    """Of a tensor that is plain memory, by ONNX's number or NumPy's type."""
    element = BY_NUMBER.get(element_type) if isinstance(element_type, int) else element_type_of(np.dtype(element_type))
    if element is None or element is STRING or element.is_packed:
        raise RuntimeError(f"an OrtValue is made of numbers that fill whole bytes, and not of type {element_type}")
    return element.dtype


class OrtValue:
    """It shares the memory of a contiguous array that it is made from."""

    def __init__(self, value: Any, value_type: ValueType | None = None) -> None:
        self._value, self._type = value, value_type

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> Self:
        require_cpu(device_type)
        if not isinstance(numpy_obj, np.ndarray):
            raise RuntimeError(f"an OrtValue is made from an array, and not from a {type(numpy_obj).__name__}")
        return cls(np.asarray(numpy_obj, _dtype_of(numpy_obj.dtype), order="C"))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: NDArray[Any], onnx_element_type: int) -> Self:
        """Reads the array's bits as that type."""
        dtype = _dtype_of(onnx_element_type)
        if dtype.itemsize != data.itemsize:
            raise RuntimeError(f"the elements of an array of {data.dtype} do not have the size of {dtype}")
        return cls(cls.ortvalue_from_numpy(data).numpy().view(dtype))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: int | DTypeLike,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
        memory_info: OrtMemoryInfo | None = None,
    ) -> Self:
        require_cpu(memory_info.name if memory_info else device_type)
        return cls(np.zeros(shape, _dtype_of(element_type)))

    @classmethod
    def from_dlpack(cls, data: Any) -> Self:
        return cls.ortvalue_from_numpy(np.from_dlpack(data))

    @classmethod
    def _at_address(cls, address: int, shape: Sequence[int], element_type: int | DTypeLike) -> Self:
        dtype = _dtype_of(element_type)
        size = math.prod(shape) * dtype.itemsize
        if min(shape, default=0) < 0 or (size > 0 and not address):
            raise RuntimeError(f"there can be no tensor of shape {list(shape)} at the address {address}")
        memory = memoryview((ctypes.c_char * size).from_address(address) if size else bytearray())
        return cls(np.ndarray(shape, dtype, memory))

    def _value_type(self) -> ValueType:
        if self.is_tensor() or self._type is None:
            return ValueType(element_type_of(self.numpy().dtype))
        return self._type.item if self._type.outermost == "optional" else self._type

    def _numbers(self) -> NDArray[Any]:
        _dtype_of(self.numpy().dtype)
        return self.numpy()

    def numpy(self) -> NDArray[Any]:
        if not isinstance(self._value, np.ndarray):
            raise RuntimeError("this OrtValue holds no tensor")
        return self._value.view()

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return self.has_value() and self._value_type().containers == ("seq(",)

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        return str(self._value_type())

    def element_type(self) -> int:
        return self._value_type().element.number

    def device_name(self) -> str:
        return "cpu"

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def update_inplace(self, data: "NDArray[Any] | OrtValue") -> None:
        source, target = data.numpy() if isinstance(data, OrtValue) else data, self.numpy()
        if not isinstance(source, np.ndarray):
            raise TypeError("the new data must be an array or an OrtValue")
        if source.size != target.size or element_type_of(source.dtype) != element_type_of(target.dtype):
            raise RuntimeError(f"{source.size} of {source.dtype} cannot replace {target.size} of {target.dtype}")
        target[...] = source.reshape(target.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.numpy().__dlpack_device__()


def copy_tensors(src: Sequence[OrtValue], dst: Sequence[OrtValue], stream: None = None) -> None:
    for source, target in zip(src, dst, strict=True):
        target.update_inplace(source)
