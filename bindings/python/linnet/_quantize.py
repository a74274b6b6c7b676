"""linnet.quantize."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

from linnet._core import convert
from linnet._records import Error, Quantization, Report


def quantize(
    source: str | PathLike[str],
    target: str | PathLike[str],
    mode: Literal["int8", "dynamic", "int4", "fp16"] = "int8",
    calibration: Iterable[Mapping[str, Any]] | None = None,
    *,
    weight_bits: int = 8,
    max_error: float | None = None,
    **options: Any,
) -> Report:
    """Converts a model with its weights and arithmetic in fewer bits. The other options are those of `convert`.

    `calibration` holds typical feeds, as `Session.run` takes them. With `max_error`, the most sensitive layers stay in
    float32 until no output has a larger relative L2 error on those.
    """
    feeds = [] if calibration is None else list(calibration)
    if isinstance(calibration, Mapping | str) or not all(hasattr(feed, "keys") for feed in feeds):
        raise TypeError("calibration is a list of feeds, each a mapping from names to arrays")
    if calibration is not None and not feeds:
        raise Error("calibration is empty; give at least one feed")
    return convert(source, target, _quantization=Quantization(mode, feeds, weight_bits, max_error), **options)
