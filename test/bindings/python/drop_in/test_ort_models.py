"""Loading models, and what a session says of them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.datasets import get_example
from side_by_side import W, X, agree, both_raise, describe, layer, load, save_with_data, session_options

import linnet.onnxruntime as ort
from harness import assert_close, make_model, node, noise, subgraph
from linnet.onnxruntime.capi import onnxruntime_pybind11_state as errors

FOLDER_KEY = "session.model_external_initializers_file_folder_path"
META = ["producer_name", "graph_name", "domain", "description", "graph_description", "version", "custom_metadata_map"]


def facts(session):
    meta = session.get_modelmeta()
    return describe(session), [getattr(meta, name) for name in META], session.get_providers()


@pytest.mark.parametrize("form", [str, Path, lambda path: Path(path).read_bytes()], ids=["str", "Path", "bytes"])
def test_a_model_loads_from_a_path_or_bytes(form):
    onnx.save(layer(), "módel without suffix")

    def program(ort):
        session = ort.InferenceSession(form("módel without suffix"), providers=["CPUExecutionProvider"])
        private = session._model_path, session._model_bytes, session._sess.run(["z"], {"x": X}, None)
        return facts(session), session.run(None, {"x": X}), session.get_provider_options(), private

    agree(program)


def test_metadata_is_the_files():
    model = layer()
    model.producer_name, model.domain, model.doc_string, model.model_version = "maker", "com.example", "说明", -7
    model.graph.doc_string = "a graph"
    helper.set_model_props(model, {"character": "a\nb\0c", "empty": ""})
    assert agree(lambda ort: facts(load(ort, model)))[1][-1]["character"] == "a\nb\0c"


@pytest.mark.parametrize(
    ("taken", "declared"),
    [
        (["n", 3], ["rows", None]),
        (["n", 3], [5, 7]),
        (["n", 3], [2]),
        ([2, 3], ["rows", "columns"]),
        ([2, 3], None),
        (["n", 3], None),
        (["n", "m"], [None, "columns"]),
        ([-1, ""], [None, 3]),
        ([], []),
        (None, None),
        (None, ["rows", 3]),
    ],
    ids=str,
)
def test_declared_shapes_are_merged_with_inferred_ones(taken, declared):
    x, y = (helper.make_tensor_value_info(*port) for port in [("x", 1, taken), ("y", 1, declared)])
    agree(lambda ort: describe(load(ort, make_model([node("Relu", "x")], {"x": x}, [y]))))


def test_a_program_may_fill_in_a_shape():
    def program(ort):
        (arg,) = load(ort, layer()).get_inputs()
        arg.shape[0] = 1
        return arg.shape

    assert agree(program) == ["n", 3]


@pytest.mark.parametrize("name", ["silero_vad", "gtcrn", "ppocr_cls", "ultraface", "yunet"])
def test_published_models_have_the_same_facts_and_results(name, shared):
    given = {"input": noise(1, 576), "state": noise(2, 1, 128), "sr": np.array(16000)} if name == "silero_vad" else {}

    def program(ort):
        session = load(ort, shared / "models" / f"{name}.onnx")
        shapes = {arg.name: arg.shape for arg in session.get_inputs()}
        feed = given or {
            name: noise(*(size if isinstance(size, int) else 64 if axis else 1 for axis, size in enumerate(shape))) / 8
            for name, shape in shapes.items()
        }
        return facts(session), session.run(None, feed)[0]

    agree(program)


@pytest.mark.parametrize("name", ["logreg_iris.onnx", "mul_1.onnx", "sigmoid.onnx"])
def test_the_models_of_onnx_runtimes_examples_run(name):
    def program(ort):
        session = load(ort, get_example(name))
        return facts(session), session.run(None, {arg.name: noise(*arg.shape) for arg in session.get_inputs()})

    agree(program)


def test_external_data_is_found_beside_the_model_or_where_the_options_say(tmp_path):
    path = save_with_data(layer(), tmp_path / "folder")
    data = path.with_name("weights.bin").read_bytes()

    def program(ort):
        in_memory = session_options(ort)
        in_memory.add_external_initializers_from_files_in_memory(["weights.bin"], [data], [len(data)])
        sources = (path, None), (path.read_bytes(), session_options(ort, {FOLDER_KEY: "folder"}))
        return [load(ort, *source).run(["y"], {"x": X})[0] for source in [*sources, (path.read_bytes(), in_memory)]]

    assert_close(agree(program), [X @ W] * 3)


def test_external_data_may_be_a_link_but_not_outside_the_folder(tmp_path):
    path = save_with_data(layer(), tmp_path / "folder")
    path.with_name("weights.bin").rename("blob")
    both_raise("Fail", lambda ort: load(ort, path), '"weights.bin" is missing')
    path.with_name("weights.bin").symlink_to(tmp_path / "blob")
    assert_close(load(ort, path).run(["y"], {"x": X}), [X @ W])
    for location in "../blob", str(tmp_path / "blob"):
        model = onnx.load(path, load_external_data=False)
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        both_raise("Fail", lambda ort: load(ort, path), "not a path within")


def test_external_data_within_a_body_counts(tmp_path):
    def branching(value):
        body = subgraph([node("Constant", "", "c", value=numpy_helper.from_array(value))])
        model = make_model([node("If", "flag", then_branch=body, else_branch=body)], {"flag": np.array(True)})
        (tmp_path / "weights.bin").unlink(missing_ok=True)
        settings = {"location": "weights.bin", "size_threshold": 0, "convert_attribute": True}
        onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, **settings)
        return tmp_path / "model.onnx"

    for value in W, -W:
        assert_close(load(ort, branching(value)).run(None, {"flag": np.array(True)}), [value])


@pytest.mark.parametrize(
    ("kind", "source", "message"),
    [
        ("NoSuchFile", "absent.onnx", "absent.onnx does not exist"),
        ("InvalidProtobuf", ".", "is a folder"),
        ("InvalidProtobuf", b"junk, junk", "not an ONNX model"),
        ("InvalidProtobuf", layer().SerializeToString()[:60], "truncated"),
        ("InvalidArgument", b"", "empty"),
        (TypeError, bytearray(b"model"), "path or bytes"),
        ("InvalidGraph", make_model([node("Warp", "x")], {"x": X}), "Warp"),
        ("InvalidGraph", make_model([node("Relu", "x", slope=1)], {"x": X}), "slope"),
        ("Fail", make_model([node("Warp", "x", domain="a.b")], {"x": X}, domains={"a.b": 1}), "a.b.Warp"),
        ("Fail", make_model([node("Add", "x w")], {"x": X, "w": W}), "^.ONNXRuntimeError. : 1 : FAIL : the model: "),
        ("InvalidArgument", make_model([node("Add", "x w")], {"x": X}), "nothing computes"),
        (
            "NotImplemented",
            make_model([node("ImageDecoder", "x")], {"x": np.zeros(3, np.uint8)}),
            "ImageDecoder",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_raises_the_usual_exception(kind, source, message):
    both_raise(kind, lambda ort: load(ort, source), message)


def test_other_files_are_named_for_what_they_are(tmp_path):
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    both_raise("InvalidProtobuf", lambda ort: load(ort, "pointer.onnx"), "LFS")
    with pytest.raises(errors.NotImplemented, match=r"\.ort format"):
        load(ort, b"\x14\0\0\0ORTM" + bytes(40))
    assert [path.name for path in tmp_path.iterdir()] == ["pointer.onnx"]


def test_a_damaged_model_loads_or_raises_one_of_the_usual_exceptions():
    whole, random, refused = layer().SerializeToString(), np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        try:
            load(ort, bytes(damaged))
        except (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.InvalidProtobuf):
            refused += 1
    assert refused > 30


@pytest.mark.parametrize("size", [3, 64], ids=["an input with a default", "a listed weight"])
def test_an_initializer_that_is_listed_may_be_fed(size):
    x, w = noise(2, size), noise(size, size)
    model = make_model([node("MatMul", "x w")], {"x": x, "w": w}, constants={"w": w})

    def program(ort):
        session = load(ort, model)
        feeds = {"x": x}, {"x": x, "w": 2 * w}, {"x": x, "w": None}
        return describe(session), [session.run(None, feed) for feed in feeds]

    assert agree(program)[0][2][0][0] == "w"


def test_an_old_model_has_no_overridable_initializers():
    model = make_model([node("MatMul", "x w")], {"x": X, "w": W}, constants={"w": W}, opset=8)
    model.ir_version = 3
    assert agree(lambda ort: describe(load(ort, model)))[2] == []
    both_raise("InvalidArgument", lambda ort: load(ort, model).run(None, {"x": X, "w": W}))


def test_providers_that_are_not_there_leave_the_cpu():
    def program(ort):
        providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
        with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
            session = ort.InferenceSession(layer().SerializeToString(), session_options(ort), providers)
        session.set_providers(["CPUExecutionProvider"], [{"arena_extend_strategy": "kSameAsRequested"}])
        session.disable_fallback()
        known = "CUDAExecutionProvider" in ort.get_all_providers(), ort.get_available_providers()[-1]
        return session.get_providers(), session.run(None, {"x": X}), known, ort.get_device()

    agree(program)


def test_every_element_type_has_its_name():
    numbers = [number for number in range(1, TensorProto.INT4 + 1) if number not in (14, 15)]
    ports = {f"x{number}": helper.make_tensor_value_info(f"x{number}", number, [2]) for number in numbers}
    agree(lambda ort: describe(load(ort, make_model([node("Relu", "x1")], ports))))
