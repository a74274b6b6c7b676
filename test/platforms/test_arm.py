"""Real models under qemu, and the inner loops as the compiler leaves them."""

import re
import subprocess

import pytest
from cases import Case, real_case

import linnet
from harness import ROOT
from networks import mobile_net, pictures
from real_models import SHARED_FEEDS

TIERS = {"cortex-a53": "neon", "cortex-a76": "dotprod", "max": "i8mm", "cortex-a7": "neon"}


def emulated(cpu):
    qemu, triple, preset = (
        ("qemu-arm", "arm-linux-gnueabihf", "armv7")
        if cpu == "cortex-a7"
        else ("qemu-aarch64", "aarch64-linux-gnu", "aarch64")
    )
    return qemu, "-cpu", cpu, "-L", f"/usr/{triple}", ROOT / f"build-{preset}/bin/run_model"


CPUS = [pytest.param(cpu, id=f"{'armv7' if cpu == 'cortex-a7' else 'aarch64'}-{cpu}") for cpu in TIERS]


@pytest.mark.parametrize("name", SHARED_FEEDS)
@pytest.mark.parametrize("cpu", CPUS)
def test_a_real_model_matches_onnx_runtime(tmp_path, cpu, name):
    assert real_case(name).run(tmp_path, *emulated(cpu)) == TIERS[cpu]


@pytest.mark.parametrize("mode", ["int8", "int4"])
@pytest.mark.parametrize("cpu", CPUS[:3])
def test_a_quantised_model_gives_what_it_does_here(tmp_path, cpu, mode):
    (tmp_path / "model.onnx").write_bytes(mobile_net().SerializeToString())
    linnet.quantize(tmp_path / "model.onnx", tmp_path / "small.lnt", mode, pictures(2))
    file, (feed,) = (tmp_path / "small.lnt").read_bytes(), pictures(1)
    Case(file, feed, linnet.Session(file).run(None, feed)).run(tmp_path, *emulated(cpu))


@pytest.mark.parametrize("cpu", CPUS[:2])
def test_benchmark_model_shows_what_float16_gains_and_costs(tmp_path, cpu):
    (tmp_path / "model.onnx").write_bytes(mobile_net().SerializeToString())
    linnet.convert(tmp_path / "model.onnx", tmp_path / "model.lnt")
    *qemu, run_model = emulated(cpu)
    flags = f"--graph={tmp_path}/model.lnt", "--allow_fp16=true", "--num_runs=1", "--min_secs=0", "--warmup_min_secs=0"
    printed = subprocess.check_output([*qemu, run_model.with_name("benchmark_model"), *flags], text=True)
    if cpu == "cortex-a53":
        assert "there is no float16 arithmetic here" in printed
    else:
        assert 0 < float(re.search(r"times as fast as float32, .* error is (\S+)", printed)[1]) < 0.01


def hottest_loop(function, multiply_adds):
    """The instructions of the innermost loop with the most multiply-adds."""
    library = ROOT / "build-aarch64/lib/liblinnet.so"
    symbols = subprocess.check_output(["aarch64-linux-gnu-nm", "-CS", library], text=True).splitlines()
    ((start, size, *_),) = [
        line.split() for line in symbols if f"nnacl::{function}(" in line.replace("(anonymous namespace)::", "")
    ]
    span = f"--start-address=0x{start}", f"--stop-address={int(start, 16) + int(size, 16)}"
    body = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", *span, library], text=True)
    code = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\t(.*)", body, re.MULTILINE)}
    jumps = {at: re.match(r"(?:b\.\w+|[ct]bn?z|b)\t(?:.*, )??(\w+) <", text) for at, text in code.items()}
    spans = [(int(jump[1], 16), at) for at, jump in jumps.items() if jump and int(jump[1], 16) <= at]
    loops = [
        [code[at] for at in range(start, end + 4, 4)]
        for start, end in spans
        if not any(start <= at < end and jump for at, jump in jumps.items())
    ]
    return max(loops, key=lambda loop: sum(text.startswith(multiply_adds) for text in loop))


@pytest.mark.parametrize(
    ("function", "multiply_adds"),
    [
        ("neon::Tiles<5, 4, false>", ("fmla",)),
        ("fp16::Tiles<5, 4, false>", ("fmla",)),
        ("neon::Tiles<false, 4, 4>", ("mul\tv", "sadalp", "smlal", "smull")),
        ("dotprod::Tiles<5, 4, false>", ("sdot",)),
        ("i8mm::Tiles<4, 4, true>", ("usmmla",)),
    ],
)
def test_aarch64_tiles_spill_nothing_and_mostly_multiply(function, multiply_adds):
    loop = hottest_loop(function, multiply_adds)
    assert not [text for text in loop if re.match(r"(ld|st)\w+\t[qv].*\[sp", text)]
    # Loads and scalar instructions go to other pipes.
    arithmetic = [text for text in loop if re.match(r"(?!ld|st)\w+\tv", text)]
    assert sum(text.startswith(multiply_adds) for text in loop) > 2 / 3 * len(arithmetic), "\n".join(loop)
