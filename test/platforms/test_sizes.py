"""The size of the AArch64 library, whole and cropped, and of compiled models."""

import re
import subprocess

import numpy as np
import pytest
from cases import Case, case_of, real_case
from standalone import Compiled, aarch64, assert_no_names_clash, int8_network, random_feeds

import linnet
from harness import ROOT, command, convert, noise
from real_models import SHARED_FEEDS, ZOO, zoo_folder
from tracing import conv, op, trace, weights

SYSROOT = ROOT / "build-sysroots/arm64/usr/lib/aarch64-linux-gnu"


def build(preset, name, *settings, defines=()):
    """The stripped library, and the command that runs a model on it."""
    folder = ROOT / f"build-sizes-{name}"
    subprocess.run(["cmake", "--preset", preset, "-B", folder, *settings], cwd=ROOT, check=True)
    subprocess.run(["cmake", "--build", folder, "--target", "linnet"], check=True)
    library, program = folder / "lib/liblinnet.so", folder / "run_model"
    subprocess.run(["aarch64-linux-gnu-strip", library], check=True)
    flags = [*defines, f"-I{ROOT}/runtime/include", f"-Wl,--disable-new-dtags,-rpath,{library.parent}:{SYSROOT}"]
    subprocess.run(["aarch64-linux-gnu-gcc", ROOT / "test/abi/run_model.c", library, *flags, "-o", program], check=True)
    return library, ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu", program]


def cropped(name, cases, folder, **options):
    for i, case in enumerate(cases):
        (folder / f"{i}.lnt").write_bytes(case.file)
    command("linnet", "crop", *folder.glob("*.lnt"), "-o", folder / "ops.txt")
    return build("aarch64-small", name, f"-DLINNET_OPS={folder}/ops.txt", **options)


def mobilenet_v2():
    """The zoo's, or without one a short network of the same operators."""

    def function(x):
        x = op.Clip(conv(x, 3, 32, strides=[2, 2]), 0.0, 6.0)
        x = x + conv(op.Clip(conv(x, 32, 32, group=32), 0.0, 6.0), 32, 32, 1)
        return op.Gemm(op.Reshape(op.ReduceMean(x, [2, 3]), [1, 32]), weights(10, 32), transB=1)

    feed = {"x": noise(1, 3, 32, 32)}
    return real_case("mobilenet_v2") if (ZOO / "mobilenet_v2").exists() else case_of(trace(function, feed), feed)


def training_case(folder):
    """It expects what the whole library exports after one step."""

    def function(x):
        x = op.MaxPool(op.Relu(conv(x, 3, 8)), kernel_shape=[2, 2], strides=[2, 2])
        return op.Gemm(op.Flatten(op.Tanh(conv(x, 8, 8, group=8))), weights(5, 128), transB=1)

    images, source = {"x": noise(2, 3, 8, 8)}, folder / "train.lnt"
    feed = images | {"labels": np.array([4, 1])}
    source.write_bytes(convert(trace(function, images), trainable=".*", loss="cross_entropy", optimizer="momentum"))
    trainer = linnet.Trainer(source, learning_rate=0.1)
    trainer.step(feed)
    trainer.export(folder / "tuned.lnt")
    return Case(source.read_bytes(), feed, linnet.Session(folder / "tuned.lnt").run(None, images))


def test_the_whole_runtime_is_within_its_limit(tmp_path):
    library, runner = build("aarch64", "whole", "-DLINNET_XNNPACK=OFF", "-DLINNET_TESTS=OFF")
    print(f"The whole library has {library.stat().st_size} bytes.")
    assert library.stat().st_size <= 2_400_000
    headers = subprocess.check_output(["aarch64-linux-gnu-readelf", "--dynamic", library], text=True)
    needed = set(re.findall(r"Shared library: \[lib(.*?)\.so", headers))
    assert needed - {"c", "m", "stdc++", "gcc_s"} == {"cpuinfo", "pthreadpool"}
    mobilenet_v2().run(tmp_path, *runner)


