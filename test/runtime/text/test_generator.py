"""Generation with a small decoder, against ONNX Runtime on the whole text at each step."""

import subprocess
import threading
from collections import Counter

import numpy as np
import onnxruntime
import pytest
from folders import chat_folder

import linnet
from harness import PROGRAMS, command

STOP = 257
LETTERS = "abcdefghijklmnopqrstuvwxyz "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return chat_folder(tmp_path_factory.mktemp("chat"))


@pytest.fixture(scope="module")
def path(folder):
    linnet.convert(folder, folder / "model.lnt")
    return folder / "model.lnt"


@pytest.fixture
def generator(path):
    return linnet.Generator(path)


@pytest.fixture(scope="module")
def logits_after(folder):
    session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")
    empty = {value.name: np.zeros((1, 2, 0, 16), np.float32) for value in session.get_inputs()[2:]}
    return lambda ids: session.run(["logits"], {"input_ids": [ids], "position_ids": [list(range(len(ids)))]} | empty)[
        0
    ][0, -1]


def greedy(logits_after, prompt, count, penalty=1):
    ids = list(prompt)
    while len(ids) < len(prompt) + count and ids[len(prompt) :][-1:] != [STOP]:
        logits, seen = logits_after(ids), list(set(ids))
        logits[seen] *= np.where(logits[seen] < 0, penalty, 1 / penalty)
        ids.append(int(logits.argmax()))
    return ids[len(prompt) :]


def letters(count):
    return "".join(np.random.default_rng(count).choice(list(LETTERS), count))


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("length", [1, 30, 300])
def test_greedy_tokens_are_the_oracles(path, logits_after, length, threads):
    generator = linnet.Generator(path, threads)
    pieces = list(generator.generate(letters(length), max_tokens=40))
    expected = greedy(logits_after, letters(length).encode(), 40)
    assert generator.answer.ids == expected
    assert all(pieces)
    assert "".join(pieces).replace("<|im_start|>", "") == bytes(i for i in expected if i < 256).decode(errors="replace")


def test_a_penalty_lowers_what_the_text_has(generator, logits_after):
    list(generator.generate(letters(50), max_tokens=60, repetition_penalty=3))
    assert (
        generator.answer.ids
        == greedy(logits_after, letters(50).encode(), 60, 3)
        != greedy(logits_after, letters(50).encode(), 60)
    )


@pytest.mark.parametrize(
    "settings", [{"top_k": 3}, {"top_p": 0.6}, {"min_p": 0.3}, {"top_k": 6, "top_p": 0.8}, {}], ids=str
)
def test_draws_follow_the_softmax(generator, logits_after, settings):
    logits = logits_after(list(b"abc")).astype(np.float64) / 0.7
    order = np.argsort(-logits)[: settings.get("top_k")]
    shares = np.exp(logits[order]) / np.exp(logits[order]).sum()
    shares *= (shares.cumsum() - shares < settings.get("top_p", 2)) & (shares >= settings.get("min_p", 0) * shares[0])
    draws, counts = 1500, Counter()
    for seed in range(draws):
        list(generator.generate("abc", **{"max_tokens": 1, "temperature": 0.7, "seed": seed, "top_k": 0} | settings))
        counts.update(generator.answer.ids)
    assert set(counts) <= set(order[shares > 0])
    expected = draws * shares / shares.sum()
    assert all(abs(counts[token] - mean) <= 4 * np.sqrt(mean) + 2 for token, mean in zip(order, expected, strict=True))


