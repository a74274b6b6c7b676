"""What can be held without a Swift compiler: the wrapper agrees with the C header, and its tests' models work."""

import re

import numpy as np
import pytest
from swift_models import models

import linnet
from harness import ROOT

HEADER = (ROOT / "runtime/include/linnet/linnet.h").read_text()


def swift(folder):
    return "".join(path.read_text() for path in (ROOT / folder).glob("*.swift"))


WRAPPER = swift("bindings/swift/Sources/Linnet")


def swift_cases(name):
    body = re.search(rf"enum {name}:.*?{{(.*?)}}", WRAPPER, re.DOTALL)[1]
    return {case.lower(): int(value) for case, value in re.findall(r"case (\w+) = (-?\d+)", body)}


def c_values(name, prefix="LINNET_"):
    body = re.search(rf"typedef enum {name} {{(.*?)}} {name};", HEADER, re.DOTALL)[1]
    return {word.replace("_", "").lower(): int(value) for word, value in re.findall(rf"{prefix}(\w+) = (\d+)", body)}


def argument_count(text, start):
    """Of the call or the declaration whose parenthesis is just before `start`."""
    depth = commas = 0
    for character in text[start:]:
        depth += (character == "(") - (character == ")")
        commas += character == "," and depth == 0
        if depth < 0:
            break
    return 0 if text.startswith((")", "void)"), start) else commas + 1


def test_the_enums_have_the_headers_values():
    assert swift_cases("Code") | {"ok": 0} == c_values("linnet_status") | {"closed": -1}
    assert swift_cases("Fit") == c_values("linnet_fit", "LINNET_FIT_")
    assert {"float32": 1}.items() <= swift_cases("DataType").items() <= c_values("linnet_dtype").items()


def test_each_c_name_is_in_the_header():
    names = r"\b(?:linnet|LINNET)_\w+"
    assert {"linnet_session_run"} <= set(re.findall(names, WRAPPER)) <= set(re.findall(names, HEADER))


def test_each_call_has_the_declared_number_of_arguments():
    declarations = re.finditer(r"^LINNET_API[^(]*?(\w+)\(", HEADER, re.MULTILINE)
    declared = {match[1]: argument_count(HEADER, match.end()) for match in declarations}
    calls = {(match[1], argument_count(WRAPPER, match.end())) for match in re.finditer(r"(linnet_\w+)\(", WRAPPER)}
    assert ("linnet_session_set_input_frame", 5) in calls
    assert [(name, count) for name, count in calls if declared.get(name, count) != count] == []


def test_the_wrapper_has_nothing_that_traps_by_design():
    assert not re.findall(r"fatalError|precondition|assert\(|try!|as!|[\w)\]]!(?!=)", WRAPPER)


def test_the_models_do_what_the_swift_tests_expect():
    sessions = {name: linnet.Session(file) for name, file in models().items()}
    assert set(re.findall(r'loadModel\("(\w+)"\)', swift("test/bindings/swift/Tests"))) == sessions.keys()

    def result(name, x, **feed):
        return sessions[name].run(["y"], {"x": np.float32(x), **feed})[0].tolist()

    assert result("double", [[1, 2]]) == [[2, 4]]
    assert result("double", np.zeros((0, 2))) == []
    assert result("image", np.ones((1, 3, 2, 2))) == np.ones((1, 3, 2, 2)).tolist()
    assert result("text", [0.1]) == ["0.1"]
    assert result("loop", [0, 0], trips=np.array(10)) == [10, 10]
    assert [result("total", [2]), result("total", [2])] == [[2], [4]]
    with pytest.raises(linnet.Error, match=re.escape("[1,3]")):
        result("double", [[1, 2, 3]])
