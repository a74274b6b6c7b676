"""An adapter for each engine: it converts a model to the engine's own format, then loads and runs it.

Every engine gets its own offline converter and its best CPU settings. Imports are inside the
adapters, so that a process holds one engine. This file also runs on Python 3.7, which MindSpore Lite's wheel needs.
"""

from __future__ import annotations

import platform
import subprocess
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from pathlib import Path

    from numpy.typing import NDArray

    Array = NDArray[Any]
    Feed = dict[str, Array]
    Run = Callable[[], list[Array]]


class Settings(NamedTuple):
    threads: int
    float16: bool
    """Linnet, MNN and ncnn then compute in float16 where the CPU can. The others have no such switch."""


def narrow(value: Array) -> Array:
    """For the engines that have no int64."""
    return value.astype(np.int32) if value.dtype == np.int64 else value


def in_layout(value: Array, shape: Sequence[int]) -> Array:
    """Some converters make images channels-last. The transpose happens once, outside the timing."""
    return value.transpose(0, 2, 3, 1) if value.ndim == 4 and tuple(shape) != value.shape else value


def source_in(folder: Path) -> Path:
    return folder / "model.tflite" if (folder / "model.tflite").exists() else folder / "model.onnx"


def engines_for(folder: Path, names: list[str]) -> list[str]:
    return [name for name in names if source_in(folder).suffix in ENGINES[name].suffixes]


class Engine(ABC):
    module: str
    """What to import before the clock starts."""
    file: str
    """The name of the converted file."""
    suffixes: tuple[str, ...] = (".onnx",)
    """Of the sources that this adapter converts."""

    @abstractmethod
    def convert(self, source: Path, out: Path, feed: Feed) -> None: ...

    @abstractmethod
    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run: ...


class Linnet(Engine):
    module, file = "linnet", "model.lnt"
    suffixes = (".onnx", ".tflite")

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import linnet

        linnet.convert(source, out)

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        import linnet

        session = linnet.Session(path, threads=settings.threads, float16_arithmetic=settings.float16)
        return lambda: session.run(None, feed)


class OnnxRuntime(Engine):
    """Loads a graph that was optimised offline for this machine."""

    module, file = "onnxruntime", f"model.{platform.machine()}.onnx"

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import onnxruntime as ort
        from onnx import load

        model = load(source)
        fed = [value for value in model.graph.input if value.name in feed]
        del model.graph.input[:]  # Weights that are also listed as inputs would block its fusions.
        model.graph.input.extend(fed)
        model.ir_version = max(model.ir_version, 4)
        options = ort.SessionOptions()
        options.optimized_model_filepath = str(out)
        ort.InferenceSession(model.SerializeToString(), options)

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        import onnxruntime as ort

        options = ort.SessionOptions()
        options.intra_op_num_threads = settings.threads
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = ort.InferenceSession(path, options)
        return lambda: session.run(outputs, feed)


class OpenVino(Engine):
    module, file = "openvino", "model.xml"
    suffixes = (".onnx", ".tflite")

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import openvino as ov

        model = ov.Core().read_model(source)
        model.reshape({name: list(value.shape) for name, value in feed.items()})
        ov.save_model(model, out, compress_to_fp16=False)

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        import openvino as ov

        hints = {
            "INFERENCE_NUM_THREADS": settings.threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "PERFORMANCE_HINT": "LATENCY",
        }
        request = ov.Core().compile_model(path, "CPU", hints).create_infer_request()
        return lambda: list(request.infer(feed, share_inputs=True, share_outputs=True).to_tuple())


class Ncnn(Engine):
    module, file = "ncnn", "model.ncnn.param"

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import pnnx

        kinds = {"float32": "f32", "int64": "i64", "int32": "i32"}
        shapes = ",".join(str(list(v.shape)).replace(" ", "") + kinds[v.dtype.name] for v in feed.values())
        (out.parent / "model.onnx").symlink_to(source)
        subprocess.run([pnnx.EXEC_PATH, "model.onnx", f"inputshape={shapes}", "fp16=0"], cwd=out.parent, check=True)

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        import ncnn

        net = ncnn.Net()
        net.opt.num_threads = settings.threads
        net.opt.use_fp16_storage = net.opt.use_fp16_packed = net.opt.use_fp16_arithmetic = settings.float16
        net.opt.use_bf16_storage = False
        if net.load_param(str(path)) or net.load_model(str(path.with_suffix(".bin"))):
            raise RuntimeError("the converted model does not load")
        arrays = [narrow(value[0] if value.shape[0] == 1 else value) for value in feed.values()]
        mats = [ncnn.Mat(array).clone() for array in arrays]

        def run() -> list[Array]:
            with net.create_extractor() as extractor:
                for index, mat in enumerate(mats):
                    extractor.input(f"in{index}", mat)
                return [np.array(extractor.extract(f"out{index}")[1]) for index in range(len(outputs))]

        return run


