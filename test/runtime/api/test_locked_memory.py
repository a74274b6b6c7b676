"""A session that is prepared with a lock keeps its weights and its buffers in memory, as Linux reports it."""

import os
import re
import subprocess
import sys
from ctypes import byref, c_size_t
from pathlib import Path

import pytest
from c_api import RefusedError, Tensor, call, create, library, run
from lock_limit import limit_locked_memory

from harness import assert_close, convert, make_model, node, noise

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


def survive_a_refused_lock(folder, rows, columns):
    x, weights = noise(rows, 16), noise(16, columns)
    path = Path(folder, "model.lnt")
    path.write_bytes(convert(make_model([node("MatMul", "x w")], {"x": x}, constants={"w": weights})))
    model = create("model_load_file", bytes(path))
    session = create("session_create", model, None)
    call("session_set_input", session, c_size_t(0), byref(Tensor(1, 2, x.shape, x.ctypes.data, x.nbytes)))
    with pytest.raises(RefusedError, match="cannot lock the memory"):
        call("session_prepare", session, 1)
    assert_close(run(session), x @ weights)
    call("session_prepare", session, 0)
    assert_close(run(session), x @ weights)
    library.linnet_session_free(session)
    library.linnet_model_free(model)
    assert locked_bytes() == 0


def test_a_refused_lock_is_reported_and_the_session_stays_usable(tmp_path):
    # First the weights are too large, and then they are locked but the output is too large.
    calls = f"for shape in (1, 10_000), (1000, 64): here.survive_a_refused_lock({str(tmp_path)!r}, *shape)"
    subprocess.run(
        [sys.executable, "-c", f"import test_locked_memory as here\n{calls}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        preexec_fn=limit_locked_memory,
        check=True,
    )
