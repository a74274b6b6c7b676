"""Seeded strings of many scripts, and the comparison of tokenizers on them."""

import functools
import json
import os
import random
import re
from collections import Counter
from itertools import pairwise

import tokenizers

import linnet

COUNT = int(os.environ.get("LINNET_STRINGS", "400"))
FLAGS = ["single_word", "lstrip", "rstrip", "normalized", "special"]


def span(first, last):
    return [chr(code) for code in range(first, last + 1)]


WORDS = re.findall(
    r"\S+",
    """the of and to in is that for it as was with on be by at do not Hello World I you We naïve
    café Straße İstanbul tokenization unbelievable 's 't 're 've 'm 'll 'd 'S 'LL n't don't
    HTTPServer snake_case x86_64 3.14 2024 1000000 привет мир Ελλάς ΟΔΟΣ 你好 世界 こんにちは 한국어
    مرحبا שלום नमस्ते สวัสดี Việt https://example.com/a?b=c ... -- ?!""",
)
SPACES = [" "] * 12 + ["  ", "   ", "\n", "\n\n", "\r\n", "\t", " \n "]
ODD_SPACES = [*"\v\f\r\x85\xa0\u1680\u180e\u2028\u2029\u202f\u205f\u2581\u3000\ufeff", *span(0x2000, 0x200F)]
CONTROLS = [*span(0, 0x1F), *span(0x7F, 0x9F), *"\xad\u202e\u2066\ue000\ufffd\uffff\U000e0001\U0010ffff"]
MARKS = [*span(0x300, 0x36F), *span(0x591, 0x5C7), *span(0x1AB0, 0x1ACE), *span(0x1DC0, 0x1DFF), *"\u3099\u309a\u20e3"]
EMOJI = [
    *span(0x1F600, 0x1F64F),
    *span(0x1FA70, 0x1FAF8),
    *span(0x2600, 0x2640),
    *["👩\u200d👩\u200d👧", "👍🏽", "🇩🇪", "❤\ufe0f", "1\ufe0f\u20e3", "™\ufe0f", "\u2139\ufe0f"] * 20,
]
# Whole blocks, with their unassigned code points.
BLOCKS = [
    (0x21, 0x7E), (0x21, 0x7E), (0xA1, 0x24F), (0x250, 0x2FF), (0x370, 0x3FF), (0x400, 0x52F), (0x530, 0x5FF),
    (0x600, 0x6FF), (0x700, 0x8FF), (0x900, 0x97F), (0x980, 0xDFF), (0xE00, 0xFFF), (0x1000, 0x10FF), (0x1100, 0x11FF),
    (0x1200, 0x18FF), (0x1900, 0x1DBF), (0x1E00, 0x1FFF), (0x2010, 0x2BFF), (0x2C00, 0x2FFF), (0x3000, 0x30FF),
    (0x3100, 0x33FF), (0x3400, 0x9FFF), (0xA000, 0xABFF), (0xAC00, 0xD7FF), (0xF900, 0xFEFF), (0xFF00, 0xFFEF),
    (0x10000, 0x11FFF), (0x1D400, 0x1D7FF), (0x1E000, 0x1FBFF), (0x20000, 0x323AF),
]  # fmt: skip
GROUPS = [WORDS] * 6 + [SPACES] * 6 + [ODD_SPACES, CONTROLS, MARKS, EMOJI]


def strings(extras=(), count=COUNT, seed=0):
    """`extras` are mixed in, whole and cut short."""
    draw = random.Random(seed)

    def part():
        kind = draw.random()
        if kind < 0.3:
            first, last = draw.choice(BLOCKS)
            return "".join(chr(draw.randint(first, last)) for _ in range(draw.randint(1, 5)))
        if kind < 0.38 and extras:
            return draw.choice(extras)[: draw.choice([None, None, None, -1])]
        return draw.choice(draw.choice(GROUPS))

    return ["".join(part() for _ in range(draw.randrange(16))) for _ in range(count)]


def converted(description, folder):
    (folder / "tokenizer.json").write_text(json.dumps(description))
    linnet.convert(folder / "tokenizer.json", folder / "tokenizer.lnt")
    return linnet.Tokenizer(folder / "tokenizer.lnt")


def compare(description, folder, texts=None):
    """Of a tokenizer.json as it is, and as `tokenizers` saves it again, in its version 2.0."""
    source = tokenizers.Tokenizer.from_str(json.dumps(description))
    source.padding = source.truncation = None
    theirs = source.compile()
    texts = texts or strings([token["content"] for token in description["added_tokens"]])
    expected = [list(theirs.encode(text).ids) for text in texts]
    for form in (description, json.loads(source.to_str())):
        ours = converted(form, folder)
        assert [text for text, ids in zip(texts, expected, strict=True) if ours.encode(text) != ids] == []
        for skips in (True, False):
            assert [ids for ids in expected if ours.decode(ids, skips) != theirs.decode(ids, skips)] == []


def added(id, content, **flags):
    return {"id": id, "content": content} | dict.fromkeys(FLAGS, False) | flags


@functools.cache
def trained_merges(count=150):
    """Each time, the commonest pair in seeded words."""
    words = Counter(
        tuple(word) for text in strings(count=150, seed=1) for word in f"▁{text}".replace(" ", " ▁").split(" ")
    )
    words.update({tuple(f"▁{word}"): 3 for word in WORDS})
    merges = []
    for _ in range(count):
        pairs = Counter(pair for word, uses in words.items() for pair in [*pairwise(word)] * uses)
        merges.append(best := pairs.most_common(1)[0][0])
        words = {merged(word, best) if best[0] in word else word: uses for word, uses in words.items()}
    return merges


def merged(word, pair):
    parts = []
    for part in word:
        if parts and (parts[-1], part) == pair:
            parts[-1] += part
        else:
            parts.append(part)
    return tuple(parts)


def trained_fallback_bpe():
    """In the form of Llama 2's."""
    special = ["<unk>", "<s>", "</s>"]
    learnt = [part for pair in trained_merges() for part in (*pair, "".join(pair))]
    tokens = dict.fromkeys([*special, *(f"<0x{byte:02X}>" for byte in range(256)), *span(0x21, 0x7E), *learnt])
    single = [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    return {
        "version": "1.0",
        "added_tokens": [added(i, text, special=True) for i, text in enumerate(special)],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Prepend", "prepend": "▁"},
                {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            ],
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": single,
            "pair": [*single, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
        "decoder": {
            "type": "Sequence",
            "decoders": [
                {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
                {"type": "ByteFallback"},
                {"type": "Fuse"},
                {"type": "Strip", "content": " ", "start": 1, "stop": 0},
            ],
        },
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "fuse_unk": True,
            "byte_fallback": True,
            "vocab": {token: i for i, token in enumerate(tokens)},
            "merges": trained_merges(),
        },
    }
