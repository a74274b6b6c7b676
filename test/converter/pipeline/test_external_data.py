"""Weights in files beside the model."""

import numpy as np
import onnx
import pytest

import linnet
from harness import assert_close, make_model, node, noise, run

X, W = noise(2, 3), noise(3, 4)


def external(name, dtype, shape, **entries):
    tensor = onnx.TensorProto(name=name, data_type=dtype, dims=shape, data_location=onnx.TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def save(folder, **entries):
    model = make_model([node("MatMul", "x w")], {"x": X})
    model.graph.initializer.append(external("w", onnx.TensorProto.FLOAT, W.shape, **entries))
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@pytest.mark.parametrize("entries", [{}, {"offset": 64}, {"offset": 3, "length": W.nbytes}])
def test_is_read_from_any_offset(tmp_path, entries):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "w.bin").write_bytes(bytes(entries.get("offset", 0)) + W.tobytes() + b"more")
    assert_close(run(save(tmp_path, location="data/w.bin", **entries), {"x": X}), [X @ W])


def test_may_be_links_into_a_folder_of_blobs(tmp_path):
    blob = save(tmp_path / "blobs", location="model.onnx_data")
    (tmp_path / "blobs" / "5f2a").write_bytes(W.tobytes())
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot" / "model.onnx").symlink_to(blob)
    (tmp_path / "snapshot" / "model.onnx_data").symlink_to("../blobs/5f2a")
    assert_close(run(tmp_path / "snapshot" / "model.onnx", {"x": X}), [X @ W])


@pytest.mark.parametrize(
    ("content", "entries", "cause"),
    [
        (None, {}, r'"w\.bin".*No such file'),
        (W.tobytes()[:-1], {}, r'"w\.bin" is truncated'),
        (W.tobytes(), {"offset": 2**64 - 8}, r'"w\.bin" is truncated'),
        (b"", {}, r'"w\.bin" is empty'),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64, {}, r'"w\.bin" is a Git LFS pointer'),
        (W.tobytes(), {"length": 8}, "has 8 bytes, but its shape and type need 48"),
        (W.tobytes(), {"offset": -1}, 'offset "-1"'),
    ],
    ids=["missing", "short", "far", "empty", "pointer", "length", "offset"],
)
def test_a_bad_data_file_is_named(tmp_path, content, entries, cause):
    if content is not None:
        (tmp_path / "w.bin").write_bytes(content)
    with pytest.raises(linnet.Error, match=f'initializer "w": .*{cause}'):
        run(save(tmp_path, location="w.bin", **entries), {"x": X})


@pytest.mark.parametrize("location", ["../w.bin", "data/../../w.bin", "{outside}/w.bin", ""])
def test_no_path_leaves_the_models_folder(tmp_path, location):
    (tmp_path / "w.bin").write_bytes(W.tobytes())
    (tmp_path / "model" / "data").mkdir(parents=True)
    with pytest.raises(linnet.Error, match="not a path within the model's folder"):
        run(save(tmp_path / "model", location=location.format(outside=tmp_path)), {"x": X})


@pytest.mark.plain_build
def test_a_model_above_2_gib_converts_and_runs(tmp_path):
    rows, width = 2**19 + 8, 1024
    last = noise(width)
    with (tmp_path / "table.bin").open("wb") as data:
        data.seek((rows - 1) * last.nbytes)
        data.write(last.tobytes())
    feed = {"i": np.array([rows - 1, 5])}
    model = make_model([node("Gather", "table i", "row"), node("Add", "row b")], feed, constants={"b": np.float32(1)})
    model.graph.initializer.append(external("table", onnx.TensorProto.FLOAT, [rows, width], location="table.bin"))
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    target = tmp_path / "model.lnt"
    try:
        assert linnet.convert(tmp_path / "model.onnx", target, check=False).file_size > 2**31
        assert_close(linnet.Session(target).run(None, feed), [np.stack([last, 0 * last]) + 1])
    finally:
        target.unlink(missing_ok=True)