def test_the_text_library_is_within_its_limit():
    library = build("aarch64", "whole", "-DLINNET_XNNPACK=OFF", "-DLINNET_TESTS=OFF")[0].with_name("liblinnet_text.so")
    subprocess.run(["cmake", "--build", library.parents[1], "--target", "linnet_text"], check=True)
    subprocess.run(["aarch64-linux-gnu-strip", library], check=True)
    print(f"The text library has {library.stat().st_size} bytes.")
    assert library.stat().st_size <= 500_000


def test_cropped_for_mobilenet_it_is_within_its_limit_and_names_what_it_lacks(tmp_path):
    case = mobilenet_v2()
    library, runner = cropped("mobilenet", [case], tmp_path)
    print(f"The cropped library has {library.stat().st_size} bytes.")
    assert library.stat().st_size <= 320_000
    case.run(tmp_path, *runner)
    for function, x, lacking in [
        (op.Softmax, noise(4), "the operator Softmax"),
        (op.Transpose, noise(2, 3, dtype=np.float64), "the data type float64"),
        (lambda x: op.Tanh(conv(x, 3, 4)), noise(1, 3, 4, 4), "an activation other than a clamp"),
    ]:
        with pytest.raises(RuntimeError, match=f"needs {lacking}, which this cropped Linnet lacks"):
            case._replace(file=convert(trace(function, {"x": x}))).run(tmp_path, *runner)
    assert b"linnet_session_run" in library.read_bytes()
    assert b"linnet_trainer" not in library.read_bytes()
    with pytest.raises(RuntimeError, match="needs training, which this cropped Linnet lacks"):
        training_case(tmp_path).run(tmp_path, *runner)


def test_cropped_for_a_training_file_it_trains_and_runs_the_export(tmp_path, tmp_path_factory):
    case = training_case(tmp_path_factory.mktemp("whole"))
    library, runner = cropped("training", [case], tmp_path, defines=["-DTRAINS"])
    print(f"Cropped for training, the library has {library.stat().st_size} bytes.")
    case.run(tmp_path, *runner)


def test_cropped_for_other_models_it_runs_them(tmp_path):
    # These kernels call functions whose own operators the models lack.
    feed = {"x": noise(1, 2, 8, 16)}
    angles = noise(1, 8, 8)
    attend = lambda x: op.Attention(op.RotaryEmbedding(x, angles, angles), x, x)  # noqa: E731
    borrowing = trace(lambda x: op.LogSoftmax(attend(x), axis=1), feed)
    borrowing.opset_import[0].version = 23
    cases = [case_of(borrowing, feed), *map(real_case, SHARED_FEEDS)]
    _, runner = cropped("others", cases, tmp_path)
    for case in cases:
        case.run(tmp_path, *runner)


@pytest.mark.parametrize(
    ("flag", "cpu"), [("armv8-a", "cortex-a53"), ("armv8.2-a+dotprod", "cortex-a76"), ("armv8.6-a", "max")]
)
def test_compiled_int8_layers_give_the_runtimes_bits(tmp_path, flag, cpu):
    model = Compiled(int8_network(1), tmp_path).build(aarch64(flag, cpu))
    model.check(random_feeds(model.file, 2), tolerance=0)


def test_compiled_mobilenet_is_within_its_limit(tmp_path):
    folder = zoo_folder("mobilenet_v2")
    model = Compiled(folder / "model.onnx", tmp_path).build(aarch64("armv8-a", "cortex-a53"))
    print(f"Compiled, mobilenet_v2 has {model.code_bytes} bytes of code.")
    assert model.code_bytes <= 60_000
    model.assert_bare()
    model.check([dict(np.load(folder / "inputs.npz"))])


def test_any_sources_fit_into_one_compiled_unit(tmp_path):
    assert_no_names_clash(tmp_path, aarch64("armv8.6-a", "max"))
