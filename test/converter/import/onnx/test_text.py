"""Operators on strings, and the counting of n-grams."""

import itertools
import random
import re

import numpy as np
import pytest
from forms import MICROSOFT, check_forms, single_node

import linnet
from harness import check, convert


def strings(*values):
    return np.array(values, object)


def test_concatenation_broadcasts():
    a, b = strings(["", "né"], ["a", "日本"]), strings(["x"], [""])
    check(*single_node("StringConcat", [a, b]), [a + b])


@pytest.mark.parametrize("maxsplit", [None, 0, 2])
@pytest.mark.parametrize("delimiter", [None, ",", "→→"])
def test_splitting_is_pythons(delimiter, maxsplit):
    texts = strings("a,b,,c,", "", " one\ttwo  three\nfour", "→→→x→→y", "plain")
    parts = [text.split(delimiter, -1 if maxsplit is None else maxsplit) for text in texts]
    table = strings(*itertools.zip_longest(*parts, fillvalue="")).T
    model, feed = single_node("StringSplit", [texts], "y counts", delimiter=delimiter, maxsplit=maxsplit)
    check(model, feed, [table, np.array([len(row) for row in parts])])


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"case_change_action": "LOWER"}, ["été", "the", "жук", "𐐨ⱥ", ""]),
        ({"case_change_action": "UPPER", "stopwords": ["the", "ÉTÉ"]}, ["ЖУК", "𐐀Ⱥ", ""]),
        ({"stopwords": ["the", "Été"], "is_case_sensitive": 1}, ["The", "жук", "𐐀Ⱥ", ""]),
        ({"stopwords": ["été", "the", "жук", "𐐀Ⱥ", ""]}, [""]),
    ],
)
def test_normalising_knows_the_case_of_every_script(attributes, expected):
    words = strings("Été", "The", "жук", "𐐀Ⱥ", "")
    check(*single_node("StringNormalizer", [words], **attributes), [strings(*expected)])
    check(*single_node("StringNormalizer", [words[None]], symbolic=True, **attributes), [strings(expected)])


def test_bytes_that_are_not_utf_8_stay_as_they_are():
    model, feed = single_node("StringNormalizer", [strings(b"A\xff\xc3B\xc1\x81\xe2\x82")], case_change_action="LOWER")
    check(model, feed, [strings(b"a\xff\xc3b\xc1\x81\xe2\x82".decode(errors="surrogateescape"))])


def random_pattern(choose, depth):
    if depth == 0:
        return choose(["a", "b", "é", ".", "[^a]", r"\w", r"\s", "[a-é]", r"\b", r"\B", "^", "$", "(?i:A)", "(?m:$)"])
    left, right = random_pattern(choose, depth - 1), random_pattern(choose, depth - 1)
    repeat = choose(["*", "+", "?", "*?", "{2}", "{0,2}", "{1,}"])
    return choose([left + right, left + right, f"({left}|{right})", f"(?:{left}){repeat}"])


@pytest.mark.parametrize("seed", range(60))
def test_random_patterns_match_what_re2_does(seed):
    texts = ["".join(letters) for length in range(5) for letters in itertools.product("abé\n", repeat=length)]
    check(*single_node("RegexFullMatch", [strings(*texts)], pattern=random_pattern(random.Random(seed).choice, 3)))


@pytest.mark.parametrize(
    "pattern",
    [
        r"(?i)k+ÉÉ?",
        r"(?s)a.b|(?P<name>\x41\x{e9}\101)",
        r"[[:alpha:]][[:^digit:]]\.?",
        r"[]a-]+|[^\W\d]{2}",
        r"\Qa.\E+|a{,2}|\{",
        r"(a(?i)b)c",
        "",
    ],
)
def test_the_syntax_is_re2s(pattern):
    texts = strings("", "k\u212aé", "a\nb", "AéA", "a..", "a{,2}", "{", "]-", "ab", "a1", "aBc", "aBC", "a.", "_z")
    check(*single_node("RegexFullMatch", [texts], pattern=pattern))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a", "a ( without a )"),
        ("a)", "a ) without a ("),
        ("[a", "unfinished"),
        ("a**", "a repeat of nothing"),
        ("a{2,1}", "bad count"),
        ("(?=a)", "look-ahead"),
        (r"(a)\1", "back-reference"),
        (r"\p{Greek}", "list the characters"),
        (".*a.{30}", "too large an automaton"),
        ("(((a{1000}){1000}){1000})", "too large an automaton"),
        ("(" * 5000, "nests"),
    ],
    ids=lambda text: text[:20],
)
def test_a_pattern_that_cannot_work_is_explained(pattern, message):
    with pytest.raises(linnet.Error, match=re.escape(message)):
        convert(single_node("RegexFullMatch", [strings("a")], pattern=pattern)[0])


@pytest.mark.parametrize("mincharnum", [1, 3])
@pytest.mark.parametrize("rule", [{"tokenexp": r"\b[a-zé]+|\d"}, {"separators": [" ", r"\.", "[,;]"]}])
def test_the_tokenizer_pads_its_rows(rule, mincharnum):
    texts = strings("one, two;été 42.", "", "a Bcd efg")
    check_forms("Tokenizer", [texts], domain=MICROSOFT, mark=0, pad_value="#", mincharnum=mincharnum, **rule)


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shortest", "longest", "skips"), [(1, 3, 0), (1, 2, 2), (2, 3, 1), (3, 3, 20)])
@pytest.mark.parametrize("is_text", [False, True])
def test_ngrams_are_counted(is_text, shortest, longest, skips, mode):
    rng = np.random.default_rng(0)
    pool = [2, 0, 0, 1, 1, 1, 2, 0, 0, 1, 2, 1, 1, 1]
    x = rng.integers(4, size=(3, 30), dtype=np.int32)
    check_forms(
        "TfIdfVectorizer",
        [x.astype(str).astype(object) if is_text else x],
        mode=mode,
        min_gram_length=shortest,
        max_gram_length=longest,
        max_skip_count=skips,
        ngram_counts=[0, 2, 8],
        ngram_indexes=rng.permutation(7).tolist(),
        weights=rng.random(7).tolist(),
        **({"pool_strings": [str(token) for token in pool]} if is_text else {"pool_int64s": pool}),
    )
