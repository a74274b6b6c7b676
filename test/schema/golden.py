"""What the writer of the golden files and their tests share."""

import re
from collections import defaultdict

import numpy as np

from harness import ROOT
from shared_library import symbols

GOLDEN = ROOT / "test" / "golden"


def format_version():
    return int(re.search(r"kFormatVersion = (\d+)", (ROOT / "schema" / "container.h").read_text())[1])


def exported_symbols():
    return symbols("--defined-only")


def storable(value):
    """Text loses its Python objects, and a list is stacked."""
    array = np.asarray(value)
    return array.astype(str) if array.dtype == object else array


class Record(list):
    """For each run in turn, its "feed" and its "results", by name."""

    def save(self, path):
        runs = [(f"{index}/{role}", values) for index, run in enumerate(self) for role, values in run.items()]
        np.savez_compressed(
            path, **{f"{place}/{name}": storable(x) for place, values in runs for name, x in values.items()}
        )

    @classmethod
    def load(cls, path):
        runs = defaultdict(lambda: defaultdict(dict))
        with np.load(path) as arrays:
            for key, array in arrays.items():
                index, role, name = key.split("/", 2)
                runs[index][role][name] = array
        return cls(runs.values())


def continue_training(trainer, feed):
    """One step, and all that shows of it."""
    return {
        "loss": np.float32(trainer.step(feed)),
        "prediction": trainer.predict({"x": feed["x"]}),
        **trainer.weights(),
    }
