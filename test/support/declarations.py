"""The primitives' declarations, from docs/operators.md, which a test keeps current."""

import re
from functools import cache

from harness import ROOT


@cache
def declarations():
    """By name: the number, the names of the operands, each attribute's default, and the values of each choice."""
    page = (ROOT / "docs" / "operators.md").read_text()
    found = {}
    for number, name, inputs, outputs, attributes in re.findall(
        r"^\| (\d+) \| (\w+) \|.*\|(.*)\|(.*)\|(.*)\|.*\|$", page, re.M
    ):
        found[name] = {
            "number": int(number),
            "inputs": re.findall(r"`(\w+)", inputs),
            "outputs": re.findall(r"`(\w+)", outputs),
            "attributes": dict(re.findall(r"`([\w.]+)`(?: = ([^ ,]+))?", attributes)),
            "choices": {},
        }
    for key, values, names in re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \|$", page.partition("### Choices")[2], re.M):
        for name in names.split(", "):
            found[name]["choices"][key] = values.split()
    return found
