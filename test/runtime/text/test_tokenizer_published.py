"""Publishers' tokenizers give what `tokenizers` does. LINNET_STRINGS sets the count of strings."""

import json
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from texts import compare, converted, trained_fallback_bpe

PUBLISHED = [
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "openai/whisper-tiny",
]


def published(name):
    return json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_tokenizer_equals_tokenizers(name, tmp_path):
    compare(published(name), tmp_path)


def test_a_trained_bpe_with_byte_fallback_equals_tokenizers(tmp_path):
    compare(trained_fallback_bpe(), tmp_path)


@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_a_word_of_a_megabyte_is_tokenized(name, tmp_path):
    """In quadratic time it would take hours."""
    tokenizer = converted(published(name), tmp_path)
    word = "unbelievable" * 90_000
    assert tokenizer.decode(tokenizer.encode(word, False), False) == ("[UNK]" if "bert" in name else word)
