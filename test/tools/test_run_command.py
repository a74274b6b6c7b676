"""linnet run, with .npy files that NumPy writes and reads."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from harness import assert_close, command, make_model, node, noise, refusal

NUMPY_TYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
]


def run(*flags):
    return command("linnet", "run", "model.lnt", "--output-dir", "out", *flags).stdout


def echoed(array):
    np.save("x.npy", array)
    run("--input", "x=x.npy")
    return np.load("out/y.npy")


@pytest.mark.parametrize("flags", [[], ["--threads", 2], ["--provider", "reference"], ["--provider", "xnnpack"]])
def test_writes_and_describes_its_outputs(dense, flags):
    assert run("--input", "x=x.npy", *flags).startswith("y: float32 [2,6]")
    assert_close(np.load("out/y.npy"), dense[2])


@pytest.mark.parametrize("dtype", NUMPY_TYPES)
def test_reads_either_byte_order_and_either_order_of_axes(echo, dtype):
    echo(dtype, [2, 3, 4])
    array = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 100, (2, 3, 4)).astype(dtype)
    for stored in (array, np.asfortranarray(array), array.astype(array.dtype.newbyteorder(">"), order="F")):
        assert_close(echoed(stored), array, rtol=0, atol=0)


@pytest.mark.parametrize("shape", [(), (1,), (0, 3), (1,) * 8])
def test_takes_float64_for_float32_in_any_shape(echo, shape):
    echo(np.float32, shape)
    array = noise(*shape, dtype=np.float64)
    assert_close(echoed(array), array.astype(np.float32), rtol=0, atol=0)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_reads_each_version_of_the_format(dense, version):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, dense[0], version)
    run("--input", "x.npy")
    assert_close(np.load("out/y.npy"), dense[2])


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.int4])
def test_carries_the_types_of_ml_dtypes(echo, dtype):
    echo(dtype, [3])
    array = np.array([1, -2, 3]).astype(dtype)
    assert echoed(array).view(dtype).tolist() == array.tolist()


def test_carries_text(echo):
    echo(object, [3])
    texts = ["", "naïve", "鳥 🐦"]
    for stored in (np.array(texts), np.array(texts, ">U9"), np.array([text.encode() for text in texts])):
        assert echoed(stored).tolist() == texts


def test_takes_numbers_for_an_input(save):
    save(make_model([node("Add", "a b")], {"a": np.zeros(3, np.int64), "b": np.int64(0)}))
    run("--input-value", "a=1,2,9007199254740993", "--input-value", "b=-1")
    assert np.load("out/y.npy").tolist() == [0, 1, 9007199254740992]
    assert "cannot hold" in refusal("linnet", "run", "model.lnt", "--input-value", "a=0.5", "--input-value", "b=1")


def test_keeps_odd_names_within_the_folder_and_apart(save):
    names = ["../up", "/root", "a/b", "a_b", "é" * 300]
    constants = {f"c{i}": np.float32(i) for i in range(len(names))}
    save(
        make_model(
            [node("Add", f"x c{i}", [name]) for i, name in enumerate(names)], {"x": noise()}, names, constants=constants
        )
    )
    paths = [Path(line.split(" -> ")[1]) for line in run("--input-value", "x=0").splitlines()]
    assert sorted(paths) == sorted(Path("out").iterdir())
    assert [np.load(path) for path in paths] == list(range(len(names)))


def test_writes_a_list_as_a_folder(save):
    x = noise(2, 3)
    save(make_model([node("SplitToSequence", "x", keepdims=0)], {"x": x}))
    np.save("x.npy", x)
    run("--input", "x.npy")
    assert_close([np.load(f"out/y/{i}.npy") for i in range(2)], list(x))


def test_dumps_tensors_under_their_onnx_names(dense):
    run("--input", "x.npy", "--dump-dir", "all")
    assert_close(np.load("all/h.npy"), dense[1])
    run("--input", "x.npy", "--dump-dir", "some", "--dump", "h")
    assert [path.name for path in Path("some").iterdir()] == ["h.npy"]
    assert "--extra-outputs" in refusal("linnet", "run", "model.lnt", "-i", "x.npy", "--dump-dir", "d", "--dump", "q")


def test_a_dumped_image_has_the_layout_of_the_onnx_model(save):
    x, w = noise(1, 3, 5, 5), noise(5, 3, 1, 1)
    nodes = [node("Conv", "x w", "features"), node("MaxPool", "features", kernel_shape=[2, 2])]
    save(make_model(nodes, {"x": x}, constants={"w": w}))
    np.save("x.npy", x)
    assert "--expose-all" in run("--input", "x.npy", "--dump-dir", "d")
    command("linnet", "convert", "model.onnx", "--expose-all")
    run("--input", "x.npy", "--dump-dir", "d", "--dump", "features")
    assert_close(np.load("d/features.npy"), np.einsum("nchw,oc->nohw", x, w[:, :, 0, 0]))


@pytest.mark.parametrize(
    "labels", ["ant\nbee\ncat\ndög", "ant\rbee\rcat\rdög\r", "\ufeffant\r\nbee\r\ncat\r\ndög\r\n\r\n"]
)
def test_prints_the_top_classes(echo, labels):
    echo(np.float32, [1, 4])
    Path("labels.txt").write_bytes(labels.encode())
    lines = run("--input-value", "x=0.25,nan,-1,0.5", "--top", 2, "--labels", "labels.txt").splitlines()
    assert [line.split() for line in lines[2:]] == [["3", "0.5", "dög"], ["0", "0.25", "ant"]]


def test_refuses_labels_that_would_be_shifted(echo):
    echo(np.float32, [2])
    Path("labels.txt").write_text("Animals\nant\nbee\n")
    assert "has 3 lines" in refusal("linnet", "run", "model.lnt", "--input-value", "x=1,2", "--labels", "labels.txt")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (noise(2, 5), "has shape [2,5], but the model takes [batch,4]"),
        (noise(4), "has shape [4], but the model takes [batch,4]"),
        (np.zeros((2, 4), np.int64), "has type int64, but the model takes float32"),
        (np.zeros((1,) * 9), "8 axes"),
        (np.zeros((2, 4), complex), "<c16"),
        (np.zeros((2, 4), "datetime64[s]"), "<M8[s]"),
        (np.zeros(2, [("a", "f4")]), "structured"),
        (np.array([{}]), "pickled"),
    ],
)
def test_refuses_an_array_that_does_not_fit(dense, array, cause):
    np.save("x.npy", array)
    assert cause in refusal("linnet", "run", "model.lnt", "--input", "x=x.npy")


def test_refuses_a_damaged_or_foreign_file(dense):
    whole = Path("x.npy").read_bytes()
    np.savez("x.npz", x=dense[0])
    damaged = [
        (b"", "empty"),
        (b"1,2,3,4\n", "not a .npy file"),
        (Path("x.npz").read_bytes(), ".npz"),
        (whole.replace(b"shape", b"shope"), "damaged"),
        (whole.replace(b"(2, 4), }" + b" " * 12, b"(9999999999999, 4), }"), "truncated"),
        *((whole[:size], "truncated") for size in (7, 9, 40, len(whole) - 1)),
    ]
    for content, cause in damaged:
        Path("x.npy").write_bytes(content)
        message = refusal("linnet", "run", "model.lnt", "--input", "x=x.npy")
        assert "x.npy" in message
        assert cause in message


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ([], 1, "add --input x=FILE.npy"),
        (["--input", "z=x.npy"], 1, 'no input "z"; it has "x"'),
        (["--input", "x=absent.npy"], 1, "absent.npy"),
        (["--input", "x=x.npy", "--output-dir", "x.npy"], 1, "cannot make the folder"),
        (["--input", "x=x.npy", "--input-value", "x=1"], 2, "twice"),
        (["--input", "x=x.npy", "--threads", "-1"], 2, "--threads"),
        (["--input", "x=x.npy", "--provider", "gpu"], 2, "gpu"),
    ],
)
def test_refuses_bad_flags(dense, flags, status, cause):
    assert cause in refusal("linnet", "run", "model.lnt", *flags, status=status)
