"""Models that lie within another file, as an APK's assets do."""

import os
import zipfile
from ctypes import byref, c_size_t, c_uint64
from pathlib import Path

import numpy as np
import pytest
from c_api import RefusedError, Tensor, call, create, run

from harness import assert_close, convert, make_model, node, noise, oracle

pytestmark = pytest.mark.plain_build


def load(descriptor, offset, size):
    return create("model_load_descriptor", descriptor, c_uint64(offset), c_uint64(size))


@pytest.mark.parametrize("offset", [5000 + 4 * i for i in (0, 1, 14)])
def test_a_model_runs_from_a_zip_at_any_offset_that_zipalign_allows(tmp_path, offset):
    # A small model is always copied.
    x = noise(2, 300)
    source = make_model([node("MatMul", "x w")], {"x": x}, constants={"w": noise(300, 500)})
    file = convert(source)
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as archive:
        # Each header has 30 bytes and the name.
        archive.writestr("classes.dex", bytes(offset - 2 * 30 - len("classes.dex" + "assets/model.lnt")))
        archive.writestr("assets/model.lnt", file)
    assert (tmp_path / "app.apk").read_bytes().index(file) == offset
    with (tmp_path / "app.apk").open("rb") as apk:
        model = load(apk.fileno(), offset, len(file))
        assert os.lseek(apk.fileno(), 0, os.SEEK_CUR) == 0
    session = create("session_create", model, None)
    call("session_set_input", session, c_size_t(0), byref(Tensor(1, 2, x.shape, x.ctypes.data, x.nbytes)))
    assert_close(run(session), oracle(source).run(None, {"x": x})[0])
    # Only a model that is aligned to 64 bytes runs from the file.
    assert (str(tmp_path / "app.apk") in Path("/proc/self/maps").read_text()) == (offset % 64 == 0)


def test_a_wrong_part_or_descriptor_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(np.zeros(100, np.uint8))
    with (tmp_path / "file").open("rb") as file:
        for offset, size, message in [
            (60, 41, "has 100 bytes"),
            (2**64 - 1, 2, "has 100 bytes"),
            (4, 96, "not a Linnet model"),
        ]:
            with pytest.raises(RefusedError, match=message):
                load(file.fileno(), offset, size)
    with pytest.raises(RefusedError, match="descriptor -1: Bad file descriptor"):
        load(-1, 0, 1)
