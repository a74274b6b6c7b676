"""Makes the graph of a seed, and compares Linnet's results for it with ONNX Runtime's."""

import numpy as np

import linnet
from harness import convert, oracle
from random_graphs import elementwise, extremes, images, tokens, views
from random_graphs.graph import Graph
from random_graphs.windows import CHANNELS

# Of each element, as a share of its tensor's largest magnitude, or of 1 if that is more.
TOLERANCE = 1e-4
# What a huge input reaches is above this, and must not excuse errors in what it does not reach.
MAX_ORDINARY = 1e3


def small_image(g):
    rank = g.choice([1, 2, 2, 2, 2, 3])
    sizes = [g.randint(1, [60, 20, 7][rank - 1]) for _ in range(rank)]
    return g.input(g.choice(CHANNELS), *([sizes[0]] * rank if g.chance(0.3) else sizes)), images.BLOCKS


def large_image(g):
    g.batch = min(g.batch, 2)
    channels, most = g.choice([(3, 200), (8, 150), (16, 120), (24, 90), (32, 70), (64, 50)])
    return g.input(channels, g.randint(most // 2, most), g.randint(most // 2, most)), images.LARGE_BLOCKS


def sequence(g):
    return g.input(g.choice([1, 1, 2, 5, 13, 32, 70]), g.choice(tokens.WIDTHS)), tokens.BLOCKS


def array(g):
    sizes = [g.choice([1, 2, 3, 4, 7, 16]) for _ in range(g.randrange(4))]
    return g.input(*g.shuffled([*sizes, g.choice([1, 5, 16, 33, 300])])), elementwise.BLOCKS


def has_extremes(seed):
    return seed % 10 == 9


def generate(seed):
    """Linnet's model, ONNX Runtime's, and their feeds."""
    g = Graph(seed)
    if has_extremes(seed):
        return *g.models(g.choice(extremes.GRAPHS)(g)), g.feeds()
    x, blocks = g.choices([small_image, large_image, sequence, array], [47, 16, 25, 12])[0](g)
    for _ in range(g.randint(1, 5)):
        x = g.choice(g.choices([blocks, elementwise.BLOCKS, views.BLOCKS], [65, 13, 22])[0])(g, x)
        if x.size > (2_000_000 if blocks is images.LARGE_BLOCKS else 50_000):
            break
    if x.rank > 2 and g.chance(0.1):
        x = images.classifier(g, x)
    # A fusion must keep a value that is also an output.
    inner = g.choices(g.activations, k=g.choice([0, 0, 0, 1, 1, 3]))
    return *g.models([x, *inner]), g.feeds()


def assert_matches(names, outputs, expected, label, max_ordinary=np.inf):
    for name, got, want in zip(names, outputs, expected, strict=True):
        assert got.shape == want.shape, f"{label}: {name} has shape {got.shape}, not {want.shape}"
        is_finite, is_huge = np.isfinite(want), np.abs(want) > max_ordinary
        same_elsewhere = np.array_equal(got[~is_finite], want[~is_finite], equal_nan=True)
        assert same_elsewhere, f"{label}: {name} has lost a NaN or an infinity"
        for part in (is_finite & is_huge, is_finite & ~is_huge):
            error = np.abs(got[part] - want[part]).max(initial=0) / np.abs(want[part]).max(initial=1)
            assert error <= TOLERANCE, f"{label}: {name} is off by {error:.2g}"


def compare(seed):
    model, oracle_model, feeds = generate(seed)
    names = [output.name for output in model.graph.output]
    theirs = oracle(oracle_model)
    expected = [theirs.run(None, feed) for feed in feeds]
    # The converter's own check is slow, but must raise no false alarm either.
    converted = convert(model, check=seed % 10 == 0)
    for provider in ("native", "xnnpack"):
        one, two = (linnet.Session(converted, threads, provider) for threads in (1, 2))
        for feed, wanted in zip(feeds, expected, strict=True):
            outputs = one.run(None, feed)
            assert_matches(names, outputs, wanted, provider, MAX_ORDINARY if has_extremes(seed) else np.inf)
            for name, first, second in zip(names, outputs, two.run(None, feed), strict=True):
                assert np.array_equal(first, second, equal_nan=True), (
                    f"{provider}: {name} differs between 1 and 2 threads"
                )
