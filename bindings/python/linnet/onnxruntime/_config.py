"""The entries of a session's configuration that change what ONNX Runtime computes, loads or writes.

The others choose threads, memory, logging or among exact rewrites and kernels, or mean nothing on a CPU.
"""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._enums import GraphOptimizationLevel
from linnet.onnxruntime._options import SessionOptions

DATA_FOLDER = "session.model_external_initializers_file_folder_path"
DISABLED_OPTIMIZERS = "optimization.disable_specified_optimizers"
FLUSH_SUBNORMALS = "session.set_denormal_as_zero"


class _Refusal(NamedTuple):
    key: str
    value: str
    reason: str
    operators: tuple[str, ...] = ()
    """If there are any, the entry does nothing to a model without them."""


_REFUSALS = [
    _Refusal("optimization.enable_gelu_approximation", "1", "computes GELU exactly", ("Erf", "Gelu", "BiasGelu")),
    _Refusal("optimization.enable_cast_chain_elimination", "1", "keeps the casts that lose digits", ("Cast",)),
    _Refusal("session.enable_quant_qdq_cleanup", "1", "keeps the rounding of QuantizeLinear", ("QuantizeLinear",)),
    _Refusal("mlas.qnbit.force_fp32", "1", "follows each node's accuracy_level", ("MatMulNBits",)),
    _Refusal("session.gqa_value_layout", "BNHS", "has only the standard layout of caches", ("GroupQueryAttention",)),
    _Refusal("session.disable_cpu_ep_fallback", "1", "runs only on the CPU"),
    _Refusal("session.load_model_format", "ORT", "reads only the ONNX format"),
    _Refusal("session.save_model_format", "ORT", "writes only the ONNX format"),
    _Refusal("session.compile_only", "1", "writes no compiled models but its own"),
    _Refusal("ep.context_enable", "1", "writes no compiled models but its own"),
]


def check_config(options: SessionOptions, operators: Callable[[], set[str]]) -> None:
    for key, value, reason, affected in _REFUSALS:
        if options._config.get(key) == value and (not affected or operators().intersection(affected)):
            raise errors.NotImplemented(f'the option {key} cannot be "{value}": Linnet {reason}')


def check_embedded_config(metadata: Mapping[str, str], operators: Callable[[], set[str]]) -> None:
    """ONNX Runtime can take its options from the model. Of those, only the level changes results."""
    is_read = os.environ.get("ORT_LOAD_CONFIG_FROM_MODEL") == "1"
    if is_read and "graph_optimization_level" in metadata.get("ort_config", "") and "QuantizeLinear" in operators():
        raise errors.NotImplemented(
            "Linnet reads no options from a model; unset ORT_LOAD_CONFIG_FROM_MODEL, and set graph_optimization_level"
        )


def allows_integers(options: SessionOptions, operators: Callable[[], set[str]]) -> bool:
    """Whether ONNX Runtime would run a quantised model on integer kernels, which changes results by a step."""
    in_floats = (
        options.graph_optimization_level < GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        or options._config.get("session.disable_quant_qdq") == "1"
        or "QDQSelectorActionTransformer" in options._config.get(DISABLED_OPTIMIZERS, "").split(";")
    )
    return not (in_floats and "QuantizeLinear" in operators())
