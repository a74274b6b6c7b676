"""Files, the schema and the symbols of every version so far still hold for this build."""

import json
import struct
import subprocess
import zlib

import numpy as np
import pytest
from golden import GOLDEN, Record, continue_training, exported_symbols, format_version, storable

import linnet
from declarations import declarations
from harness import PROVIDERS, ROOT, assert_close, relative_error

VERSIONS = [GOLDEN / str(version) for version in range(1, format_version() + 1)]
MODELS = [path for folder in VERSIONS for path in sorted(folder.glob("*.lnt")) if path.stem != "training"]
every_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("path", MODELS, ids=lambda path: str(path.relative_to(GOLDEN)))
def test_an_old_model_gives_what_it_gave(path, provider):
    session = linnet.Session(path, provider=provider, verify_checksum=True)
    for run in Record.load(path.with_suffix(".npz")):
        for result, expected in zip(
            session.run(list(run["results"]), run["feed"]), run["results"].values(), strict=True
        ):
            if "_int" in path.stem:
                # A number near a tie may round to the next of 255 steps.
                assert relative_error(result, expected) < 0.01
            else:
                assert_close(storable(result), expected)


@every_version
@pytest.mark.parametrize("provider", ["native", "reference"])
def test_an_old_checkpoint_goes_on_as_it_did(folder, provider, tmp_path):
    trainer = linnet.Trainer(folder / "training.lnt", provider=provider, verify_checksum=True)
    trainer.load(folder / "training.checkpoint")
    assert (trainer.updates, trainer.learning_rate) == (2, 0.02)
    for run in Record.load(folder / "training.npz"):
        results = continue_training(trainer, run["feed"])
        assert_close([np.asarray(results[name]) for name in run["results"]], list(run["results"].values()))
    trainer.export(tmp_path / "tuned.lnt")
    tuned = linnet.Session(tmp_path / "tuned.lnt", verify_checksum=True)
    assert_close(tuned.run(None, {"x": run["feed"]["x"]}), [run["results"]["prediction"]])


@every_version
def test_the_schema_only_grows(folder):
    subprocess.run(["flatc", "--conform", folder / "model.fbs", ROOT / "schema" / "model.fbs"], check=True)


@every_version
def test_each_primitive_keeps_its_number_its_defaults_and_the_order_of_its_operands_and_choices(folder):
    for old in map(json.loads, (folder / "primitives.jsonl").read_text().splitlines()):
        new = declarations()[old["name"]]
        assert new["number"] == old["number"]
        assert old["attributes"].items() <= new["attributes"].items(), old["name"]
        lists = [(old[role], new[role]) for role in ("inputs", "outputs")]
        for before, now in lists + [(values, new["choices"][key]) for key, values in old["choices"].items()]:
            assert now[: len(before)] == before, old["name"]


@every_version
def test_the_exported_symbols_only_grow(folder):
    assert set((folder / "symbols.txt").read_text().split()) - exported_symbols() == set()


@pytest.mark.parametrize("name", ["image.lnt", "training.lnt", "training.checkpoint"])
def test_a_file_ends_with_the_checksum_that_zlib_finds(name):
    content = (VERSIONS[-1] / name).read_bytes()
    assert content[-4:] == struct.pack("<I", zlib.crc32(content[:-4]))


def test_a_checkpoint_of_a_newer_linnet_is_refused_by_its_version(tmp_path):
    content = bytearray((VERSIONS[-1] / "training.checkpoint").read_bytes())
    content[4] += 1
    (tmp_path / "newer").write_bytes(content)
    with pytest.raises(linnet.Error, match=f"checkpoint version {content[4]}.*update Linnet"):
        linnet.Trainer(VERSIONS[-1] / "training.lnt").load(tmp_path / "newer")
