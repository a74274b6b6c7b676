"""ONNX's element types: their numbers, ONNX Runtime's names for them, and NumPy's."""

import importlib
from typing import Any, NamedTuple

import numpy as np


class ElementType(NamedTuple):
    number: int
    name: str
    linnet_name: str
    """Also that of NumPy or ml_dtypes, but for "string"."""
    is_packed: bool = False
    """Whether ONNX has several elements in a byte, where an array has one."""

    @property
    def in_numpy(self) -> bool:
        return self.number < _FIRST_OF_ML_DTYPES

    @property
    def dtype(self) -> np.dtype[Any]:
        if not self.in_numpy:
            # It registers its types with NumPy.
            importlib.import_module("ml_dtypes")
        return np.dtype("object" if self.name == "string" else self.linnet_name)


_FIRST_OF_ML_DTYPES = 16
_TYPES = [
    ElementType(1, "float", "float32"),
    ElementType(2, "uint8", "uint8"),
    ElementType(3, "int8", "int8"),
    ElementType(4, "uint16", "uint16"),
    ElementType(5, "int16", "int16"),
    ElementType(6, "int32", "int32"),
    ElementType(7, "int64", "int64"),
    ElementType(8, "string", "string"),
    ElementType(9, "bool", "bool"),
    ElementType(10, "float16", "float16"),
    ElementType(11, "double", "float64"),
    ElementType(12, "uint32", "uint32"),
    ElementType(13, "uint64", "uint64"),
    ElementType(16, "bfloat16", "bfloat16"),
    ElementType(17, "float8e4m3fn", "float8_e4m3fn"),
    ElementType(18, "float8e4m3fnuz", "float8_e4m3fnuz"),
    ElementType(19, "float8e5m2", "float8_e5m2"),
    ElementType(20, "float8e5m2fnuz", "float8_e5m2fnuz"),
    ElementType(21, "uint4", "uint4", is_packed=True),
    ElementType(22, "int4", "int4", is_packed=True),
    ElementType(23, "float4e2m1", "float4_e2m1fn", is_packed=True),
    ElementType(24, "float8e8m0", "float8_e8m0fnu"),
    ElementType(25, "uint2", "uint2", is_packed=True),
    ElementType(26, "int2", "int2", is_packed=True),
]
BY_NUMBER = {element.number: element for element in _TYPES}
BY_LINNET_NAME = {element.linnet_name: element for element in _TYPES}
STRING = BY_LINNET_NAME["string"]
# NumPy takes microseconds to name a dtype, and much less to hash one.
_BY_DTYPE = {element.dtype: element for element in _TYPES if element.in_numpy}


def element_type_of(dtype: np.dtype[Any]) -> ElementType:
    element = STRING if dtype.kind in "OSUT" else _BY_DTYPE.get(dtype) or BY_LINNET_NAME.get(dtype.name)
    if element is None:
        raise RuntimeError(f"no model takes an array of type {dtype}")
    return element
