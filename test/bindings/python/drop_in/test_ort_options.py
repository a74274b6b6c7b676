"""Each option is honoured or refused."""

import json
import platform
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from side_by_side import (
    W,
    X,
    agree,
    both_raise,
    describe,
    layer,
    load,
    output_of,
    save_with_data,
    session_options,
    start_python,
)

import linnet
import linnet.onnxruntime as ort
from harness import assert_close, make_model, node, noise
from linnet.onnxruntime import _environment
from linnet.onnxruntime.capi import onnxruntime_pybind11_state as errors


def quantized_layer():
    nodes = [
        node("QuantizeLinear", "x scale zero", "q"),
        node("DequantizeLinear", "q scale zero", "a"),
        node("DequantizeLinear", "w scale zero", "b"),
        node("MatMul", "a b", "c"),
        node("QuantizeLinear", "c scale zero", "r"),
        node("DequantizeLinear", "r scale zero"),
    ]
    constants = {"scale": np.float32(0.05), "zero": np.int8(0), "w": (W * 10).astype(np.int8)}
    return make_model(nodes, {"x": X}, constants=constants)


def profile(model, feed, options):
    options.enable_profiling = True
    session = load(ort, model, options)
    session.run(None, feed)
    return [event["args"] for event in json.loads(Path(session.end_profiling()).read_text()) if event["cat"] == "Node"]


@pytest.mark.parametrize("kind", ["SessionOptions", "RunOptions"])
def test_options_have_the_same_attributes_and_defaults(kind):
    real = getattr(onnxruntime, kind)()
    names = [name for name in dir(real) if name[0] != "_" and not callable(getattr(real, name))]
    assert len(agree(lambda ort: [str(getattr(getattr(ort, kind)(), name)) for name in names])) >= 5


def test_enumerations_have_the_same_numbers():
    kinds = [name for name in ort.__all__ if "__members__" in dir(getattr(ort, name))]
    agree(lambda ort: [{name: int(item) for name, item in getattr(ort, kind).__members__.items()} for kind in kinds])
    assert len(kinds) == 7


@pytest.mark.parametrize(
    ("kind", "program"),
    [
        (AttributeError, lambda ort: session_options(ort, intra_op_threads=2)),
        (TypeError, lambda ort: session_options(ort, intra_op_num_threads=2.0)),
        (TypeError, lambda ort: session_options(ort, graph_optimization_level=1)),
        (TypeError, lambda ort: session_options(ort, {"session.set_denormal_as_zero": 1})),
        (RuntimeError, lambda ort: ort.SessionOptions().get_session_config_entry("absent")),
        (RuntimeError, lambda ort: ort.RunOptions().get_run_config_entry("absent")),
        (RuntimeError, lambda ort: ort.set_default_logger_severity(9)),
        ("Fail", lambda ort: ort.SessionOptions().register_custom_ops_library("operators.so")),
    ],
)
def test_a_bad_option_raises_the_usual_exception(kind, program):
    both_raise(kind, program)


def test_options_that_only_tune_are_taken():
    def program(ort):
        entries = {"session.intra_op.allow_spinning": "0", "session.disable_prepacking": "1", "unknown": "1"}
        options = session_options(ort, entries, enable_cpu_mem_arena=0, inter_op_num_threads=np.int64(1))
        options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == "CPUExecutionProvider"], {})
        session = load(ort, layer(), options)
        options.intra_op_num_threads = 5
        kept = session.get_session_options()
        return session.run(None, {"x": X}), kept.intra_op_num_threads, kept.get_session_config_entry("unknown")

    agree(program)


def test_the_default_is_one_thread_a_core(monkeypatch):
    feed = {"x": noise(256, 256), "w": noise(256, 256)}
    model = make_model([node("MatMul", "x w")], feed)

    def threads(**attributes):
        return max(call["threads"] for call in profile(model, feed, session_options(ort, **attributes)))

    all_cores = linnet.Session(load(ort, model)._sess._pool.main, 0, profiling=True)
    all_cores.run(None, feed)
    assert threads(intra_op_num_threads=ort.SessionOptions().intra_op_num_threads) == max(
        call.threads for call in all_cores.profile
    )
    assert (threads(intra_op_num_threads=1), threads(intra_op_num_threads=2)) == (1, 2)
    monkeypatch.setattr(_environment.environment, "threads", 0)
    ort.set_global_thread_pool_sizes(2, 1)
    assert threads(use_per_session_threads=False) == 2


