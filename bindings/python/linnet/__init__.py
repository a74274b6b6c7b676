"""Linnet, a small, fast inference runtime for ONNX and TFLite models.

linnet.convert("model.onnx", "model.lnt")
outputs = linnet.Session("model.lnt").run(None, {"image": array})
"""

import importlib
from typing import TYPE_CHECKING, Any

from linnet._core import Session, Trainer, __version__, convert, isa, load_plugin, onnx_operators, tflite_operators
from linnet._quantize import quantize
from linnet._records import (
    Answer,
    CancelledError,
    CheckReport,
    Error,
    LayerReport,
    LimitError,
    NotFiniteError,
    OnnxOperator,
    ProfileEntry,
    QuantizationReport,
    Report,
    Segment,
    ValueInfo,
)
from linnet._text import Generator, Tokenizer

if TYPE_CHECKING:
    from linnet import backend as backend
    from linnet import onnxruntime as onnxruntime
    from linnet._verify import verify as verify

__all__ = [
    "Answer",
    "CancelledError",
    "CheckReport",
    "Error",
    "Generator",
    "LayerReport",
    "LimitError",
    "NotFiniteError",
    "OnnxOperator",
    "ProfileEntry",
    "QuantizationReport",
    "Report",
    "Segment",
    "Session",
    "Tokenizer",
    "Trainer",
    "ValueInfo",
    "__version__",
    "convert",
    "isa",
    "load_plugin",
    "onnx_operators",
    "quantize",
    "tflite_operators",
]


def __getattr__(name: str) -> Any:
    """These load on first use: two need onnx, which the rest does without, and onnxruntime takes time."""
    if name in ("backend", "onnxruntime"):
        return importlib.import_module(f"linnet.{name}")
    if name == "verify":
        return importlib.import_module("linnet._verify").verify
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
