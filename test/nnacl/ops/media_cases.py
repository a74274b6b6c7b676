"""Sound, detection and text."""

import re

import numpy as np

from catalogue import T, case, channels_last, onnx_runtime, positive
from litert_oracle import litert


def pairs(spectrum):
    return np.stack([spectrum.real, spectrum.imag], -1)


case("Dft", [T(2, 6, 2)], lambda x: pairs(np.fft.fft(x[..., 0] + 1j * x[..., 1])))
case("Rfft", [T(2, 7)], lambda x: pairs(np.fft.rfft(x, 10)), fft_length=10)
case("FftReal", [T(3, 2)], lambda x: x[:, 0])
case("FftImag", [T(3, 2)], lambda x: x[:, 1])
for squared in (False, True):
    case(
        "AudioSpectrogram",
        [T(100, 2, low=-1, high=1)],
        lambda x, squared=squared: litert(
            "AudioSpectrogram", [x], [np.float32], window_size=25, stride=10, magnitude_squared=squared
        ),
        window_size=25,
        stride=10,
        mag_square=squared,
    )
case(
    "Mfcc",
    [positive(2, 3, 257), np.int32(16000)],
    lambda x: litert(
        "Mfcc",
        [x, np.int32([16000])],
        [np.float32],
        upper_frequency_limit=7600,
        lower_frequency_limit=125,
        filterbank_channel_count=40,
        dct_coefficient_count=13,
    ),
    freq_upper_limit=7600,
    freq_lower_limit=125,
)


def detections(boxes, scores, anchors, regular):
    scales = dict(y_scale=10.0, x_scale=10.0, h_scale=5.0, w_scale=5.0)  # noqa: C408
    *rows, count = litert(
        "TFLite_Detection_PostProcess",
        [boxes, scores, anchors],
        [np.float32] * 4,
        use_regular_nms=regular,
        **scales,
        **DETECTION,
    )
    # It leaves the unused rows as they are.
    for each in rows:
        each[:, int(count[0]) * (1 if regular else DETECTION["max_classes_per_detection"]) :] = 0
    return (*rows, count)


DETECTION = {
    "nms_iou_threshold": 0.4,
    "nms_score_threshold": 0.3,
    "max_detections": 12,
    "detections_per_class": 3,
    "max_classes_per_detection": 1,
    "num_classes": 3,
}
# No two scores are equal in any type.
SCORES = T(of=np.random.default_rng(0).permutation(120).reshape(1, 30, 4) / 128)
for regular in (False, True):
    case(
        "DetectionPostProcess",
        [T(1, 30, 4), SCORES, T(30, 4, low=0.2, high=0.8)],
        lambda *operands, regular=regular: detections(*operands, regular),
        scale=[10, 10, 5, 5],
        use_regular_nms=regular,
        **DETECTION,
    )
case(
    "NonMaxSuppression",
    [T(1, 30, 4), T(of=SCORES.elements.swapaxes(1, 2)), [5], T(of=[0.25])],
    lambda boxes, scores, overlap: onnx_runtime("NonMaxSuppression", boxes, scores, [5], overlap),
    types={0: np.int64},
)

# In an image of 40 x 20, two cells have their centres at (10, 10) and (30, 10).
PRIORS = np.array(
    [[x - w / 2, 10 - h / 2, x + w / 2, 10 + h / 2] for x in (10, 30) for w, h in [(8, 8), (24, 24), (16, 4), (4, 16)]]
) / [40, 20, 40, 20]
case(
    "PriorBox",
    [T(1, 1, 2, 5), np.zeros((1, 20, 40, 3), np.uint8)],
    lambda _: np.concatenate([np.clip(PRIORS, 0, 1), np.tile([0.1, 0.1, 0.2, 0.2], (8, 1))]).reshape(1, 32, 1, 2),
    min_sizes=[8],
    max_sizes=[72],
    aspect_ratios=[1, 4],
    variances=[0.1, 0.1, 0.2, 0.2],
    clip=1,
    types={0: np.float32},
)
IMAGES, REGIONS = T(2, 8, 9, 3), [[0, 1, 1, 6, 5], [1, 2, 0, 8, 7]]
case(
    "ROIPooling",
    [IMAGES, T(of=REGIONS)],
    lambda x, regions: channels_last("MaxRoiPool", x, regions, pooled_shape=[2, 3]),
    pooled_h=2,
    pooled_w=3,
    tolerance=1e-6,
)
case(
    "RoiAlign",
    [IMAGES, T(of=np.array(REGIONS)[:, 1:]), [0, 1]],
    lambda x, regions: channels_last("RoiAlign", x, regions, [0, 1], output_height=2, output_width=3),
    pooled_h=2,
    pooled_w=3,
    half_pixel=1,
    tolerance=1e-5,
)


