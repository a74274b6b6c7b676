"""ONNX Runtime starts one thread for each core, and not for each of its CPUs."""

import pytest

from linnet.onnxruntime._pool import default_threads


@pytest.mark.parametrize(
    ("siblings", "allowed", "threads"),
    [
        (["0,2", "1,3", "0,2", "1,3"], {0, 1, 2, 3}, 2),
        (["0,2", "1,3", "0,2", "1,3"], {0, 2}, 1),
        (["0", "1"], {0, 1}, 0),
        ([], {0}, 0),
    ],
)
def test_the_default_counts_cores(tmp_path, monkeypatch, siblings, allowed, threads):
    for cpu, text in enumerate(siblings):
        (tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
        (tmp_path / f"cpu{cpu}/topology/thread_siblings_list").write_text(text)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: allowed)
    assert default_threads(tmp_path) == threads
