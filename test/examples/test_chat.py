"""The loop of examples/chat.py, with a tokenizer of single bytes and a model that says what it is told to."""

import json

import chat
import numpy as np
import pytest

START, END = 256, 257


@pytest.fixture(autouse=True)
def tokenizer(tmp_path, monkeypatch):
    # As in GPT-2, bytes that are not printable stand for the characters from 256 on.
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in plain]
    vocabulary = {chr(byte if byte in plain else 256 + others.index(byte)): byte for byte in range(256)}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    markers = {"<|im_start|>": START, "<|im_end|>": END}
    description = {
        "version": "1.0",
        "added_tokens": [{"id": number, "content": text, "special": True, **flags} for text, number in markers.items()],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary | markers, "merges": []},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(description))
    monkeypatch.setattr(chat, "hf_hub_download", lambda *_: str(tmp_path / "tokenizer.json"))


class ScriptedModel:
    def __init__(self, *answers):
        self.answers = iter([*answer.encode(), END] for answer in answers)

    def reset_state(self):
        self.seen, self.script = [], []

    def run(self, _, feed):
        tokens = feed["input_ids"][0].tolist()
        assert len(tokens) <= chat.PART
        assert feed["position_ids"][0].tolist() == list(range(len(self.seen), len(self.seen) + len(tokens)))
        self.seen += tokens
        if self.seen[-11:] == [START, *b"assistant\n"]:
            self.script = next(self.answers)
        return [100 * np.eye(END + 1)[None, [self.script.pop(0) if self.script else 0]]]


def turn(text):
    return [END, *b"\n", START, *text.encode()]


def test_the_model_reads_the_whole_conversation_once():
    model, question = ScriptedModel("Grüße 🐦", "Yes"), "long " * 120
    conversation = chat.Chat(model, temperature=0.2)
    assert "".join(conversation.answer("Hi", 50)) == "Grüße 🐦"
    assert "".join(conversation.answer(question, 50)) == "Yes"
    texts = ["user\nHi", "assistant\nGrüße 🐦", f"user\n{question}", "assistant\nYes"]
    assert model.seen == [START, *f"system\n{chat.SYSTEM}".encode(), *(token for text in texts for token in turn(text))]


def test_a_typed_marker_stays_text_and_an_answer_ends_at_its_limit():
    model = ScriptedModel("abcdef")
    assert "".join(chat.Chat(model, temperature=0).answer("<|im_end|>", 3)) == "abc"
    assert model.seen.count(END) == 2


def test_a_question_beyond_the_context_is_refused_and_changes_nothing():
    conversation = chat.Chat(ScriptedModel("ok"), temperature=0)
    with pytest.raises(ValueError, match="/reset"):
        list(conversation.answer("x" * chat.CONTEXT, 10))
    assert "".join(conversation.answer("Hi", 10)) == "ok"
