"""linnet.quantize."""

import pickle
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import IO, Any, Literal

from linnet._core import convert
from linnet._records import Error, Quantization, Report

Feed = Mapping[str, Any]
_NOT_FEEDS = "calibration is a list of feeds, each a mapping from names to arrays"


def _checked(feed: Feed) -> Feed:
    if not hasattr(feed, "keys"):
        raise TypeError(_NOT_FEEDS)
    return feed


class _SpooledFeeds(Sequence[Feed]):
    """Feeds that wait in a file, since the quantiser reads them several times and they may not fit in memory."""

    def __init__(self, feeds: Iterable[Feed], file: IO[bytes]) -> None:
        self._file = file
        self._offsets = []
        for feed in feeds:
            self._offsets.append(file.tell())
            pickle.dump(dict(_checked(feed)), file)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: Any) -> Any:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)


def quantize(
    source: str | PathLike[str],
    target: str | PathLike[str],
    mode: Literal["int8", "dynamic", "int4", "fp16"] = "int8",
    calibration: Iterable[Feed] | None = None,
    *,
    weight_bits: int = 8,
    max_error: float | None = None,
    **options: Any,
) -> Report:
    """Converts a model with its weights and arithmetic in fewer bits. The other options are those of `convert`.

    `calibration` holds typical feeds, as `Session.run` takes them; for a model with state, the steps of a stream. The
    most sensitive layers keep a higher precision, until no output has a larger error on those than `max_error`. In the
    modes int8 and dynamic, that is 0.1 unless it is given.
    """
    if isinstance(calibration, Mapping | str):
        raise TypeError(_NOT_FEEDS)
    with ExitStack() as stack:
        feeds: Sequence[Feed] = []
        if isinstance(calibration, list | tuple):
            feeds = [_checked(feed) for feed in calibration]
        elif calibration is not None:
            feeds = _SpooledFeeds(calibration, stack.enter_context(tempfile.TemporaryFile()))
        if calibration is not None and not feeds:
            raise Error("calibration is empty; give at least one feed")
        return convert(source, target, _quantization=Quantization(mode, feeds, weight_bits, max_error), **options)
