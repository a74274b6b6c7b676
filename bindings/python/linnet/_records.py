"""The plain Python types that the extension module hands out."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple


class Error(Exception):
    """A bad model or input. The message names the cause."""

    __module__ = "linnet"


class LimitError(Error):
    """The work is beyond a limit, which the message names."""

    __module__ = "linnet"


class CancelledError(Error):
    """The run was cancelled, or passed its timeout."""

    __module__ = "linnet"


class NotFiniteError(Error):
    """A loss or a gradient is not finite. The weights are as they were."""

    __module__ = "linnet"


class _Declaration(NamedTuple):
    name: str
    dtype: str
    """NumPy's name for the element type, or that of ml_dtypes; "string" for text."""
    shape: list[int | str | None] | None
    """A size that may vary is its name, or None. The whole is None if the rank is unknown."""
    containers: tuple[Literal["list", "optional"], ...]
    """From the outside in. A plain tensor has none."""


class ValueInfo(_Declaration):
    """What a model declares of an input or an output. The tuple has what every tensor has."""

    alias: str | None = None
    """A second name, such as a TFLite signature gives."""
    scale: float = 0.0
    """For a quantised tensor, real = (stored - zero_point) * scale. The scale is 0 for any other."""
    zero_point: int = 0

    def __repr__(self) -> str:
        more = "".join(f", {name}={value!r}" for name, value in vars(self).items() if value)
        return f"{super().__repr__()[:-1]}{more})"


class Segment(NamedTuple):
    """A phrase of speech, with its times in seconds."""

    text: str
    start: float
    end: float


class Answer(NamedTuple):
    """What a generator has read and written for one answer."""

    prompt_ids: list[int]
    reused: int
    """How many of those it had read before."""
    ids: list[int]
    """With the stop token, if one came."""
    prompt_seconds: float
    decoding_seconds: float
    language: str | None
    is_cut_off: bool
    """Whether it ended at max_tokens, or at the end of the context."""


class ProfileEntry(NamedTuple):
    """One call of a kernel."""

    node: str
    op: str
    provider: str
    kernel: str
    start_seconds: float
    seconds: float
    flops: float
    bytes: float
    threads: int


class CheckReport(NamedTuple):
    """What the converter's check of its own work covered."""

    comparable: int
    compared: int
    worst_error: float
    """The largest relative L2 error among the compared tensors."""
    summary: str


class Quantization(NamedTuple):
    """What `quantize` asks of the converter."""

    mode: str
    calibration: Sequence[Mapping[str, Any]]
    weight_bits: int
    max_error: float | None


class LayerReport(NamedTuple):
    """What quantisation did to one layer."""

    name: str
    op: str
    format: str
    note: str
    error: float | None
    """The relative L2 error of its own result when quantised, on the float model's inputs to it."""
    bytes_before: int
    bytes_after: int
    seconds_before: float
    seconds_after: float


class QuantizationReport(NamedTuple):
    """What quantisation did to a model. Times are of one run on one thread."""

    layers: list[LayerReport]
    error: float | None
    """Of the worst output: the RMS of the samples' relative L2 errors, or the share of labels that change.

    None if the model could not be run.
    """
    samples: int
    """0 if the inputs were made up."""
    bytes_before: int
    seconds_before: float
    seconds_after: float


class Report(NamedTuple):
    """The result of a conversion."""

    notes: list[str]
    source_nodes: int
    nodes: int
    file_size: int
    check: CheckReport
    quantization: QuantizationReport | None


class OnnxOperator(NamedTuple):
    """An operator that the converter knows."""

    domain: str
    name: str
    note: str
    """Its limits; for one that is not supported, what to do instead."""
    supported: bool
