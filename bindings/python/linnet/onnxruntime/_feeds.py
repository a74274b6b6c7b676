"""Checks the values of a feed by ONNX Runtime's rules, which are stricter than linnet.Session's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._element_types import STRING, ElementType, element_type_of
from linnet.onnxruntime._metadata import ValueType
from linnet.onnxruntime._values import OrtValue


def _as_texts(array: NDArray[Any]) -> NDArray[Any]:
    """Tables from pandas have NaN and numbers among their texts."""
    texts = [item if isinstance(item, str | bytes) else str(item) for item in array.flat]
    return np.array(texts, object).reshape(array.shape)


def _from_list(name: str, values: list[Any], element: ElementType) -> NDArray[Any]:
    """A list takes the model's type, and loses its fractions to an integer one. It never wraps around or overflows."""
    try:
        with np.errstate(all="ignore"):
            array = np.array(values, element.dtype)
            if array.dtype.kind in "Ob":
                return array
            given = np.array(values, np.float64)
            kept = array == np.trunc(given) if "int" in element.name else np.isfinite(array) == np.isfinite(given)
    except (ValueError, TypeError, OverflowError) as error:
        raise RuntimeError(f'input "{name}" is a list that makes no tensor of type {element.name}: {error}') from None
    if not kept.all():
        raise RuntimeError(f'input "{name}" has type {element.name}, which cannot hold {given[~kept][0]}')
    return array


def _fits(shape: tuple[int, ...], declared: ValueType) -> bool:
    # ONNX Runtime takes any shape for a scalar.
    if not declared.sizes:
        return True
    pairs = zip(shape, declared.sizes, strict=False)
    return len(shape) == len(declared.sizes) and all(got == size for got, size in pairs if isinstance(size, int))


def _checked_tensor(name: str, value: Any, declared: ValueType) -> NDArray[Any]:
    if isinstance(value, list):
        value = _from_list(name, value, declared.element)
    if not isinstance(value, np.ndarray):
        kind = errors.InvalidArgument if isinstance(value, dict) else errors.Fail if value is None else RuntimeError
        raise kind(f'input "{name}" is of type {type(value).__name__}, but the model takes an array')
    if (element := element_type_of(value.dtype)) is not declared.element:
        raise errors.InvalidArgument(f'input "{name}" is a tensor({element.name}), but the model takes a {declared}')
    if not _fits(value.shape, declared):
        sizes = list(declared.sizes or ())
        raise errors.InvalidArgument(f'input "{name}" has shape {list(value.shape)}, but the model takes {sizes}')
    return _as_texts(value) if value.dtype.kind == "O" else value


def checked_value(name: str, value: Any, declared: ValueType) -> Any:
    """Returns it as a linnet.Session takes it."""
    if isinstance(value, OrtValue):
        value = value._value
    if declared.outermost == "tensor":
        return _checked_tensor(name, value, declared)
    if declared.outermost == "optional":
        return None if value is None else checked_value(name, value, declared.item)
    if not isinstance(value, list):
        raise errors.InvalidArgument(f'input "{name}" is of type {type(value).__name__}, but the model takes a list')
    return [checked_value(name, item, replace(declared.item, sizes=None)) for item in value]


def vectorized(name: str, value: Any, declared: ValueType, vocabulary: Sequence[int | str]) -> NDArray[Any]:
    """DictVectorizer's result: a row with the value of each key of the vocabulary."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    key_type = str if declared.containers[0] == f"map({STRING.name}," else int | np.integer
    if not isinstance(value, dict) or not all(isinstance(key, key_type) for key in value):
        raise errors.InvalidArgument(f'input "{name}" must be a dict that is a {declared}')
    absent = "" if declared.element is STRING else 0
    return _checked_tensor(name, [[value.get(key, absent) for key in vocabulary]], ValueType(declared.element))