@pytest.mark.parametrize("by", ["name", "denotation"])
def test_a_free_dimension_is_overridden(by):
    model = layer()
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"

    def fixed(ort):
        options = session_options(ort)
        getattr(options, f"add_free_dimension_override_by_{by}")("n" if by == "name" else "DATA_BATCH", 2)
        return load(ort, model, options)

    agree(lambda ort: (describe(fixed(ort)), fixed(ort).run(None, {"x": X})))
    both_raise("InvalidArgument", lambda ort: fixed(ort).run(None, {"x": X[:1]}))
    assert_close(load(ort, model).run(["y"], {"x": X[:1]}), [X[:1] @ W])


def test_initializers_are_replaced(tmp_path):
    path = save_with_data(layer(), tmp_path)

    def program(ort):
        shared, external = session_options(ort), session_options(ort)
        values = [ort.OrtValue.ortvalue_from_numpy(gain * W) for gain in (2, 3)]
        shared.add_initializer("w", values[0])
        external.add_external_initializers(["w"], values[1:])
        return [load(ort, path, options).run(["y"], {"x": X})[0] for options in (None, shared, external)]

    assert_close(agree(program), [X @ W, 2 * X @ W, 3 * X @ W])


@pytest.mark.parametrize(("name", "array"), [("other", W), ("w", W[:2]), ("w", W.astype(np.float64))])
def test_an_initializer_that_does_not_fit_is_refused(name, array, tmp_path):
    path = save_with_data(layer(), tmp_path)

    def program(ort):
        options, value = session_options(ort), ort.OrtValue.ortvalue_from_numpy(array)
        options.add_external_initializers([name], [value])
        load(ort, path, options)

    both_raise("Fail", program, name)


def test_subnormal_numbers_are_flushed_on_request_and_only_then():
    feed = {"x": np.float32([1e-40, 1])}
    model = make_model([node("Mul", "x gain")], feed, constants={"gain": np.float32(1e30)})
    flushing = load(ort, model, session_options(ort, {"session.set_denormal_as_zero": "1"}))
    assert (flushing.run(None, feed)[0][0] == 0) == (platform.machine() == "x86_64")
    assert load(ort, model).run(None, feed)[0][0] == pytest.approx(1e-10, rel=1e-4, abs=0)


def test_a_quantised_model_computes_in_floats_on_request():
    unoptimized = {"graph_optimization_level": ort.GraphOptimizationLevel.ORT_DISABLE_ALL}
    requests = session_options(ort, {"session.disable_quant_qdq": "1"}), session_options(ort, **unoptimized)
    assert [
        any(
            "Int8" in call["op_name"] or "int8" in call["kernel"]
            for call in profile(quantized_layer(), {"x": X}, options)
        )
        for options in (session_options(ort), *requests)
    ] == [True, False, False]
    agree(
        lambda ort: load(ort, quantized_layer(), session_options(ort, {"session.disable_quant_qdq": "1"})).run(
            None, {"x": X}
        )
    )


@pytest.mark.parametrize(
    ("level", "config", "keywords"),
    [
        ("ORT_DISABLE_ALL", {}, {}),
        ("ORT_ENABLE_BASIC", {}, {}),
        ("ORT_ENABLE_ALL", {"session.disable_quant_qdq": "1"}, {}),
        ("ORT_ENABLE_ALL", {"optimization.disable_specified_optimizers": "Other;QDQSelectorActionTransformer"}, {}),
        ("ORT_ENABLE_ALL", {}, {"disabled_optimizers": ["Other", "QDQSelectorActionTransformer"]}),
    ],
)
def test_each_request_for_floats_rounds_as_onnx_runtime_then_does(level, config, keywords):
    # A mean of four is often halfway between two steps, where integers and floats round differently.
    x = noise(1, 8, 16, 16)
    nodes = [
        node("QuantizeLinear", "x scale zero", "a"),
        node("DequantizeLinear", "a scale zero", "b"),
        node("AveragePool", "b", "c", kernel_shape=[2, 2]),
        node("QuantizeLinear", "c scale zero", "d"),
        node("DequantizeLinear", "d scale zero", "y"),
    ]
    model = make_model(nodes, {"x": x}, constants={"scale": np.float32(0.031), "zero": np.uint8(128)})

    def program(ort):
        options = session_options(ort, config, graph_optimization_level=getattr(ort.GraphOptimizationLevel, level))
        return ort.InferenceSession(model.SerializeToString(), options, **keywords).run(None, {"x": x})

    assert not np.allclose(agree(program), load(ort, model).run(None, {"x": x}))


