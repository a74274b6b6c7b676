"""Each component of a tokenizer.json does what it does in `tokenizers`, or is refused by name."""

import json
import re

import pytest
import tokenizers
from folders import byte_tokenizer
from texts import BLOCKS, COUNT, FLAGS, added, compare, converted, span, strings, trained_fallback_bpe

import linnet

BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
# Their cases, decompositions and combining classes are later than Unicode 15. docs/tokenizers.md has the count.
LATER = re.compile(
    "[\u0897\u1acf-\u1aeb\u1c89\ua7cb-\ua7f1\uab6c\uab6d\U000105c0-\U000105ff\U00010d40-\U00010d8f\U00010efa\U00010efb"
    "\U00011380-\U000113ff\U0001e5ee\U0001e5ef\U0001e6c0-\U0001e6ff]"
)
EXTRAS = ["<|im_end|>", "<s>", "two words", "Ｗide", "wide", "▁", "aa", "ab"]  # noqa: RUF001
TEXTS = [LATER.sub("", text) for text in strings(EXTRAS, COUNT // 2)]

CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD, CAPITAL, SMALL = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
BLANKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"
PATTERNS = {
    "llama3": CONTRACTIONS + "|" + LEAD + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + BLANKS,
    "qwen": CONTRACTIONS + "|" + LEAD + r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + BLANKS,
    "gpt4o": f"{LEAD}{CAPITAL}*{SMALL}+{CONTRACTIONS}?|{LEAD}{CAPITAL}+{SMALL}*{CONTRACTIONS}?"
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|"
    + BLANKS,
    "nested class": r" ?[^(\s|[.,!?…。])]+",
    "possessive": r"[^\r\n\p{L}\p{N}]?+\p{L}++|\s++$",
    "anchors": r"^\p{L}|\s+$|\A.|.\z",
    "words": r"\w+|\d\W|[\p{P}\p{S}]+?",
}


def sequence(name, *parts):
    return {"type": "Sequence", name: list(parts)}


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def metaspace(scheme="always", splits=True):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": splits}


def bert(**settings):
    flags = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    return {"type": "BertNormalizer"} | flags | settings


def spelling_bytes(**components):
    """Its ids show each character that the normaliser leaves."""
    return byte_tokenizer() | {"pre_tokenizer": BYTES} | components


def showing_words(pre_tokenizer):
    """Its ids show where each word begins, and how many characters it has."""
    vocabulary = {token: i for i, token in enumerate(["?", "▁", " ", "##▁", "## "])}
    characters = sorted({*"".join(TEXTS)} - {*vocabulary})
    vocabulary |= {token: i for i, token in enumerate([*characters, *(f"##{c}" for c in ["?", *characters])], 5)}
    model = {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 999}
    return {
        "version": "1.0",
        "added_tokens": [added(len(vocabulary), "<|im_end|>", special=True)],
        "pre_tokenizer": pre_tokenizer,
        "model": model | {"vocab": vocabulary},
    }


def name_of(component):
    return "-".join(str(value)[:20] for value in component.values())


@pytest.mark.parametrize(
    "normalizer",
    [
        *({"type": name} for name in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"]),
        {"type": "Strip", "strip_left": True, "strip_right": False},
        {"type": "Strip", "strip_left": False, "strip_right": True},
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": "."}, "content": "dot"},
        {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
        bert(),
        bert(lowercase=False, handle_chinese_chars=False),
        bert(clean_text=False, strip_accents=False),
    ],
    ids=name_of,
)
def test_a_normalizer_equals_that_of_tokenizers(normalizer, tmp_path):
    compare(spelling_bytes(normalizer=normalizer), tmp_path, TEXTS)


@pytest.mark.parametrize(
    "normalizer", [{"type": "StripAccents"}, bert(lowercase=False, strip_accents=True)], ids=name_of
)
def test_the_accents_are_those_of_the_older_unicode_that_tokenizers_has(normalizer, tmp_path):
    blocks = [(0x300, 0x2FFF), (0xA000, 0xABFF), (0x10000, 0x11FFF), (0x13400, 0x134FF), (0x1CF00, 0x1EFFF)]
    compare(spelling_bytes(normalizer=normalizer), tmp_path, [LATER.sub("", " ".join(span(*ends))) for ends in blocks])


def test_the_classes_of_a_pattern_have_recent_characters(tmp_path):
    marks = {r"\p{L}": "l", r"\p{N}": "n", r"\p{M}": "m", r"\p{P}": "p", r"\p{S}": "s"}
    steps = [{"type": "Replace", "pattern": {"Regex": name}, "content": mark} for name, mark in marks.items()]
    texts = ["".join(span(first, last)) for first, last in {*BLOCKS}]
    compare(spelling_bytes(normalizer=sequence("normalizers", *steps)), tmp_path, texts)


@pytest.mark.parametrize(
    "pre_tokenizer",
    [
        *({"type": name} for name in ["Whitespace", "WhitespaceSplit", "BertPreTokenizer"]),
        {"type": "CharDelimiterSplit", "delimiter": "e"},
        {"type": "Digits", "individual_digits": True},
        {"type": "Digits", "individual_digits": False},
        *({"type": "Punctuation", "behavior": behavior} for behavior in ["Isolated", "Removed"]),
        *(metaspace(scheme) for scheme in ["always", "first", "never"]),
        metaspace(splits=False),
        sequence("pretokenizers", {"type": "WhitespaceSplit"}, metaspace()),
        *(
            split("[ aeo]", behavior, invert)
            for behavior in ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
            for invert in (False, True)
        ),
        *(pytest.param(split(pattern), id=name) for name, pattern in PATTERNS.items()),
    ],
    ids=name_of,
)
def test_a_pre_tokenizer_equals_that_of_tokenizers(pre_tokenizer, tmp_path):
    compare(showing_words(pre_tokenizer), tmp_path, TEXTS)


def test_byte_level_can_put_a_space_first(tmp_path):
    compare(spelling_bytes(pre_tokenizer=BYTES | {"add_prefix_space": True, "use_regex": True}), tmp_path, TEXTS)


@pytest.mark.parametrize(
    "processor",
    [
        {"type": "BertProcessing", "cls": ["<|im_start|>", 256], "sep": ["<|im_end|>", 257]},
        {"type": "RobertaProcessing", "cls": ["<|im_start|>", 256], "sep": ["<|im_end|>", 257]}
        | {"trim_offsets": True, "add_prefix_space": False},
        sequence("processors", BYTES, trained_fallback_bpe()["post_processor"]),
    ],
    ids=name_of,
)
def test_a_post_processor_equals_that_of_tokenizers(processor, tmp_path):
    compare(spelling_bytes(post_processor=processor), tmp_path, ["", "a b"])
    assert linnet.Tokenizer(tmp_path / "tokenizer.lnt").encode("a", add_special_tokens=False) == [ord("a")]


@pytest.mark.parametrize(
    "decoder",
    [
        *(metaspace(scheme) for scheme in ["always", "first", "never"]),
        *({"type": "WordPiece", "prefix": "##", "cleanup": cleans} for cleans in (False, True)),
        {"type": "Fuse"},
    ],
    ids=name_of,
)
def test_a_decoder_equals_that_of_tokenizers(decoder, tmp_path):
    compare(showing_words(metaspace()) | {"decoder": decoder}, tmp_path, TEXTS)


@pytest.mark.parametrize("flags", [[], *([flag] for flag in FLAGS), ["lstrip", "rstrip"], FLAGS], ids=str)
def test_an_added_token_is_found_as_in_tokenizers(flags, tmp_path):
    tokens = [added(256 + i, text, **dict.fromkeys(flags, True)) for i, text in enumerate(EXTRAS[:4])]
    normalizer = sequence("normalizers", {"type": "NFKC"}, {"type": "Lowercase"})
    compare(spelling_bytes(added_tokens=tokens, normalizer=normalizer), tmp_path, TEXTS)


@pytest.mark.parametrize(
    "settings",
    [{"byte_fallback": False}, {"byte_fallback": False, "fuse_unk": False}, {"ignore_merges": True, "merges": []}],
    ids=str,
)
def test_a_setting_of_bpe_works_as_in_tokenizers(settings, tmp_path):
    description = trained_fallback_bpe() | {"normalizer": None, "pre_tokenizer": metaspace()}
    compare(description | {"model": description["model"] | settings}, tmp_path, TEXTS)


def test_a_normalized_added_token_keeps_the_space_before_it(tmp_path):
    description = trained_fallback_bpe()
    description["added_tokens"].append(added(len(description["model"]["vocab"]), "two words", normalized=True))
    compare(description, tmp_path, ["two words", "say two words now", "notwo words"])


def test_bpe_can_mark_the_end_of_a_word(tmp_path):
    vocabulary = {token: i for i, token in enumerate(["?", "a", "b", "a</w>", "b</w>", "aa", "ab</w>"])}
    model = {"type": "BPE", "unk_token": "?", "end_of_word_suffix": "</w>", "merges": ["a b</w>", "a a"]}
    description = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}}
    compare(description | {"model": model | {"vocab": vocabulary}}, tmp_path, TEXTS)


@pytest.mark.parametrize("falls_back", [False, True])
def test_unigram_equals_that_of_tokenizers(falls_back, tmp_path):
    description = trained_fallback_bpe()
    vocabulary = [[token, -1 - i * 37 % 101 / 9.7] for token, i in description["model"]["vocab"].items()]
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocabulary, "byte_fallback": falls_back}
    compare(description | {"model": model}, tmp_path, TEXTS)


def test_word_level_equals_that_of_tokenizers(tmp_path):
    description = showing_words({"type": "Whitespace"})
    model = {"type": "WordLevel", "unk_token": "?", "vocab": description["model"]["vocab"]}
    compare(description | {"model": model}, tmp_path, TEXTS)


def test_a_literal_text_has_no_special_tokens(tmp_path):
    description = byte_tokenizer()
    description["added_tokens"].append(added(258, "two words"))
    ours, theirs = converted(description, tmp_path), tokenizers.Tokenizer.from_str(json.dumps(description)).compile()
    for text in TEXTS:
        assert ours.encode(text, literal=True) == list(theirs.encode(text, encode_special_tokens=True).ids)
    assert ours.encode("<|im_end|>two words", literal=True) == [*b"<|im_end|>", 258]


def test_no_normalizer_makes_a_special_token_of_other_text(tmp_path):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[token, -1.0] for token in ["?", "<s>", "<", "s", ">"]]}
    description = {"added_tokens": [added(1, "<s>", special=True)], "normalizer": {"type": "Lowercase"}, "model": model}
    assert converted(description, tmp_path).encode("<S><s>") == [2, 3, 4, 1]


