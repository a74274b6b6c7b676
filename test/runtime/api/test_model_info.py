"""What the C API tells of a model: aliases, scales, zero points and attachments."""

from ctypes import byref, c_size_t, string_at

import pytest
from c_api import RefusedError, call, create, library
from tflite_labelled import FILES, METADATA, labelled_model

pytestmark = pytest.mark.plain_build


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.lnt").write_bytes(labelled_model())
    handle = create("model_load_file", bytes(tmp_path / "model.lnt"))
    yield handle
    library.linnet_model_free(handle)


def listed(function, model):
    """What a function gives for each index, until that is null."""
    items = []
    while item := function(model, c_size_t(len(items))):
        items.append(item.contents)
    return items


def test_inputs_and_outputs_have_their_aliases_scales_and_zero_points(model):
    values = listed(library.linnet_model_input, model) + listed(library.linnet_model_output, model)
    assert [(value.name, value.alias, value.scale, value.zero_point) for value in values] == [
        (b"image", b"pixels", 0.5, -3),
        (b"scores", b"species", 0.25, 200),
        (b"real", None, 0, 0),
    ]


def test_an_index_is_found_by_name_or_by_alias(model):
    def find(role, name):
        call(f"model_find_{role}", model, name, byref(index := c_size_t(99)))
        return index.value

    assert [find("input", name) for name in (b"image", b"pixels")] == [0, 0]
    assert [find("output", name) for name in (b"scores", b"species", b"real")] == [0, 0, 1]
    for role, name in [("input", b"species"), ("output", b"pixels"), ("output", b"")]:
        with pytest.raises(RefusedError, match=f"no {role}"):
            find(role, name)


def test_attachments_keep_their_names_and_bytes(model):
    files = listed(library.linnet_model_attachment, model)
    contents = {file.name.decode(): string_at(file.data, file.size) for file in files}
    assert contents == FILES | {"TFLITE_METADATA": METADATA}
    assert listed(library.linnet_model_attachment, None) == []