def test_a_seed_repeats_an_answer_and_none_does_not(generator):
    texts = ["".join(generator.generate("a", max_tokens=30, temperature=2, seed=seed)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert len({"".join(generator.generate("a", max_tokens=30, temperature=2)) for _ in range(3)}) > 1


def test_the_publishers_settings_are_the_defaults(tmp_path, generator):
    linnet.convert(chat_folder(tmp_path, do_sample=True, temperature=3.0, top_k=9), tmp_path / "model.lnt")
    own = "".join(linnet.Generator(tmp_path / "model.lnt").generate("a", max_tokens=30, seed=1))
    assert own == "".join(generator.generate("a", max_tokens=30, seed=1, temperature=3, top_k=9))
    assert own != "".join(generator.generate("a", max_tokens=30, seed=1))


def test_an_answer_ends_before_a_stop_string_or_at_a_stop_token(generator):
    settings = {"max_tokens": 60, "temperature": 1, "seed": 3}
    whole, ids = "".join(generator.generate("abc", **settings)), generator.answer.ids
    stop = whole[12:15]
    assert len(stop) == 3
    assert "".join(generator.generate("abc", stop=[stop, stop[:2] + "never"], **settings)) == whole[: whole.index(stop)]
    assert not generator.answer.is_cut_off
    assert "".join(generator.generate("abc", stop=whole[-1] + "never", **settings)) == whole
    list(generator.generate("abc", stop_ids=[ids[9]], **settings))
    assert generator.answer.ids == ids[: ids.index(ids[9]) + 1]


def test_a_chat_reads_only_what_is_new(generator, logits_after):
    first = [user(letters(40))]
    list(generator.chat(first, max_tokens=5))
    before = generator.answer.prompt_ids
    list(generator.chat([*first, {"role": "assistant", "content": "yes"}, user("more")], max_tokens=20))
    assert generator.answer.reused >= len(before)
    assert generator.answer.ids == greedy(logits_after, generator.answer.prompt_ids, 20)


def test_a_prompt_beyond_the_context_is_refused_and_the_chat_is_kept(generator):
    list(generator.chat([user(letters(40))], max_tokens=5))
    before = generator.answer
    with pytest.raises(linnet.Error, match="has 419 tokens, and the model's context has room for 399"):
        generator.chat([user("x" * 400)])
    list(generator.chat([user(letters(40))], max_tokens=5))
    assert (generator.answer.ids, generator.answer.reused) == (before.ids, len(before.prompt_ids) - 1)


def test_an_answer_is_cut_off_at_the_end_of_the_context(generator):
    list(generator.generate(letters(397)))
    assert (len(generator.answer.ids), generator.answer.is_cut_off) == (3, True)


def test_another_thread_cancels_an_answer(generator):
    expected = "".join(generator.generate("abc", max_tokens=30))
    pieces = generator.generate("abc", max_tokens=30)
    next(pieces)
    canceller = threading.Thread(target=generator.cancel)
    canceller.start()
    canceller.join()
    with pytest.raises(linnet.CancelledError):
        next(pieces)
    stale = generator.generate("xyz")
    assert "".join(generator.generate("abc", max_tokens=30)) == expected
    with pytest.raises(linnet.CancelledError, match="another answer"):
        next(stale)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda generator: generator.generate(""), "no tokens"),
        (lambda generator: generator.generate("\udc80"), "UTF-8"),
        (lambda generator: generator.generate("a", temperature=-1), "temperature must be"),
        (lambda generator: generator.generate("a", top_p=float("nan")), "top_p must be"),
        (lambda generator: generator.generate("a", max_tokens=1.5), "max_tokens must be"),
        (lambda generator: generator.generate("a", warmth=1), 'no setting "warmth"'),
        (lambda generator: generator.generate("a", stop=""), "stop string is empty"),
        (lambda generator: generator.chat([{"role": "bird", "content": "a"}]), "role"),
        (lambda generator: generator.chat(["a"]), "a message is a mapping"),
        (lambda generator: generator.transcribe(np.zeros(9), 16000), "no speech"),
        (lambda generator: (generator.close(), generator.generate("a")), "closed"),
    ],
)
def test_bad_input_is_named(generator, use, message):
    with pytest.raises(linnet.Error, match=message):
        use(generator)


def test_the_command_continues_a_prompt_and_shows_no_control_character(path, generator):
    result = command(
        "linnet", "generate", path, "--prompt=abc", "--temperature=2", "--seed=1", "--max-tokens=9", "--max-tokens=200"
    )
    expected = "".join(generator.generate("abc", temperature=2, seed=1, max_tokens=200))
    assert any(character < "\t" for character in expected)
    assert not any(character < "\t" or "\n" < character < " " for character in result.stdout)
    assert [character for character in result.stdout if character.isupper()] == [
        character for character in expected if character.isupper()
    ]
    assert "tokens a second" in result.stderr


def test_the_command_chats_and_outlives_a_long_message(path):
    lines = "hello\r\n" + "x" * 500 + "\n/reset\nhello\n"
    result = command("linnet", "generate", path, "--max-tokens=8", "--quiet", input=lines)
    assert result.stdout == 2 * command("linnet", "generate", path, "--max-tokens=8", input="hello").stdout
    assert "context has room" in result.stderr
    assert "must be" in command("linnet", "generate", path, "--top-p=2", status=2).stderr


@pytest.mark.plain_build
def test_the_c_example_chats(path, generator):
    output = subprocess.run([PROGRAMS / "chat", path], input=b"hello\n", capture_output=True, check=True).stdout
    assert output.decode() == "".join(generator.chat([user("hello")])) + "\n"