def cropped(x, boxes, mode):
    crops = [
        onnx_runtime(
            "Resize",
            x[image],
            [*box[:2], 0, *box[2:], 1],
            None,
            [3, 4, 3],
            mode=mode,
            nearest_mode="round_prefer_ceil",
            coordinate_transformation_mode="tf_crop_and_resize",
            extrapolation_value=9.0,
        )
        for image, box in zip([1, 0], boxes, strict=True)
    ]
    return np.stack(crops)


for method, mode in {"bilinear": "linear", "nearest": "nearest"}.items():
    case(
        "CropAndResize",
        [IMAGES, T(of=[[0.125, 0.25, 0.75, 1], [1, -0.25, 0, 0.625]]), [1, 0], [3, 4]],
        lambda x, boxes, mode=mode: cropped(x, boxes, mode),
        method=method,
        extrapolation_value=9,
    )

case("StringConcat", [T(of=["a", "b"]), T(of="é")], np.add)
case(
    "StringSplit", [T(of=["a,b", "c"])], lambda _: ([["a", "b"], ["c", ""]], [2, 1]), delimiter=",", types={1: np.int64}
)
case("StringNormalize", [T(of=["bébé"]), np.int32([ord("é")]), np.int32([ord("a")])], lambda _: ["baba"])
# a+, over the columns: before "a", "a", after it, and the edge.
RUNS = [np.int32([ord("a"), ord("b")]), np.int32([[2] * 4, [-2, 4, -2, -2], [-1, 5, -1, -1]])]
case(
    "MatchAutomaton",
    [T(of=["aa", "ab", ""]), *RUNS],
    lambda x: np.array([bool(re.fullmatch("a+", text)) for text in x]),
)
case("FindMatches", [T(of=["aabza"]), *RUNS], lambda _: ([["aa", "a"]], [2]), types={1: np.int64})

for size, skip, every in [(2, 0, False), (3, 2, False), (3, 1, True)]:
    case(
        "SkipGram",
        [T(of=["the quick  brown\tfox jumps"])],
        lambda x, size=size, skip=skip, every=every: litert(
            "SKIP_GRAM", [x], [object], "SkipGramOptions", ngramSize=size, maxSkipSize=skip, includeAllNgrams=every
        ),
        ngram_size=size,
        max_skip_size=skip,
        include_all_grams=every,
    )
SEEDS, WEIGHTS = np.float32(np.arange(15).reshape(3, 5) / 7), np.float32([0.5, -1, 2, 1])
FEATURES = np.int32([[1, 2], [345, 6], [-7, 8], [9, 10]])
for kind in (1, 2):
    case(
        "LshProjection",
        [SEEDS, T(of=FEATURES), WEIGHTS],
        lambda x, kind=kind: litert(
            "LSH_PROJECTION", [SEEDS, x.view(np.uint8), WEIGHTS], [np.int32], "LSHProjectionOptions", type=kind
        ),
        type=kind,
        types={0: np.int32},
        exact=True,
    )
# The fingerprints of "a" and "b" are those that TensorFlow's tests of StringToHashBucketFast give.
case(
    "CustomExtractFeatures",
    [T(of=["a", "<S> <E>", "b"])],
    lambda _: ([12917804110809363939 % 10**6, 0, 11795596070477164822 % 10**6], [1, 0, 1]),
    types={0: np.int32, 1: np.float32},
)
case(
    "CustomPredict",
    [T(of=[4, 9, 1, 5]), T(of=[1, 4, 7]), T(of=[[10, 11], [11, 12], [13, 14]]), np.float32([[1, 2], [4, 0.5], [9, 9]])],
    lambda *_: ([11, 10, -1], [1.5, 0.25, 0]),
    output_num=3,
    weight_threshold=0.2,
    types={1: np.float32},
)


def normalized(text):
    text = re.sub(r'[.*()"]', "", text.lower().strip())
    for ending in (r"[\s,;:/]", "$"):
        text = re.sub(rf"\s((?:'t|'nt|n't|'d|'ll|'s|'m|'ve|'re){ending})", r"\1", text)
    for short, long in {"'ll": "will", "'nt": "not", "'re": "are", "'ve": "have", "n't": "not"}.items():
        text = re.sub(rf"(\S+){short}", rf"\1 {long}", text)
    text = re.sub(r"([?!])\1+", r"\1", text.replace("i'm", "i am"))
    text = re.sub(r"([?!])([?!])", r"\1 \2", re.sub(r"(?<=[^?!])([?!])", r" \1 ", text)).strip(" \t,:;-&'")
    return f"<S> {text} <E>" if len(text) <= 300 else f"<S> {text[:300]}"


PIECES = ["I'm", " ", " ", "\t", "We", "do", "n't", "'ll", "'re", "'ve", "'s", "'nt", "?", "!", ".", ",", "-", '"']
SENTENCES = ["".join(np.random.default_rng(seed).choice(PIECES, seed % 200)) for seed in range(400)]
case("CustomNormalize", [T(of=SENTENCES)], lambda x: [normalized(text) for text in x])
case("CustomNormalize", [T(of=["Hi, I'm sure we'll win!!"])], lambda _: ["<S> hi, i am sure we will win ! <E>"])
