"""Chats with SmolLM2-135M-Instruct in the terminal, from an int4 file that keeps its KV cache in the session.

python chat.py [smollm2.lnt]

The first start downloads the model from huggingface.co and quantises it. /reset starts over, and Ctrl-D ends.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from llama_onnx import Decoder, download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import linnet

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "You are a helpful assistant."
# The positions that the model was trained on.
CONTEXT = 8192
# A long prompt goes in parts, which bounds the memory for activations.
PART = 256


def prepare(target: Path) -> None:
    print(f"Downloading {REPOSITORY} (270 MB) and quantising it to {target}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.onnx")
        Decoder(*download(REPOSITORY)).save(source)
        linnet.quantize(source, target, mode="int4", state="auto")


class Chat:
    def __init__(self, session: linnet.Session, temperature: float) -> None:
        self.session, self.temperature = session, temperature
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
        self.start, self.end = (self.tokenizer.encode(marker).ids[0] for marker in ("<|im_start|>", "<|im_end|>"))
        self.random = np.random.default_rng()
        self.reset()

    def reset(self) -> None:
        self.session.reset_state()
        self.length = 0
        # What the model has yet to read.
        self.unread = [self.start, *self.encode(f"system\n{SYSTEM}")]

    def encode(self, text: str) -> list[int]:
        """A marker that the user types stays text."""
        return self.tokenizer.encode(text, encode_special_tokens=True).ids

    def read(self) -> NDArray[np.float32]:
        """Returns the logits of the next token."""
        while self.unread:
            part, self.unread = self.unread[:PART], self.unread[PART:]
            positions = np.arange(self.length, self.length + len(part))
            (logits,) = self.session.run(["logits"], {"input_ids": np.array([part]), "position_ids": positions[None]})
            self.length += len(part)
        return np.asarray(logits[0, -1])

    def choose(self, logits: NDArray[np.float32]) -> int:
        """The largest of the logits plus Gumbel noise is a draw from their softmax."""
        likeliest = np.argpartition(logits, -40)[-40:]
        return int(likeliest[np.argmax(logits[likeliest] + self.temperature * self.random.gumbel(size=40))])

    def answer(self, question: str, most_tokens: int) -> Iterator[str]:
        """Yields a piece of text for each token. It is empty in the middle of a character."""
        turns = [token for text in (f"user\n{question}", "assistant\n") for token in self.next_turn(text)]
        if self.length + len(self.unread) + len(turns) + most_tokens > CONTEXT:
            raise ValueError(f"the conversation would pass {CONTEXT} tokens; type /reset, or a shorter question")
        self.unread += turns
        pending: list[int] = []
        for _ in range(most_tokens):
            token = self.choose(self.read())
            if token == self.end:
                return
            self.unread = [token]
            text = self.tokenizer.decode([*pending, token])
            pending = [*pending, token] if text.endswith("\ufffd") else []
            yield "" if pending else text

    def next_turn(self, text: str) -> list[int]:
        return [self.end, *self.encode("\n"), self.start, *self.encode(text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", type=Path, default=Path("smollm2.lnt"))
    parser.add_argument("--threads", type=int, default=0, help="0 means one a CPU")
    parser.add_argument("--temperature", type=float, default=0.2)
    parser.add_argument("--max-tokens", type=int, default=256, help="of one answer")
    options = parser.parse_args()
    if not options.model.exists():
        prepare(options.model)
    chat = Chat(linnet.Session(options.model, options.threads), options.temperature)
    while True:
        question = input("> ").strip()
        if question == "/reset":
            chat.reset()
        elif question:
            start, tokens = time.perf_counter(), 0
            try:
                for piece in chat.answer(question, options.max_tokens):
                    print(piece, end="", flush=True)
                    tokens += 1
            except ValueError as error:
                print(f"error: {error}", file=sys.stderr)
            print(f"\n({tokens} tokens in {time.perf_counter() - start:.1f} s)")


if __name__ == "__main__":
    try:
        main()
    except (EOFError, KeyboardInterrupt):
        print()
    except linnet.Error as failure:
        sys.exit(f"error: {failure}")