@pytest.mark.parametrize(("pattern", "letter"), [("(aa)*b", "a"), (r"\s+\z", " "), (PATTERNS["gpt4o"], "A")])
def test_a_pattern_that_looks_far_ahead_scans_a_megabyte(pattern, letter, tmp_path):
    """In quadratic time it would take hours."""
    tokenizer = converted(spelling_bytes(pre_tokenizer=sequence("pretokenizers", split(pattern), BYTES)), tmp_path)
    text = letter * 1_000_000 + "."
    assert tokenizer.encode(text) == [*text.encode()]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        *(
            ({part: {"type": "Novel"}}, '"Novel"')
            for part in ["normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "decoder", "model"]
        ),
        ({"version": "3.0"}, '"3.0"'),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, '"UnicodeScripts"'),
        ({"pre_tokenizer": sequence("pretokenizers", BYTES, {"type": "Digits"})}, '"Digits" after ByteLevel'),
        ({"pre_tokenizer": metaspace("sometimes")}, '"sometimes"'),
        ({"pre_tokenizer": split("a", "Doubled")}, '"Doubled"'),
        ({"pre_tokenizer": split(r"\p{Han}")}, '"Han"'),
        ({"pre_tokenizer": split(r"\s*")}, "empty text"),
        ({"pre_tokenizer": split("a{,2}")}, "without a minimum"),
        ({"pre_tokenizer": split("ba{2}?")}, "after a count"),
        ({"pre_tokenizer": split("a(?=bc)")}, "look-ahead"),
        ({"pre_tokenizer": split({"pattern": "a$", "syntax": "fancy_regex"})}, '"fancy_regex"'),
        ({"decoder": {"type": "CTC"}}, '"CTC"'),
        ({"model": {"type": "BPE", "vocab": {}, "merges": [], "dropout": 0.1}}, "dropout"),
        ({"model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a b"]}}, 'merges "a" and "b"'),
        ({"model": {"type": "BPE", "vocab": {"a": -1}, "merges": []}}, "token's id"),
        ({"model": {"type": "BPE", "vocab": {}}}, "merges"),
        ({"model": None}, 'no "model"'),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAAAAAA"}}, "damaged"),
    ],
)
def test_what_linnet_cannot_do_is_refused_by_name(change, named, tmp_path):
    with pytest.raises(linnet.Error, match=re.escape(named)):
        converted(byte_tokenizer() | change, tmp_path)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "end of input"),
        (json.dumps(byte_tokenizer()).encode()[:-9], "parse error"),
        (b'{"model": "\xff"}', "UTF-8"),
        (b"[" * 100_000 + b"]" * 100_000, "nests"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
    ids=range(5),
)
def test_damaged_json_is_refused_with_its_name(content, named, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(content)
    with pytest.raises(linnet.Error, match=rf"tokenizer\.json.*{named}"):
        linnet.convert(tmp_path / "tokenizer.json", tmp_path / "tokenizer.lnt")


def test_a_file_that_windows_saved_converts(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(byte_tokenizer(), indent=1), encoding="utf-8-sig", newline="\r\n")
    linnet.convert(tmp_path / "t.json", tmp_path / "t.lnt")
    assert linnet.Tokenizer(tmp_path / "t.lnt").encode("a<|im_end|>") == [97, 257]
