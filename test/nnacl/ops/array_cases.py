"""Primitives that move, cut, join or make tensors."""

import numpy as np

from catalogue import T, case, channels_last, move, onnx_runtime
from litert_oracle import litert

X = T(2, 3, 4)
move("Reshape", [X, [0, -1]], lambda x: x.reshape(2, 12))
move("Flatten", [X], lambda x: x.reshape(6, 4), axis=2)
move("Squeeze", [T(2, 1, 3), [1]], lambda x: x[:, 0])
move("Unsqueeze", [X, [0, -1]], lambda x: x[None, ..., None])
move("ExpandDims", [X, -2], lambda x: np.expand_dims(x, -2))
move("Transpose", [X], lambda x: x.transpose(2, 0, 1), perm=[2, 0, 1])
move("BroadcastTo", [T(3, 1), [2, 1, 4]], lambda x: np.broadcast_to(x, (2, 3, 4)))
move("TileFusion", [X, [2, 1, 3]], lambda x: np.tile(x, (2, 1, 3)))
move("Concat", [X, T(2, 1, 4)], lambda *parts: np.concatenate(parts, 1), axis=1)
move("Stack", [X, X], lambda *parts: np.stack(parts, -2), axis=-2)
move("Split", [X, [1, 3]], lambda x: (x[..., :1], x[..., 1:]), axis=2)
move("Unstack", [X], lambda x: (x[:, 0], x[:, 1], x[:, 2]), axis=1)
move("StridedSlice", [X, [3], [0], [2], [-2]], lambda x: x[..., 3:0:-2])
move("SliceFusion", [X, [1, 1], [-1, 1]], lambda x: x[:, 1:2, 1:], axes=[2, 1])
move("Crop", [X, T(9, 2, 2)], lambda x, _: x[:, 1:3, 2:4], axis=1, offsets=[1, 2])
# The borders of 10 in the ratios 1:1:2 lie at 3 and 5.
move(
    "SplitWithOverlap",
    [T(2, 10)],
    lambda x: (x[:, :4], x[:, 2:7], x[:, 3:]),
    split_dim=1,
    ratio=[1, 1, 2],
    extend_top=[0, 1, 2],
    extend_bottom=[1, 2, 0],
)
move("ReverseV2", [X], lambda x: x[::-1, :, ::-1], axis=[0, -1])
move(
    "ReverseSequence",
    [T(4, 3, 2), [2, 4, 1]],
    lambda x: onnx_runtime("ReverseSequence", x, [2, 4, 1]),
    seq_dim=0,
    batch_dim=1,
)
move("PadFusion", [T(2, 3), [1, 0, 0, 2], T()], lambda x, value: np.pad(x, [(1, 0), (0, 2)], constant_values=value))
move("PadFusion", [T(2, 3), [1, 4, 3, 2]], lambda x: np.pad(x, [(1, 3), (4, 2)], "symmetric"), fill="symmetric")
move(
    "Resize",
    [T(1, 2, 2, 3), None, None, [1, 4, 6, 3]],
    lambda x: x.repeat(2, 1).repeat(3, 2),
    coordinates="asymmetric",
    nearest="floor",
)

move("Gather", [T(20, 3), [[17, 0], [-1, 2]]], lambda x: x[[[17, 0], [-1, 2]]], axis=0)
move("GatherD", [T(2, 3), [[2], [0]]], lambda x: np.take_along_axis(x, np.array([[2], [0]]), 1), axis=1)
move("GatherNd", [X, [[1, 2], [0, 1]]], lambda x: x[[1, 0], [2, 1]])
move("ScatterElements", [T(2, 2), [[1], [0]], T(2, 1)], lambda x, v: [[x[0, 0], v[0, 0]], [v[1, 0], x[1, 1]]], axis=1)
for name in ("ScatterNd", "ScatterNdUpdate"):
    move(name, [T(3, 2), [[2], [0]], T(2, 2)], lambda x, v: [v[1], x[1], v[0]])
case("EmbeddingLookupFusion", [T(of=[[3, 4], [0.5, 0], [6, 8]]), [2, 1]], lambda _: [[1.5, 2], [0.5, 0]], max_norm=2.5)
case(
    "HashtableLookup",
    [T(of=[3, 2, 1]), T(of=[1, 3], constant=True), np.float32([0.5, 7])],
    lambda *_: ([7, 0, 0.5], [True, False, True]),
    types={0: np.float32},
)

move("Fill", [T(), [2, 3]], lambda value: np.full((2, 3), value))
case("ConstantOfShape", [T(of=[2, 3])], lambda shape: np.full(shape, 7), to=6, value=7, types={0: np.int32})
move(
    "OneHot",
    [[[2, 0], [5, -1]], 3, T(), T()],
    lambda on, off: np.where(np.array([[2, 0], [5, -1]])[:, None] == np.arange(3)[:, None], on, off),
    axis=1,
)
move(
    "SparseToDense",
    [[[0, 2], [1, 0]], [2, 3], T(2), T()],
    lambda v, other: [[other, other, v[0]], [v[1], other, other]],
)
case("Range", [T(of=9), T(of=1), T(of=-3)], np.arange)
case("LinSpace", [T(of=-1), T(of=2), 7], lambda start, stop: np.linspace(start, stop, 7))
case(
    "RaggedRange",
    [T(of=[2, 5, 8]), T(of=[3, 5, 12]), T(of=1)],
    lambda *_: ([0, 1, 1, 5], [2, 8, 9, 10, 11]),
    types={0: np.int64},
)

move("SpaceToDepth", [T(2, 4, 6, 3)], lambda x: channels_last("SpaceToDepth", x * 1.0, blocksize=2), block_size=2)
for mode in ("dcr", "crd"):
    move(
        "DepthToSpace",
        [T(1, 2, 3, 8)],
        lambda x, mode=mode: channels_last("DepthToSpace", x * 1.0, blocksize=2, mode=mode.upper()),
        block_size=2,
        mode=mode,
    )
BLOCKS, MARGINS = np.int32([2, 3]), np.int32([[1, 0], [4, 1]])
for name, key in {"SpaceToBatch": "block_size", "SpaceToBatchND": "block_shape"}.items():
    move(
        name,
        [T(2, 3, 4, 2)],
        lambda x: litert("SPACE_TO_BATCH_ND", [x, BLOCKS, MARGINS], [np.int64]),
        paddings=MARGINS.ravel(),
        **{key: BLOCKS},
    )
for name, key in {"BatchToSpace": "block_size", "BatchToSpaceND": "block_shape"}.items():
    move(
        name,
        [T(12, 2, 3, 2)],
        lambda x: litert("BATCH_TO_SPACE_ND", [x, BLOCKS, MARGINS], [np.int64]),
        crops=MARGINS.ravel(),
        **{key: BLOCKS},
    )

move(
    "Splice",
    [T(2, 5, 3)],
    lambda x: np.concatenate([x[:, :2], x[:, 2:4], x[:, 3:]], 2),
    context=[-2, 0, 1],
    output_dim=9,
)
move(
    "Splice", [T(1, 5, 3)], lambda x: x[:, [4, 0, 1, 1]].reshape(1, 2, 6), context=[0, 1], forward_indexes=[4, 0, 1, 1]
)
