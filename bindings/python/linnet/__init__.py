"""Linnet, a small, fast inference runtime for ONNX models.

linnet.convert("model.onnx", "model.lnt")
outputs = linnet.Session("model.lnt").run(None, {"image": array})
"""

from linnet._core import Session, __version__, convert, isa, onnx_operators
from linnet._records import CheckReport, Error, OnnxOperator, ProfileEntry, Report, ValueInfo

__all__ = [
    "CheckReport",
    "Error",
    "OnnxOperator",
    "ProfileEntry",
    "Report",
    "Session",
    "ValueInfo",
    "__version__",
    "convert",
    "isa",
    "onnx_operators",
]
