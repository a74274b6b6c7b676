"""Makes this package what `import onnxruntime` gives."""

import importlib
import importlib.metadata
import importlib.util
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from linnet.onnxruntime._environment import VERSION

_NAME = "onnxruntime"
_MODULES = [
    "",
    ".capi",
    ".capi._pybind_state",
    ".capi.onnxruntime_inference_collection",
    ".capi.onnxruntime_pybind11_state",
]


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        return f"Metadata-Version: 2.1\nName: {_NAME}\nVersion: {VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parents[1] / path


class _Finder(importlib.metadata.DistributionFinder):
    """It comes last, so it is asked only for what is not installed, or not in this package."""

    def __init__(self, real_folders: Sequence[str]) -> None:
        self._real_folders = real_folders

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """ONNX Runtime's tools, such as onnxruntime.quantization, are plain Python, and work on top of this package."""
        return PathFinder.find_spec(fullname, self._real_folders) if fullname.rpartition(".")[0] == _NAME else None

    def find_distributions(
        self, context: importlib.metadata.DistributionFinder.Context | None = None
    ) -> Iterator[_Distribution]:
        """Libraries ask for the version of onnxruntime, and some install it if there is none."""
        if context and (context.name or "").lower() == _NAME:
            yield _Distribution()


def install() -> None:
    """From now on, `import onnxruntime` gives this module, whether ONNX Runtime is installed or not."""
    modules = {_NAME + suffix: importlib.import_module(f"linnet.{_NAME}{suffix}") for suffix in _MODULES}
    if sys.modules.get(_NAME) is modules[_NAME]:
        return
    if sys.modules.get(_NAME):
        warnings.warn(
            "onnxruntime is imported already, and the modules that have imported it keep it; call install() earlier",
            RuntimeWarning,
            stacklevel=2,
        )
    real = importlib.util.find_spec(_NAME)
    for name in [name for name in sys.modules if name.startswith(f"{_NAME}.")]:
        del sys.modules[name]
    sys.modules.update(modules)
    sys.meta_path.append(_Finder(list(real.submodule_search_locations or ()) if real else []))
