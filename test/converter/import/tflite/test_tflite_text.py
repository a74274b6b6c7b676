"""TFLite's skip-grams and locality-sensitive hashes."""

import itertools

import numpy as np
from numpy import float32, int32, uint8
from tflite_cases import Case, check_cases, sample, schema

from harness import noise


@check_cases
def test_skip_grams_come_in_literts_order():
    for text, (size, skips, shorter) in itertools.product(
        ["one two\tthree  four\nfünf ", "too short", ""], [(1, 0, False), (2, 0, False), (3, 1, False), (3, 2, True)]
    ):
        yield Case("SKIP_GRAM", np.array([text], object), ngramSize=size, maxSkipSize=skips, includeAllNgrams=shorter)


@check_cases
def test_a_projection_hashes_the_bytes_of_each_row(n):
    for kind in (schema.LSHProjectionType.SPARSE, schema.LSHProjectionType.DENSE):
        yield Case("LSH_PROJECTION", noise(3, 4), sample(int32, n), noise(n), out=int32, type=kind)
        # FarmHash has a path for keys of up to 16, 32 and 64 bytes, and one for longer keys.
        for dtype, width in [(uint8, 1), (int32, 2), (float32, 5), (int32, 12), (float32, 40)]:
            yield Case("LSH_PROJECTION", noise(3, 4), sample(dtype, n, width), out=int32, type=kind)
