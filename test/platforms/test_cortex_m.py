"""Compiled models on qemu's Cortex-M boards. The figures of docs/standalone.md are what this prints."""

import sys
import wave

import numpy as np
import pytest
from standalone import Compiled, board, call, int8_network, random_feeds

import linnet
from harness import ROOT, command, noise

CPUS = ["cortex-m3", "cortex-m4", "cortex-m55"]
# TFLite Micro's arena, as PyPI's tflite-micro reports it on x86. For person it is 103,680.
RAM_LIMITS = {"keyword": 24_272, "resnet": 55_984, "anomaly": 3_984, "person": 60_000}
# The fewest with CMSIS-NN 99f736a, as docs/standalone.md describes.
CMSIS_NN_INSTRUCTIONS = {
    "cortex-m4": {"keyword": 7_187_230, "person": 22_574_634, "resnet": 28_496_189, "anomaly": 570_220},
    "cortex-m55": {"keyword": 1_779_938, "person": 6_423_333, "resnet": 4_716_841, "anomaly": 61_237},
}


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    call(folder, "cc", "-O2", "-shared", "-fPIC", ROOT / "test/abi/count_plugin.c", "-o", "count.so")
    return folder / "count.so"


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("name", RAM_LIMITS)
def test_mlperf_tiny_gives_the_runtimes_bits_within_its_limits(shared, tmp_path, counter, name, cpu):
    model = Compiled(shared / f"models/tflite/tiny_{name}_int8.tflite", tmp_path).build(board(cpu))
    model.assert_bare()
    runs = model.check(random_feeds(model.file, 4), "-plugin", counter)
    instructions = int(model.log.stderr.split()[0]) // len(runs)
    stack = max(run.stack for run in runs)
    ram = model.least_arena + stack + sum(model.sizes("INPUT") + model.sizes("OUTPUT"))
    print(
        f"\n{name} on {cpu}: {instructions} instructions,",
        f"{model.code_bytes} B of code, {ram} B of RAM, {stack} B of stack",
    )
    assert ram < RAM_LIMITS[name]
    assert cpu != "cortex-m4" or model.code_bytes <= 24_000
    assert cpu == "cortex-m3" or 0 < instructions <= CMSIS_NN_INSTRUCTIONS[cpu][name]


@pytest.mark.parametrize(("seed", "cpu"), list(enumerate([*CPUS, "cortex-m7", *CPUS])))
def test_other_int8_layers_give_the_runtimes_bits(tmp_path, seed, cpu):
    model = Compiled(int8_network(seed), tmp_path).build(board(cpu))
    model.check(random_feeds(model.file, 3), tolerance=0)


@pytest.mark.parametrize("cpu", CPUS)
def test_a_debug_build_does_too(tmp_path, cpu):
    target = board(cpu)
    model = Compiled(int8_network(0), tmp_path).build(target._replace(flags=(*target.flags, "-O0", "-fno-exceptions")))
    model.check(random_feeds(model.file, 1), tolerance=0)


@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m55"])
def test_a_float_model_with_state_runs_too(shared, tmp_path, cpu):
    model = Compiled(shared / "models/tflite/mnist_lstm.tflite", tmp_path).build(board(cpu))
    (name,) = (info.name for info in linnet.Session(model.file).inputs)
    model.check([{name: noise(1, 28, 28, seed=seed)} for seed in range(2)], tolerance=1e-4)
    model.assert_bare()


def test_the_example_names_spoken_words(shared, tmp_path):
    call(tmp_path, sys.executable, ROOT / "examples/keywords/features.py", "mfcc.onnx")
    for name, source in {"mfcc": "mfcc.onnx", "keywords": shared / "models/tflite/tiny_keyword_int8.tflite"}.items():
        command("linnet", "compile", source, "-o", name, "--name", name, cwd=tmp_path)
    settings = [f"--toolchain={ROOT}/cmake/toolchains/cortex-m.cmake", "-DCPU=cortex-m4", f"-DCOMPILED={tmp_path}"]
    call(tmp_path, "cmake", "-G", "Ninja", "-S", ROOT / "examples/keywords", "-B", "build", *settings)
    call(tmp_path, "cmake", "--build", "build")
    for word in ["yes", "off", "left"]:
        call(tmp_path, "espeak-ng", "-v", "en-us", "-s", "130", "-w", "spoken.wav", word)
        with wave.open(str(tmp_path / "spoken.wav")) as file:
            samples, rate = np.frombuffer(file.readframes(file.getnframes()), np.int16), file.getframerate()
        # A room is never as silent as a synthesiser.
        sound = np.interp(np.arange(-4000, 12000) * rate / 16000, np.arange(len(samples)), samples) + 30 * noise(16000)
        with wave.open(str(tmp_path / "speech.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(sound.astype(np.int16).tobytes())
        assert call(tmp_path, ROOT / "scripts/emulate", "cortex-m4", "build/spot").stdout.split()[0] == word
