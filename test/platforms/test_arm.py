"""Real models under qemu, and the inner loops as the compiler leaves them."""

import re
import subprocess

import pytest
from cases import Case, real_case

import linnet
from harness import ROOT
from networks import mobile_net, pictures
from real_models import SHARED_FEEDS

TIERS = {"cortex-a53": "neon", "cortex-a76": "dotprod", "max": "i8mm", "cortex-a7": "baseline"}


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


def hottest_loop(unit, function, products):
    """The instructions of the innermost loop with the most products."""
    path = ROOT / f"build-aarch64/nnacl/CMakeFiles/linnet_nnacl.dir/{unit}.cc.o"
    listing = subprocess.check_output(["aarch64-linux-gnu-objdump", "-dC", "--no-show-raw-insn", path], text=True)
    (body,) = [part for part in listing.split("\n\n") if re.match(f"\\w+ <.*{re.escape(function)}", part)]
    code = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\t(.*)", body, re.MULTILINE)}
    jumps = {at: re.match(r"(?:b\.\w+|[ct]bn?z|b)\t(?:.*, )??(\w+) <", text) for at, text in code.items()}
    spans = [(int(jump[1], 16), at) for at, jump in jumps.items() if jump and int(jump[1], 16) <= at]
    loops = [
        [code[at] for at in range(start, end + 4, 4)]
        for start, end in spans
        if not any(start <= at < end and jump for at, jump in jumps.items())
    ]
    return max(loops, key=lambda loop: sum(text.startswith(products) for text in loop))


@pytest.mark.parametrize(
    ("unit", "function", "products"),
    [
        ("neon/gemm", "Tiles<6, 4, (nnacl::neon::(anonymous namespace)::Unrolling)2>", ("fmla",)),
        ("neon/integer_gemm", "Tiles<false, 4, 4>", ("mul\tv", "sadalp", "smlal", "smull")),
        ("dotprod/integer_gemm", "Tiles<false, 4, 6>", ("sdot",)),
        ("i8mm/integer_gemm", "Tiles<false, 4, 6>", ("usmmla",)),
    ],
)
def test_aarch64_tiles_spill_nothing_and_mostly_multiply(unit, function, products):
    loop = hottest_loop(unit, function, products)
    assert not [text for text in loop if re.match(r"(ld|st)\w+\t[qv].*\[sp", text)]
    # Loads and scalar instructions go to other pipes.
    arithmetic = [text for text in loop if re.match(r"(?!ld|st)\w+\tv", text)]
    assert sum(text.startswith(products) for text in loop) > 2 / 3 * len(arithmetic), "\n".join(loop)
