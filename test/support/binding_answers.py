"""What Python's classes give for the cases that TextTest.java and text.mjs run too."""

import json

from folders import chat_folder

import linnet

# A decoder may drop the first, JNI's strings spoil the emoji and the null, and the last is a special token.
TEXT = "\ufeffa\0 \N{BIRD} \xe9<|im_end|>"
SETTINGS = {
    "temperature": {"temperature": 3},
    "top_k": {"top_k": 2},
    "top_p": {"top_p": 0.3},
    "min_p": {"min_p": 0.5},
    "repetition_penalty": {"repetition_penalty": 50},
    "seed": {"seed": 2**40},
}


def check_against_python(run, folder):
    """`run` takes a model and a stop token, which is a letter, and returns lines of a case's name and its JSON."""
    model = folder / "chat.lnt"
    linnet.convert(chat_folder(folder / "chat"), model)
    tokenizer, generator = linnet.Tokenizer(model), linnet.Generator(model)

    def answer(pieces):
        pieces = list(pieces)
        latest = generator.answer
        return [pieces, latest.prompt_ids, latest.reused, latest.ids, latest.is_cut_off]

    def sample(**changes):
        return answer(generator.generate(TEXT, **{"max_tokens": 40, "temperature": 1, "seed": 7} | changes))

    expected = {
        "encoded": [tokenizer.encode(TEXT), tokenizer.encode(TEXT, False, literal=True)],
        "decoded": [tokenizer.decode(tokenizer.encode(TEXT), skip) for skip in (True, False)],
        "greedy": answer(generator.generate(TEXT, max_tokens=40)),
        "sampled": sample(),
    }
    stop = [token for token in expected["sampled"][3] if chr(token).isascii() and chr(token).isalpha()][1]
    changes = SETTINGS | {"stop": {"stop": ["absent\0", chr(stop)]}, "stop_ids": {"stop_ids": [stop]}}
    expected |= {name: sample(**change) for name, change in changes.items()}
    # Otherwise a binding could drop that setting, and pass.
    assert all(expected[name][3] != expected["sampled"][3] for name in changes)
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": TEXT}]
    expected["chat"] = answer(generator.chat(messages, max_tokens=20))
    messages += [{"role": "assistant", "content": "".join(expected["chat"][0])}, {"role": "user", "content": "More"}]
    expected["second_turn"] = answer(generator.chat(messages, max_tokens=20))

    lines = (line.split(" ", 1) for line in run(model, str(stop)).rstrip("\n").split("\n"))
    assert {name: json.loads(value) for name, value in lines} == expected
