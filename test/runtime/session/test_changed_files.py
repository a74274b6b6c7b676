"""A model's file that is damaged before it is loaded, or rewritten afterwards."""

import os
import zlib
from pathlib import Path

import numpy as np
import pytest

import linnet
from harness import assert_close, convert, make_model, node, noise
from tracing import op, trace

FEED = {"x": noise(2, 300)}


def product(seed=0, columns=500):
    return convert(make_model([node("MatMul", "x w")], FEED, constants={"w": noise(300, columns, seed=seed)}))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model.lnt").write_bytes(product())
    return tmp_path / "model.lnt"


@pytest.mark.parametrize("size", [0, 1, 15, 16, 17, 1000, 70_001])
def test_the_checksum_is_zlibs(size):
    feed = {"x": np.int64([0])}
    table = np.random.default_rng(size).integers(256, size=size + 1, dtype=np.uint8)
    content = convert(make_model([node("Gather", "table x")], feed, constants={"table": table}))
    assert int.from_bytes(content[-4:], "little") == zlib.crc32(content[:-4])


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) * 3 // 4].ljust(len(content), b"\0"),
        lambda content: content[:65536] + bytes(4096) + content[65536 + 4096 :],
        lambda content: content[:-999] + bytes([content[-999] ^ 1]) + content[-998:],
    ],
    ids=["unfinished download", "zeroed page", "changed bit"],
)
def test_a_damaged_file_is_refused_by_default(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    for source in path, path.read_bytes():
        with pytest.raises(linnet.Error, match="checksum is wrong"):
            linnet.Session(source)
    assert linnet.Session(path, verify_checksum=False).run(None, FEED)


def test_the_checksum_covers_an_embedding_table_and_leaves_it_on_disk(tmp_path):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[2]) * os.sysconf("SC_PAGESIZE")

    feed, table = {"x": np.int64([7])}, noise(40_000, 128)
    content = convert(make_model([node("Gather", "table x")], feed, constants={"table": table}))
    (tmp_path / "whole.lnt").write_bytes(content)
    before = resident()
    session = linnet.Session(tmp_path / "whole.lnt")
    assert resident() - before < table.nbytes / 4
    assert_close(session.run(None, feed), [table[[7]]])
    (tmp_path / "damaged.lnt").write_bytes(content.replace(table[30_000].tobytes(), bytes(512)))
    with pytest.raises(linnet.Error, match="checksum is wrong"):
        linnet.Session(tmp_path / "damaged.lnt")


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("other", [lambda: product(seed=1), lambda: product(columns=2), bytes])
def test_a_rewritten_file_gives_an_error(path, other, has_run):
    content, times = other(), path.stat()
    session = linnet.Session(path)
    if has_run:
        session.run(None, FEED)
    path.write_bytes(content)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    for use in lambda: session.run(None, FEED), session.reset_state:
        with pytest.raises(linnet.Error, match="was rewritten after it was loaded"):
            use()
    assert [info.name for info in session.inputs + session.outputs] == ["x", "y"]


def test_a_small_model_outlives_its_file(path):
    path.write_bytes(product(columns=200))
    session = linnet.Session(path)
    path.write_bytes(b"")
    assert_close(session.run(None, FEED), [FEED["x"] @ noise(300, 200)])


def test_a_write_right_after_loading_is_noticed(path):
    content = path.read_bytes()
    for _ in range(20):
        path.write_bytes(content)
        session = linnet.Session(path)
        with path.open("r+b") as file:
            file.seek(100_000)
            file.write(b"new!")
        with pytest.raises(linnet.Error, match="was rewritten"):
            session.run(None, FEED)


@pytest.mark.parametrize("change", ["rename over", "remove", "touch", "copy the same"])
def test_a_file_whose_bytes_stay_keeps_its_results(path, change):
    session = linnet.Session(path)
    expected = session.run(None, FEED)
    path.with_name("new").write_bytes(product(seed=1))
    {
        "rename over": lambda: path.with_name("new").replace(path),
        "remove": path.unlink,
        "touch": path.touch,
        "copy the same": lambda: path.write_bytes(path.read_bytes()),
    }[change]()
    assert_close(session.run(None, FEED), expected, rtol=0, atol=0)


def test_a_trainer_notices_a_rewritten_file(tmp_path):
    model = trace(lambda x: op.MatMul(x, noise(300, 500)), FEED)
    (tmp_path / "model.lnt").write_bytes(convert(model, trainable=".*", loss="mse"))
    trainer = linnet.Trainer(tmp_path / "model.lnt")
    (tmp_path / "model.lnt").write_bytes(b"")
    for use in lambda: trainer.step(FEED | {"labels": noise(2, 500)}), lambda: trainer.export(tmp_path / "tuned.lnt"):
        with pytest.raises(linnet.Error, match="was rewritten"):
            use()
    trainer.save(tmp_path / "checkpoint")
