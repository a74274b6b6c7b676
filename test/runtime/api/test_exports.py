"""What the shared library shows to, and needs from, the program that links it."""

import re
import subprocess

from harness import ROOT
from shared_library import LIBRARY, symbols

TEXT_HEADER = ROOT / "runtime/include/linnet/text.h"


def declared_in(*headers):
    text = "\n".join(header.read_text() for header in headers)
    return set(re.findall(r"^(?:LINNET|NNACL)_API [^(]*?(\w+)\(", text, re.MULTILINE))


def test_the_library_exports_its_api_and_nothing_else():
    headers = [*ROOT.glob("runtime/include/linnet/*.h"), *ROOT.glob("nnacl/*.h")]
    # A plug-in defines that one.
    assert symbols("--defined-only") == declared_in(*headers) - declared_in(TEXT_HEADER) - {"NnaclPluginOperators"}


def test_the_text_library_exports_its_api_and_nothing_else():
    library = LIBRARY.with_name("liblinnet_text.so")
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True)
    assert set(listing.split()) == declared_in(TEXT_HEADER)


def test_the_library_does_not_print_exit_or_parse_protobuf():
    needed = symbols("--undefined-only")
    assert "munmap" in needed
    assert not needed & {"printf", "fprintf", "puts", "fputs", "perror", "exit", "_ZSt4cout", "_ZSt4cerr"}
    assert not [symbol for symbol in needed if "protobuf" in symbol]


def test_the_library_loads_on_pages_of_16_kb():
    segments = subprocess.check_output(["readelf", "--segments", "--wide", LIBRARY], text=True).splitlines()
    assert {line.split()[-1] for line in segments if line.split()[:1] == ["LOAD"]} == {"0x4000"}
