"""Compiles models to standalone code, builds that from a plain list of files, and runs it."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

import linnet
from harness import ROOT, command
from tracing import op, trace

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
MATHS = (
    r"(a?(sin|cos|tan)h?|atan2|sincos|exp2?|expm1|log(1p|2|10)?|pow|sqrt|hypot|erfc?"
    r"|copysign|fmod|fma|floor|ceil|trunc|l?round|l?l?rint|nearbyint|ldexp|frexp|scalbn|fmin|fmax)f?"
)
# The compiler's own helpers, for what a CPU has no instruction for.
HELPERS = (
    r"_GLOBAL_OFFSET_TABLE_|__stack_chk_(fail|guard)|__aeabi_([dfil]\w+|u[il]\w+)"
    r"|__u?(div|mod)ti3|__popcount[sd]i2|__muldc3"
)


class Target(NamedTuple):
    flags: tuple = ()
    prefix: str = ""
    compilers: tuple = ("gcc", "g++")
    link: tuple = ()
    launcher: tuple = ()


PORTABLE = Target(("-O1",))
LEAST_MEMORY = Target(("-O1", "-DNET_LEAST_MEMORY"))
NATIVE = Target(("-O2", "-march=native"))


def aarch64(architecture, cpu):
    flags = (
        "-O2",
        f"-march={architecture}",
        "-fno-exceptions",
        "-fno-unwind-tables",
        "-fno-asynchronous-unwind-tables",
    )
    return Target(flags, "aarch64-linux-gnu-", launcher=("qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu"))


def board(cpu):
    memory = "0x80000" if cpu == "cortex-m55" else "0x400000"
    symbols = {"flash": 0, "flash_size": memory, "ram": "0x20000000", "ram_size": memory, "stack_size": 8192}
    return Target(
        ("-O2", f"-mcpu={cpu}", f"-mfloat-abi={'soft' if cpu == 'cortex-m3' else 'hard'}", "--specs=picolibc.specs"),
        "arm-none-eabi-",
        link=("--oslib=semihost", "--crt0=semihost", *(f"-Wl,--defsym=__{name}={at}" for name, at in symbols.items())),
        launcher=(ROOT / "scripts/emulate", cpu),
    )


def call(folder, *words):
    result = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, check=False, timeout=900, stdin=subprocess.DEVNULL
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def assert_no_names_clash(folder, target):
    """A plan may include any two of nnacl's sources in one unit, where their anonymous namespaces are the same."""
    is_micro = "-DNNACL_MICRO" in target.flags
    left_out = "/(training|text)/|box|custom|hashing|" + (
        "kernels/int8/(?!elementwise|flags)" if is_micro else "/micro/"
    )
    kernels, operators = (
        [path for path in sorted(ROOT.glob(pattern)) if not re.search(left_out, str(path.relative_to(ROOT)))]
        for pattern in ("nnacl/kernels/*/**/*.cc", "nnacl/ops/**/*.cc")
    )
    headers = {
        name for path in ROOT.glob("nnacl/**/*.[ch]*") for name in re.findall(r"#include <([a-z_]+)>", path.read_text())
    }
    own = [*kernels, *(["nnacl/standalone/operators.h", *operators] if is_micro else [])]
    lines = [
        '#include "nnacl/standalone/prelude.h"',
        *(f"#include <{name}>" for name in sorted(headers)),
        "namespace {",
    ]
    (folder / "all.cc").write_text("\n".join([*lines, *(f'#include "{path}"' for path in own), "}"]))
    paths = [f"-I{ROOT}", f"-I{ROOT}/build/generated/include"]
    call(folder, target.prefix + "g++", "-std=c++20", "-fsyntax-only", "-w", *target.flags, *paths, "all.cc")


class Run(NamedTuple):
    result: int
    stack: int
    outputs: list


