"""Ranks sentences by how close their meaning is to a query's, with all-MiniLM-L6-v2.

python rank_sentences.py MODEL.lnt [QUERY SENTENCE...]

The model is converted from its folder, so that it has its tokenizer.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import linnet

QUERY = "Which bird is singing?"
SENTENCES = [
    "The train leaves at half past nine.",
    "A small finch chirps in the hedge at dawn.",
    "Knead the dough for ten minutes.",
    "The choir rehearses on Thursdays.",
    "Swallows fly south in the autumn.",
]


def embed(session: linnet.Session, tokenizer: linnet.Tokenizer, text: str) -> NDArray[np.float32]:
    """The mean of its tokens' vectors, scaled to length 1."""
    ids = np.array([tokenizer.encode(text)])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    total = session.run(None, feed)[0][0].sum(axis=0)
    return np.asarray(total / np.linalg.norm(total))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("query", nargs="?", default=QUERY)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    options = parser.parse_args()
    session, tokenizer = linnet.Session(options.model), linnet.Tokenizer(options.model)
    vectors = np.array([embed(session, tokenizer, text) for text in [options.query, *options.sentences]])
    print(options.query)
    for similarity, sentence in sorted(zip(vectors[1:] @ vectors[0], options.sentences, strict=True), reverse=True):
        print(f"  {similarity:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
