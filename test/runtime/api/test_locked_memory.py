"""A session that is prepared with a lock keeps its weights and its buffers in memory, as Linux reports it."""

import re
from ctypes import byref, c_size_t
from pathlib import Path

import pytest
from c_api import Tensor, call, create, library

from harness import convert, make_model, node, noise

pytestmark = pytest.mark.plain_build


def locked_bytes():
    return 1024 * int(re.search(r"VmLck:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.parametrize("lock", [False, True])
def test_prepare_locks_only_when_asked_and_freeing_unlocks(tmp_path, lock):
    x, weights = noise(64, 64), noise(64, 256)
    (tmp_path / "model.lnt").write_bytes(
        convert(make_model([node("MatMul", "x w", "y")], {"x": x}, constants={"w": weights}))
    )
    before = locked_bytes()
    model = create("model_load_file", bytes(tmp_path / "model.lnt"))
    session = create("session_create", model, None)
    call("session_set_input", session, c_size_t(0), byref(Tensor(1, 2, x.shape, x.ctypes.data, x.nbytes)))
    call("session_prepare", session, int(lock))
    output_bytes = 64 * 256 * 4
    assert locked_bytes() - before >= weights.nbytes + output_bytes if lock else locked_bytes() == before
    library.linnet_session_free(session)
    library.linnet_model_free(model)
    assert locked_bytes() == before