class Compiled:
    """A ModelProto or a path, as the model `net` in the folder "net" of `folder`. `flags` are those of a conversion."""

    def __init__(self, model, folder, *flags):
        self.folder, self.file = Path(folder), Path(folder, "model.lnt")
        self.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, self.folder / "model.onnx")
            model = self.folder / "model.onnx"
        command("linnet", "convert", model, "-o", self.file, "--no-check", *flags)
        source = (model, "--no-check", *flags) if Path(model).suffix == ".tflite" else (self.file,)
        self.report = command("linnet", "compile", *source, "-o", self.folder / "net", "--name", "net").stdout
        self.header = (self.folder / "net/net.h").read_text()

    def sizes(self, role):
        return [int(size) for size in re.findall(rf"#define NET_{role}_\d+_BYTES (\d+)", self.header)]

    @property
    def least_arena(self):
        return int(re.search(r"NET_ARENA_BYTES (\d+)", self.header)[1])

    def build(self, target):
        """The program is linked as C, so without the C++ library."""
        self.target = target
        cc, cxx = (target.prefix + compiler for compiler in target.compilers)
        sources = sorted((self.folder / "net").glob("*.cc"))
        call(self.folder, cxx, "-std=c++20", *WARNINGS, *target.flags, "-c", *sources)
        sizes = [f"-D{role}_SIZES={','.join(map(str, self.sizes(role)))}" for role in ("INPUT", "OUTPUT")]
        objects = [source.stem + ".o" for source in sources]
        call(
            self.folder,
            cc,
            *WARNINGS,
            *target.flags,
            *sizes,
            "-Inet",
            ROOT / "test/abi/run_compiled.c",
            *objects,
            "-lm",
            *target.link,
            "-o",
            "program",
        )
        return self

    def assert_bare(self):
        listed = call(
            self.folder, self.target.prefix + "nm", "--undefined-only", "--format=just-symbols", "net.o"
        ).stdout.split()
        assert [
            name for name in listed if not re.fullmatch(rf"net_weight_\d+|memcpy|memset|{MATHS}|{HELPERS}", name)
        ] == []
        sections = call(self.folder, self.target.prefix + "size", "-A", "net.o").stdout
        assert not re.search(
            r"^\.(init_array|gcc_except_table|bss|data(?!\.rel\.ro))\S*\s+[1-9]", sections, re.MULTILINE
        ), sections

    @property
    def code_bytes(self):
        return int(call(self.folder, self.target.prefix + "size", "net.o").stdout.splitlines()[1].split()[3])

    def run(self, feeds, *options):
        """Each feed is in the order of the model's inputs. The outputs are bytes."""
        (self.folder / "inputs").write_bytes(
            b"".join(b"r" + b"".join(np.asarray(x).tobytes() for x in feed.values()) for feed in feeds)
        )
        self.log = call(self.folder, *self.target.launcher, "./program", *options)
        with (self.folder / "outputs").open("rb") as file:
            return [
                Run(*map(int, line.split()), [file.read(size) for size in self.sizes("OUTPUT")])
                for line in self.log.stdout.splitlines()
            ]

    def check(self, feeds, *options, tolerance=1e-5):
        """Asserts the runtime's outputs: integers exactly, and floats within a share of the largest."""
        session = linnet.Session(self.file)
        runs = self.run(feeds, *options)
        for feed, run in zip(feeds, runs, strict=True):
            assert run.result == 0
            for output, want in zip(run.outputs, session.run(None, feed), strict=True):
                got = np.frombuffer(output, want.dtype).reshape(want.shape)
                if want.dtype.kind == "f":
                    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max(initial=0))
                else:
                    np.testing.assert_array_equal(got, want)
        return runs


def random_feeds(file, count):
    """Of int8 inputs: noise, and slopes, which take a trained model further from its usual answer."""
    random = np.random.default_rng(0)

    def draw(shape, index):
        steps = (
            random.integers(-128, 128, shape)
            if index % 2 == 0
            else random.integers(-9, 10, shape).cumsum().reshape(shape)
        )
        return steps.astype(np.int8)

    inputs = linnet.Session(file).inputs
    return [{info.name: draw([size or 1 for size in info.shape], index) for info in inputs} for index in range(count)]


def int8_network(seed):
    """Seeded integer layers of many kinds and odd sizes, from an int8 image."""
    random = np.random.default_rng(seed)

    def rounded(x):
        scale, zero_point = np.float32(random.uniform(0.02, 0.05)), np.int8(random.integers(-128, 20))
        return op.DequantizeLinear(op.QuantizeLinear(x, scale, zero_point), scale, zero_point)

    def weight(*shape):
        scales = np.float32(random.uniform(0.5, 1.5, shape[0]) / 70 / np.sqrt(np.prod(shape[1:])))
        zero_points = np.int8(random.integers(-5, 5, shape[0]) * (random.random() < 0.3))
        return op.DequantizeLinear(np.int8(random.integers(-127, 128, shape)), scales, zero_points, axis=0)

    def layer(x, inputs, outputs, size, group=1, **window):
        bias = [np.float32(random.normal(0, 0.3, outputs))] * (random.random() < 0.8)
        return op.Conv(
            x, weight(outputs, inputs // group, size, size), *bias, group=group, pads=[size // 2] * 4, **window
        )

    def function(x):
        x, channels = op.Transpose(op.DequantizeLinear(x, np.float32(0.02), np.int8(3)), perm=[0, 3, 1, 2]), depth
        for kind in [
            "dense",
            *random.permutation(["dense", "pointwise", "depthwise", "depthwise", "groups", "residual", "pool"]),
        ]:
            size, stride = int(random.choice([3, 3, 5])), [int(random.choice([1, 1, 2]))] * 2
            width = 2 * int(random.integers(2, 20))
            if kind == "depthwise":
                x = layer(x, channels, channels, size, channels, strides=stride)
            elif kind == "residual":
                x = rounded(layer(x, channels, channels, size)) + x
            elif kind == "pool":
                x = op.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4)
            else:
                x = op.Relu(
                    layer(
                        x, channels, width, 1 if kind == "pointwise" else size, 1 + (kind == "groups"), strides=stride
                    )
                )
                channels = width
            x = rounded(x)
        means = op.Flatten(rounded(op.GlobalAveragePool(x)))
        return x, op.QuantizeLinear(op.Gemm(means, weight(71, channels), transB=1), np.float32(0.02), np.int8(0))

    depth = int(random.choice([1, 3, 8]))
    return trace(function, {"x": np.zeros((1, *random.integers(17, 40, 2), depth), np.int8)})
