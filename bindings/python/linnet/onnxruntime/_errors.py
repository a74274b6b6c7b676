"""ONNX Runtime's exceptions, and which of them goes with each of Linnet's failures."""
# ruff: noqa: N818 - The names are ONNX Runtime's.

import re

from linnet._core import onnx_operators
from linnet._records import Error


class OrtError(Error):
    """Programs match the start of a message too, so it is in ONNX Runtime's form."""

    status = "1 : FAIL"

    def __str__(self) -> str:
        return f"[ONNXRuntimeError] : {self.status} : {super().__str__()}"


class Fail(OrtError):
    """A model cannot be converted, or a run has failed or was terminated."""


class InvalidArgument(OrtError):
    """A name, a type, a shape or an index does not suit the model."""

    status = "2 : INVALID_ARGUMENT"


class NoSuchFile(OrtError):
    status = "3 : NO_SUCHFILE"


class NoModel(OrtError):
    status = "4 : NO_MODEL"


class EngineError(OrtError):
    status = "5 : ENGINE_ERROR"


class RuntimeException(OrtError):
    status = "6 : RUNTIME_EXCEPTION"


class InvalidProtobuf(OrtError):
    """The bytes are no ONNX model."""

    status = "7 : INVALID_PROTOBUF"


class ModelLoaded(OrtError):
    status = "8 : MODEL_LOADED"


class NotImplemented(OrtError):
    """A valid model or option that Linnet refuses."""

    status = "9 : NOT_IMPLEMENTED"


class InvalidGraph(OrtError):
    """A node is not one of ONNX's."""

    status = "10 : INVALID_GRAPH"


class EPFail(OrtError):
    status = "11 : EP_FAIL"


class ModelLoadCanceled(OrtError):
    status = "12 : MODEL_LOAD_CANCELED"


class NotFound(OrtError):
    status = "14 : NOT_FOUND"


def _unknown_operator_class(operator: str) -> type[OrtError]:
    domain, _, name = operator.rpartition(".")
    if domain == "com.microsoft" or any((op.domain, op.name) == (domain, name) for op in onnx_operators()):
        return NotImplemented
    return Fail if domain else InvalidGraph


def conversion_error(message: str) -> OrtError:
    if unknown := re.search(r"that Linnet cannot convert\n +(\S+)", message):
        return _unknown_operator_class(unknown[1])(message)
    if "does not understand its attribute" in message:
        return InvalidGraph(message)
    if "is a truncated or damaged ONNX model" in message:
        return InvalidProtobuf(message)
    return InvalidArgument(message) if "which nothing computes" in message else Fail(message)


def run_error(message: str) -> OrtError:
    return InvalidArgument(message) if re.search(r"index \S+ is out of range", message) else Fail(message)
