"""What shape rules and kernels check of the numbers in a file or an input, tried on every primitive.

The converter refuses most such numbers itself, so each case of the catalogue is converted first and changed afterwards.
"""

import numpy as np
import pytest
from test_catalogue import CASES, table

import linnet
from declarations import declarations
from harness import convert
from lnt_editor import File, attribute

EXTREMES = [0, -1, 2**31 - 1, 2**32 + 1, 2**62, 2**63 - 1, -(2**63)]
# 2 ** 32 + 1 is valid once it is narrowed.
OUTSIDE = [1000, -1000, 2**32 + 1, 2**63 - 1, -(2**63)]
REFUSED = {
    **dict.fromkeys(
        ["strides", "stride", "dilations", "groups", "kernel", "block_shape", "window_size"], (0, -1, -(2**63))
    ),
    **dict.fromkeys(["axis", "axes", "perm", "seq_dim", "batch_dim"], OUTSIDE),
    **dict.fromkeys(["indices", "index", "ids", "images", "lengths"], OUTSIDE),
    "block_size": (-1, -(2**63)),
    "steps": (0,),
    "shape": (-2, 2**62, 2**63 - 1),
    "repeats": (-1, 2**62, 2**63 - 1),
}
# What the definitions of these primitives give a meaning.
MEANINGFUL = {
    "OneHot": ("indices", OUTSIDE),
    # With one scale for the whole tensor.
    **dict.fromkeys(["Quantize", "Dequantize"], ("axis", OUTSIDE)),
    **dict.fromkeys(["UnsortedSegmentSum", "UnsortedSegmentMin"], ("ids", (-1000, -(2**63)))),
    **dict.fromkeys(["TensorArray", "TensorArrayRead", "TensorArrayWrite"], ("index", (1000,))),
}
NAMES = {declared["number"]: name for name, declared in declarations().items()}
INTEGERS = {6: np.int32, 7: np.int64}


def with_whole_windows(file, axes):
    """Spells out the strides, dilations and groups that the file leaves to their defaults."""
    for graph in file.model.graphs:
        for node in graph.nodes:
            node.attributes = node.attributes or []
            absent = set(declarations()[NAMES[node.type]]["attributes"]) - {
                each.key.decode() for each in node.attributes
            }
            for key in sorted(absent & {"strides", "dilations", "groups"}):
                node.attributes.append(attribute(key, [1] if key == "groups" else [1] * axes))
    return file.repacked()


def specimens(name):
    for each in CASES[name]:
        dtypes = [dtype for dtype in table()[name]["dtypes"] if each.suits(dtype)]
        model, feed, _ = each.prepare("float32" if "float32" in dtypes else dtypes[0], True, symbolic=True)
        content = convert(model, optimize=False, check=False)
        files = (with_whole_windows(File(content), axes) for axes in (2, 1, 3))
        yield next(file for file in files if "but needs" not in (refusal(file, feed, "reference") or "")), feed


def integers_of(file, feed):
    """Yields the operator, the name and the numbers of each attribute and operand of integers in the main graph."""
    graph = file.model.graphs[0]
    for node in graph.nodes:
        operator = NAMES[node.type]
        for each in node.attributes or []:
            if each.ints is not None:
                yield operator, each.key.decode(), each.ints
        for operand, index in zip(declarations()[operator]["inputs"], node.inputs, strict=False):
            tensor = graph.tensors[index]
            if index >= 0 and tensor.dtype in INTEGERS:
                if tensor.size > 0:
                    yield operator, operand, file.constant(tensor, INTEGERS[tensor.dtype])
                elif index in graph.inputs:
                    yield operator, operand, feed[tensor.name.decode()].reshape(-1)


def refusal(file, feed, provider):
    """The message, or None after a run. Anything else ends the test."""
    try:
        linnet.Session(
            file.content, provider=provider, memory_limit=2**22, verify_checksum=False, loop_limit=100, timeout=0.02
        ).run(None, feed)
    except linnet.Error as error:
        assert str(error)
        return str(error)
    return None


@pytest.mark.parametrize("name", sorted(CASES))
def test_an_invalid_stride_axis_index_or_size_is_refused_and_no_integer_does_harm(name):
    accepted, (lenient, meaningful) = set(), MEANINGFUL.get(name, (None, ()))
    for file, feed in specimens(name):
        for operator, key, numbers in integers_of(file, feed):
            invalid = set(REFUSED.get(key, ())) - set(meaningful if key == lenient else ())
            limits = np.iinfo(numbers.dtype)
            for place in {0, len(numbers) - 1} if len(numbers) else ():
                valid = numbers[place]
                for value in {*EXTREMES, *REFUSED.get(key, ())}:
                    numbers[place] = min(max(value, limits.min), limits.max)
                    if (
                        None in [refusal(file, feed, provider) for provider in ("native", "xnnpack", "reference")]
                        and value in invalid
                    ):
                        accepted.add((operator, key, value))
                numbers[place] = valid
        assert linnet.Session(file.content, verify_checksum=False).run(None, feed)
    assert accepted == set()


@pytest.mark.parametrize("name", sorted(CASES))
def test_sizes_that_overflow_beside_an_empty_axis_do_no_harm(name):
    for file, feed in specimens(name):
        rank = max((array.ndim for array in feed.values()), default=0)
        for empty in range(rank):
            for large in range(rank):
                for size in (2**31 + 1, 2**40):
                    sizes = {large: size, empty: 0}
                    hollow = {
                        key: np.empty([sizes.get(axis, own) for axis, own in enumerate(array.shape)], array.dtype)
                        if array.ndim > empty
                        else array
                        for key, array in feed.items()
                    }
                    for provider in ("native", "reference"):
                        assert "out of memory" not in (refusal(file, hollow, provider) or "")


def test_each_of_those_names_is_tried():
    found = {key for name in CASES for file, feed in specimens(name) for _, key, _ in integers_of(file, feed)}
    assert set(REFUSED) <= found


def test_a_permutation_names_each_axis_once():
    ((file, feed),) = specimens("Transpose")
    ((_, _, perm),) = integers_of(file, feed)
    perm[0] = perm[1]
    assert "Transpose" in refusal(file, feed, "native")
