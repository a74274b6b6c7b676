"""The built shared library, and its symbols."""

import subprocess

from harness import ROOT

LIBRARY = ROOT / "build" / "lib" / "liblinnet.so"


def symbols(which):
    listing = subprocess.check_output(["nm", "--dynamic", which, "--format=just-symbols", LIBRARY], text=True)
    return {symbol.partition("@")[0] for symbol in listing.split()}