class Mnn(Engine):
    module, file = "MNN", "model.mnn"

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import _tools  # The converter itself, without the wrapper that reports usage.
        import MNN  # noqa: F401

        _tools.mnnconvert(["", "-f", "ONNX", "--modelFile", str(source), "--MNNModel", str(out)])

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        from MNN import expr, nn

        precision = "low" if settings.float16 else "high"
        manager = nn.create_runtime_manager(({"backend": 0, "numThread": settings.threads, "precision": precision},))
        net = nn.load_module_from_file(str(path), list(feed), outputs, runtime_manager=manager, shape_mutable=False)
        kinds = {"float32": expr.float, "int32": expr.int}
        values = [expr.const(v, list(v.shape), expr.NCHW, kinds[v.dtype.name]) for v in map(narrow, feed.values())]

        # The module borrows the manager, and read() borrows a result.
        borrowed = {"manager": manager}

        def run() -> list[Array]:
            borrowed["results"] = [expr.convert(result, expr.NCHW) for result in net.forward(values)]
            return [result.read() for result in borrowed["results"]]

        return run


class LiteRt(Engine):
    """Current XNNPACK."""

    module, file = "ai_edge_litert.interpreter", "model_float32.tflite"
    suffixes = (".onnx", ".tflite")

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        if source.suffix == ".tflite":
            out.symlink_to(source)
            return
        shapes = [f"{name}:{','.join(map(str, value.shape))}" for name, value in feed.items() if value.ndim]
        kept = [name for name, value in feed.items() if value.ndim != 4 or len(feed) > 1]
        (out.parent / "model.onnx").write_bytes(source.read_bytes())  # onnx2tf rewrites its input
        command = ["onnx2tf", "-i", "model.onnx", "-o", ".", "-tb", "flatbuffer_direct", "-ois", *shapes]
        subprocess.run(command + (["-kat", *kept] if kept else []), cwd=out.parent, check=True)

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(str(path), num_threads=settings.threads)
        interpreter.allocate_tensors()
        inputs = []
        for slot, value in zip(interpreter.get_input_details(), feed.values()):
            laid_out = np.ascontiguousarray(in_layout(value, slot["shape"]), slot["dtype"])
            inputs.append((slot["index"], laid_out.reshape(slot["shape"])))
        slots = [slot["index"] for slot in interpreter.get_output_details()]

        def run() -> list[Array]:
            for index, value in inputs:
                interpreter.set_tensor(index, value)
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in slots]

        return run


class MindSporeLite(Engine):
    """The original nnacl. Its converter fixes the shapes."""

    module, file = "mindspore_lite", "model.ms"

    def convert(self, source: Path, out: Path, feed: Feed) -> None:
        import mindspore_lite as ms

        converter = ms.Converter()
        converter.save_type = ms.ModelType.MINDIR_LITE
        converter.input_shape = {name: list(value.shape) for name, value in feed.items() if value.ndim}
        converter.convert(ms.FmkType.ONNX, str(source), str(out.with_suffix("")))

    def load(self, path: Path, feed: Feed, outputs: list[str], settings: Settings) -> Run:
        import mindspore_lite as ms

        context, model = ms.Context(), ms.Model()
        context.target, context.cpu.thread_num = ["cpu"], settings.threads
        model.build_from_file(str(path), ms.ModelType.MINDIR_LITE, context)
        inputs = model.get_inputs()
        for slot, value in zip(inputs, feed.values()):
            slot.set_data_from_numpy(np.ascontiguousarray(narrow(in_layout(value, slot.shape))))
        return lambda: [result.get_data_to_numpy() for result in model.predict(inputs)]


ENGINES: dict[str, Engine] = {
    "linnet": Linnet(),
    "onnxruntime": OnnxRuntime(),
    "openvino": OpenVino(),
    "litert": LiteRt(),
    "mnn": Mnn(),
    "ncnn": Ncnn(),
    "mindspore": MindSporeLite(),
}