@pytest.mark.parametrize(
    ("key", "model"),
    [
        ("optimization.enable_gelu_approximation", make_model([node("Gelu", "x")], {"x": X})),
        ("optimization.enable_cast_chain_elimination", make_model([node("Cast", "x", to=10)], {"x": X})),
        ("session.enable_quant_qdq_cleanup", quantized_layer()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_entry_is_refused_where_it_would_change_results(key, model):
    load(ort, model, session_options(ort, {key: "0"}))
    load(ort, layer(), session_options(ort, {key: "1"}))
    with pytest.raises(errors.NotImplemented, match=key):
        load(ort, model, session_options(ort, {key: "1"}))


@pytest.mark.parametrize(
    "program",
    [
        lambda: load(ort, layer(), session_options(ort, {"session.disable_cpu_ep_fallback": "1"})),
        lambda: load(ort, layer(), session_options(ort, {"ep.context_enable": "1"})),
        lambda: load(ort, layer(), session_options(ort, optimized_model_filepath="model.ort")),
        lambda: ort.RunOptions().add_active_adapter(None),
        lambda: ort.LoraAdapter(),
        lambda: ort.SparseTensor.sparse_coo_from_numpy,
    ],
)
def test_what_linnet_lacks_is_refused(program):
    with pytest.raises(errors.NotImplemented, match="Linnet"):
        program()


def test_a_level_within_the_model_is_refused_where_it_would_change_results(monkeypatch):
    plain, quantized = layer(), quantized_layer()
    for model in plain, quantized:
        model.metadata_props.add(key="ort_config", value='{"session_options": {"graph_optimization_level": 1}}')
    load(ort, quantized)
    monkeypatch.setenv("ORT_LOAD_CONFIG_FROM_MODEL", "1")
    load(ort, plain)
    with pytest.raises(errors.NotImplemented, match="ORT_LOAD_CONFIG_FROM_MODEL"):
        load(ort, quantized)


def test_the_optimized_model_loads_in_both(tmp_path):
    options = session_options(ort, optimized_model_filepath="optimized.onnx")
    options.add_free_dimension_override_by_name("n", 2)
    load(ort, save_with_data(layer(), tmp_path), options)
    agree(lambda ort: load(ort, "optimized.onnx").run(None, {"x": X}))
    assert agree(lambda ort: load(ort, "optimized.onnx").get_inputs()[0].shape) == [2, 3]


def test_the_optimized_model_never_loses_weights(tmp_path):
    path = save_with_data(layer(), tmp_path / "folder")
    for target, kind in ("elsewhere.onnx", errors.NotImplemented), ("folder/weights.bin", errors.InvalidArgument):
        with pytest.raises(kind, match="optimized_model_filepath"):
            load(ort, path, session_options(ort, optimized_model_filepath=target))
    assert_close(load(ort, path).run(["y"], {"x": X}), [X @ W])


def test_a_profile_has_the_usual_events():
    def program(ort):
        session = load(ort, layer(), session_options(ort, enable_profiling=True, profile_file_prefix="trace"))
        session.run(None, {"x": X})
        name = session.end_profiling()
        events = json.loads(Path(name).read_text())
        runs = [event for event in events if event["name"] == "model_run"]
        kernels = [event for event in events if event["name"].endswith("_kernel_time") and event["args"]["op_name"]]
        return name[:6], len(runs), sorted(kernels[0]), session.end_profiling(), load(ort, layer()).end_profiling()

    agree(program)


def test_a_profile_is_written_at_exit():
    Path("model.onnx").write_bytes(layer().SerializeToString())
    script = "import linnet.onnxruntime as ort; o = ort.SessionOptions(); o.enable_profiling = True;"
    output_of(start_python(script + "session = ort.InferenceSession('model.onnx', o)"))
    assert len(list(Path().glob("onnxruntime_profile_*.json"))) == 1


def test_a_seed_repeats_random_numbers(monkeypatch):
    def draw():
        return load(ort, make_model([node("RandomUniformLike", "x")], {"x": X})).run(None, {"x": X})[0].tolist()

    monkeypatch.setattr(_environment.environment, "seed", None)
    assert draw() != draw()
    ort.set_seed(7)
    assert draw() == draw()


def test_a_load_is_cancelled():
    def program(ort):
        options = session_options(ort)
        options.set_load_cancellation_flag(True)
        load(ort, layer(), options)

    both_raise("ModelLoadCanceled", program)


def test_memory_is_given_back_after_a_run_on_request():
    feed = {"x": noise(1000, 3)}
    session, options = (
        load(ort, make_model([node("MatMul", "x w", "h"), node("Softmax", "h", axis=0)], feed, constants={"w": W})),
        ort.RunOptions(),
    )
    session.run(None, feed, options)
    held = session._sess._pool.main.memory
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    session.run(None, feed, options)
    assert session._sess._pool.main.memory < held
