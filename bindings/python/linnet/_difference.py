"""Measures and describes how a value of Linnet's differs from onnxruntime's."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A few roundings of a float16.
_HALF_TOLERANCE = 4e-3
_RARE = 0.01


class Difference(NamedTuple):
    error: float = 0.0
    """The relative L2 error of floats. It is infinite for any other kind of difference."""
    description: str = ""
    least_tolerance: float = 0.0
    """What the precision of the type explains."""
    is_rare_and_by_one: bool = False

    def is_within(self, tolerance: float) -> bool:
        return self.error <= max(tolerance, self.least_tolerance)


def _contrast(what: str, got: object, want: object) -> str:
    return f"{what} is {got!s} in Linnet and {want!s} in onnxruntime"


def measure(got: Any, want: Any, floor: float = 0.0) -> Difference:
    """Takes arrays, None, or lists or dictionaries of them. Errors are relative to at least `floor` an element."""
    if got is None or want is None:
        return Difference() if got is want else Difference(math.inf, "only one of the two is an empty optional")
    if isinstance(want, dict):
        if got.keys() != want.keys():
            return Difference(math.inf, _contrast("the list of keys", list(got), list(want)))
        return measure(np.array([got[key] for key in want]), np.array(list(want.values())))
    if isinstance(want, list):
        if len(got) != len(want):
            return Difference(math.inf, _contrast("its length", len(got), len(want)))
        return max(map(measure, got, want), default=Difference())
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return Difference(
            math.inf, _contrast("it", f"{got.dtype} {list(got.shape)}", f"{want.dtype} {list(want.shape)}")
        )
    unequal = (got != want) & ((got == got) | (want == want))  # NaN matches NaN.
    if not unequal.any():
        return Difference()
    if want.dtype.kind == "f":
        return _measure_floats(got, want, unequal, floor)
    count = np.count_nonzero(unequal)
    by_one = want.dtype.kind in "iu" and bool((np.maximum(got, want) - np.minimum(got, want) == unequal).all())
    return Difference(
        math.inf,
        f"{count} of {want.size} elements are unequal; {_worst_element(got, want, unequal)}",
        is_rare_and_by_one=by_one and count <= math.ceil(_RARE * want.size),
    )


def _measure_floats(got: NDArray[Any], want: NDArray[Any], unequal: NDArray[Any], floor: float) -> Difference:
    gaps = np.zeros(want.shape)
    gaps[unequal] = np.abs(got[unequal].astype(np.float64) - want[unequal])
    gaps[np.isnan(gaps)] = math.inf
    size = max(float(np.linalg.norm(want[np.isfinite(want)].astype(np.float64))), floor * math.sqrt(want.size))
    # Kernels may flush what is below the normal range to zero.
    error = float(np.linalg.norm(gaps.ravel())) / max(size, float(np.finfo(want.dtype).tiny / np.finfo(want.dtype).eps))
    return Difference(
        error,
        f"its relative L2 error is {error:.2g}; {_worst_element(got, want, gaps)}",
        _HALF_TOLERANCE if want.dtype == np.float16 else 0.0,
    )


def _worst_element(got: NDArray[Any], want: NDArray[Any], gaps: NDArray[Any]) -> str:
    index = np.unravel_index(np.argmax(gaps), want.shape)
    return _contrast(f"element {[int(position) for position in index]}", got[index], want[index])
