from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

from numpy.typing import ArrayLike

from linnet._records import OnnxOperator, ProfileEntry, Quantization, Report, ValueInfo

_Path: TypeAlias = str | PathLike[str]

__version__: str

class Session:
    def __init__(
        self,
        model: _Path | bytes | bytearray | memoryview,
        threads: int = 1,
        provider: str | None = None,
        *,
        profiling: bool = False,
        observer: Callable[[str, Any], object] | None = None,
        printer: Callable[[str, Any], object] | None = None,
        float16_arithmetic: bool = False,
        big_cores: bool = False,
    ) -> None: ...
    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any]) -> list[Any]: ...
    def trim(self) -> None: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def reset_state(self) -> None: ...
    def get_state(self, name: str) -> Any: ...
    def set_state(self, name: str, value: ArrayLike) -> None: ...
    @property
    def state(self) -> list[ValueInfo]: ...
    @property
    def inputs(self) -> list[ValueInfo]: ...
    @property
    def outputs(self) -> list[ValueInfo]: ...
    @property
    def metadata(self) -> dict[str, str]: ...
    @property
    def profile(self) -> list[ProfileEntry]: ...
    @property
    def memory(self) -> int: ...

def convert(
    source: _Path,
    target: _Path,
    *,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    input_values: Mapping[str, ArrayLike] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    extra_outputs: Sequence[str] | None = None,
    expose_all: bool = False,
    custom_ops: bool = False,
    optimize: bool = True,
    check: bool = True,
    check_inputs: Mapping[str, ArrayLike] | None = None,
    check_budget: float = ...,
    progress: Callable[[str, float], object] | None = None,
    state: Mapping[str, str] | Literal["auto"] | None = None,
    _quantization: Quantization | None = None,
) -> Report: ...
def isa() -> str | None: ...
def load_plugin(path: _Path) -> None: ...
def onnx_operators() -> list[OnnxOperator]: ...
