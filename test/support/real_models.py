"""Where others' models are, and inputs for those of the shared folder."""

import os
from pathlib import Path

import numpy as np
import pytest

from harness import noise

ZOO = Path(os.environ.get("LINNET_ZOO", Path.home() / ".cache/linnet-yardstick/zoo"))
GTCRN_CACHES = {"conv_cache": (2, 1, 16, 16, 33), "tra_cache": (2, 3, 1, 1, 16), "inter_cache": (2, 1, 33, 16)}
SHARED_FEEDS = {
    "ultraface": lambda: {"input": noise(1, 3, 240, 320) / 2},
    "yunet": lambda: {"input": noise(1, 3, 96, 128) * 58 + 116},
    "ppocr_cls": lambda: {"x": noise(1, 3, 48, 192) / 2},
    "silero_vad": lambda: {"input": noise(1, 576) / 10, "state": noise(2, 1, 128) / 10, "sr": np.array(16000)},
    "gtcrn": lambda: {name: noise(*shape) / 10 for name, shape in {"mix": (1, 257, 1, 2), **GTCRN_CACHES}.items()},
}


def zoo_folder(name):
    if not (ZOO / name / "expected.npz").exists():
        pytest.skip(f"needs the models that scripts/benchmark/setup builds in {ZOO}")
    return ZOO / name
