"""linnet.convert, as an interface. The converter's own tests cover what it does to graphs."""

import numpy as np
import pytest

import linnet
from harness import assert_close, make_model, node, noise


@pytest.fixture
def paths(tmp_path):
    nodes = [node("Add", "a b", "sum"), node("Identity", "sum")]
    model = make_model(nodes, {"a": noise(3), "b": noise()}, shapes={"a": ["n"]})
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    return tmp_path / "model.onnx", tmp_path / "model.lnt"


def test_reports_what_it_wrote(paths):
    report = linnet.convert(*map(str, paths))
    assert (report.source_nodes, report.nodes, report.file_size) == (2, 1, paths[1].stat().st_size)
    assert report.check.compared == report.check.comparable > 0
    assert linnet.convert(*paths, check=False).check.compared == 0


def test_passes_its_options_on(paths):
    linnet.convert(*paths, input_shapes={"a": (2,)}, input_values={"b": 10}, outputs=["sum"])
    session = linnet.Session(paths[1])
    assert session.inputs == [linnet.ValueInfo("a", "float32", [2], ())]
    assert_close(session.run(["sum"], {"a": [1, 2]}), [np.float32([11, 12])])


def test_tells_of_its_progress(paths):
    heard = []
    linnet.convert(*paths, progress=lambda stage, done: heard.append((stage, done)))
    assert len({stage for stage, _ in heard}) > 1
    assert all(0 <= done <= 1 for _, done in heard)
    with pytest.raises(ZeroDivisionError):
        linnet.convert(*paths, progress=lambda *_: 1 / 0)
