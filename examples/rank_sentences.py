"""Ranks sentences by how close their meaning is to a query's, with all-MiniLM-L6-v2.

python rank_sentences.py MODEL.lnt tokenizer.json [QUERY SENTENCE...]
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer

import linnet

QUERY = "Which bird is singing?"
SENTENCES = [
    "The train leaves at half past nine.",
    "A small finch chirps in the hedge at dawn.",
    "Knead the dough for ten minutes.",
    "The choir rehearses on Thursdays.",
    "Swallows fly south in the autumn.",
]


def embed(session: linnet.Session, tokenizer: Tokenizer, texts: list[str]) -> NDArray[np.float64]:
    """For each text, the mean of its tokens' vectors, scaled to length 1."""
    encodings = tokenizer.compile().encode_batch(texts, padding=Padding())
    ids = np.array([encoding.ids for encoding in encodings], np.int64)
    mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
    (tokens,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
    sums = (tokens * mask[..., None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("tokenizer")
    parser.add_argument("query", nargs="?", default=QUERY)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    options = parser.parse_args()
    session = linnet.Session(options.model)
    vectors = embed(session, Tokenizer.from_file(options.tokenizer), [options.query, *options.sentences])
    print(options.query)
    for similarity, sentence in sorted(zip(vectors[1:] @ vectors[0], options.sentences, strict=True), reverse=True):
        print(f"  {similarity:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
