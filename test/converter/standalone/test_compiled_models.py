"""Compiled models give the runtime's results, which the other tests hold to ONNX Runtime's."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from standalone import (
    LEAST_MEMORY,
    NATIVE,
    PORTABLE,
    WARNINGS,
    Compiled,
    Target,
    assert_no_names_clash,
    call,
    int8_network,
    random_feeds,
)

from harness import command, make_model, node, noise, subgraph
from real_models import SHARED_FEEDS
from tracing import conv, linear, op, trace

IMAGE = {"x": noise(1, 3, 40, 36)}


def network(x):
    x = op.Relu(conv(x, 3, 32))
    x = op.HardSwish(conv(conv(x, 32, 32, group=32, strides=[2, 2]), 32, 24, 1))
    x = x + conv(op.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4), 24, 24)
    rows = op.LayerNormalization(op.Reshape(x, [24, 360]), noise(360))
    return op.Softmax(linear(rows, 360, 7)), op.ArgMax(rows, axis=1), op.Concat(x, op.Tanh(x), axis=1)


@pytest.mark.parametrize("target", [NATIVE, PORTABLE, LEAST_MEMORY], ids=["native", "portable", "least memory"])
def test_a_float_network(tmp_path, target):
    model = Compiled(trace(network, IMAGE), tmp_path).build(target)
    model.check([IMAGE, {"x": noise(1, 3, 40, 36, seed=1)}])
    model.assert_bare()


def test_strips_spare_the_wide_tensor(tmp_path):
    model = Compiled(trace(lambda x: conv(op.Relu(conv(x, 3, 64)), 64, 4, strides=[2, 2]), IMAGE), tmp_path)
    assert model.least_arena < 64 * 40 * 36 * 4 / 3
    model.build(LEAST_MEMORY).check([IMAGE])


@pytest.mark.parametrize("seed", range(3))
def test_int8_layers_give_the_same_bits_in_the_least_memory(tmp_path, seed):
    model = Compiled(int8_network(seed), tmp_path).build(
        LEAST_MEMORY._replace(flags=(*LEAST_MEMORY.flags, "-fsanitize=address"))
    )
    model.check(random_feeds(model.file, 3), tolerance=0)


@pytest.mark.parametrize("name", ["silero_vad", "gtcrn", "yunet"])
def test_a_trained_model(shared, tmp_path, name):
    feed = SHARED_FEEDS[name]()
    flags = [f"--input-shape={key}={','.join(map(str, x.shape))}" for key, x in feed.items() if x.shape]
    model = Compiled(shared / f"models/{name}.onnx", tmp_path, *flags).build(PORTABLE)
    model.check([feed], tolerance=1e-4)
    model.assert_bare()


def test_state_branches_and_loops(tmp_path):
    body = subgraph(
        [node("Identity", "go", "on"), node("Add", "v x", "w"), node("Mul", "w w", "row")], "i go v", "on w row"
    )
    nodes = [
        node("Add", "past x", "sum"),
        node(
            "If",
            "flag",
            "next",
            then_branch=subgraph([node("Tanh", "sum", "a")]),
            else_branch=subgraph([node("Neg", "sum", "b")]),
        ),
        node("Loop", "three _ next", "last rows", body=body),
        node("Loop", "count _ next", "counted", body=subgraph(body.node[:2], "i go v", "on w")),
    ]
    feeds = [{"x": noise(2, 3, seed=i), "flag": np.array(i % 2 == 0), "count": np.int64(i)} for i in range(4)]
    outputs = ["last", "rows", "counted", helper.make_tensor_value_info("next", TensorProto.FLOAT, [2, 3])]
    source = make_model(nodes, feeds[0] | {"past": noise(2, 3)}, outputs, constants={"three": np.int64(3)})
    Compiled(source, tmp_path, "--state", "past=next").build(PORTABLE).check(feeds)


@pytest.mark.parametrize("flags", [("-DNNACL_MICRO", "-DNNACL_PORTABLE"), ("-march=icelake-server",)])
def test_any_sources_fit_into_one_unit(tmp_path, flags):
    assert_no_names_clash(tmp_path, Target(flags))


def test_reference_kernels_build_without_optimisation(tmp_path):
    def function(x):
        return op.CumSum(x, np.int64(0)), op.Cast(op.Cast(x, to=TensorProto.BFLOAT16), to=TensorProto.INT16)

    feed = {"x": 100 * noise(5)}
    Compiled(trace(function, feed), tmp_path).build(
        Target(("-O0", "-ffunction-sections", "-fdata-sections"), link=("-Wl,--gc-sections",))
    ).check([feed])


def test_fast_maths_is_refused(tmp_path):
    feed = {"x": noise(64)}
    model = Compiled(make_model([node("Sigmoid", "x")], feed), tmp_path)
    with pytest.raises(AssertionError, match="Fast maths would give wrong results"):
        model.build(Target(("-Ofast",)))
    model.build(Target(("-Ofast", "-fno-fast-math"))).check([feed])


def test_an_index_out_of_range_fails_the_run(tmp_path):
    feeds = [{"x": noise(4, 2), "i": np.int64([0, index])} for index in (3, 4, -5, 2**32, -4)]
    model = Compiled(make_model([node("Gather", "x i")], feeds[0]), tmp_path).build(PORTABLE)
    assert [run.result != 0 for run in model.run(feeds)] == [False, True, True, True, False]
    model.check(feeds[::4])


@pytest.mark.plain_build
def test_two_models_link_with_cmake_and_share_an_arena(tmp_path):
    feed = {"x": noise(4)}
    for name, operator in {"first": "Abs", "Second_2": "Neg"}.items():
        (tmp_path / "model.onnx").write_bytes(make_model([node(operator, "x")], feed).SerializeToString())
        command("linnet", "compile", tmp_path / "model.onnx", "-o", tmp_path / name, "--name", name)
    (tmp_path / "main.c").write_text("""#include "first.h"
        #include "Second_2.h"
        static _Alignas(64) char arena[FIRST_ARENA_BYTES + SECOND_2_ARENA_BYTES];
        int main(void) {
          float x[4] = {1, -2, 3, -4}, y[4], z[4];
          if (first_run(arena, (const void*[]){x}, (void*[]){y}) != 0) return 1;
          if (Second_2_run(arena, (const void*[]){y}, (void*[]){z}) != 0) return 1;
          return z[0] != -1 || z[3] != -4;
        }""")
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.13)
        project(app C CXX)
        add_subdirectory(first)
        add_subdirectory(Second_2)
        add_executable(app main.c)
        target_link_libraries(app first Second_2)""")
    call(tmp_path, "cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_CXX_FLAGS=-ffast-math {' '.join(WARNINGS)}")
    call(tmp_path, "cmake", "--build", "build")
    call(tmp_path, "build/app")
