// Operators that move blocks of pixels into the channels or the batch, and back.
#include "nnacl/ops/tensor/blocks.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/number.h"

namespace nnacl {
namespace {

// Far above any use, and small enough that a size times its square fits in 63 bits.
constexpr int64_t kMaxBlock = 128;

Status InferDepth(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t side = call.Get(kBlockSide);
  const bool to_depth = call.type() == PrimType_SpaceToDepth;
  if (x.rank() != 4 || side < 1 || side > kMaxBlock ||
      (to_depth ? x.dim(1) % side + x.dim(2) % side : x.dim(3) % (side * side)) != 0) {
    return call.Fail("the channels-last images {} do not divide into blocks of side {}, at most {}", x, side,
                     kMaxBlock);
  }
  if (to_depth) return call.SetShape({x.dim(0), x.dim(1) / side, x.dim(2) / side, x.dim(3) * side * side});
  return call.SetShape({x.dim(0), x.dim(1) * side, x.dim(2) * side, x.dim(3) / (side * side)});
}

Status MoveDepth(const Call& call) {
  const auto [shape, from, to] = DepthMoveOf(call);
  CopyStrided(call.input(0).dtype(), shape, call.input(0).data_, from, call.output().data_, to);
  return NNACL_OK;
}

#define NNACL_DEPTH_MOVE(name, sentence)                                                                   \
  NNACL_OPERATOR(name, InferDepth, MoveDepth, .summary = (sentence), .types = kAnyType, .inputs = {{"x"}}, \
                 .outputs = {{"y"}}, .attributes = {kBlockSide, kDepthOrder})

NNACL_DEPTH_MOVE(SpaceToDepth, "Moves square blocks of x [N, H, W, C] into the channels.");
NNACL_DEPTH_MOVE(DepthToSpace, "The inverse of SpaceToDepth.");

struct BatchBlocks {
  explicit BatchBlocks(const Call& call)
      : to_batch(call.type() == PrimType_SpaceToBatch || call.type() == PrimType_SpaceToBatchND),
        sizes(call.Get(call.Has(kBlockSize) ? kBlockSize : kBlockShape)),
        margins(call.Get(to_batch ? kPaddings : kCrops)) {
    if (margins.empty()) margins = Shape::Filled(2 * std::min(sizes.size(), kMaxRank), 0);
  }

  bool to_batch;
  Shape sizes, margins;
};

Status InferBatch(const Call& call) {
  const BatchBlocks blocks(call);
  Shape shape = ShapeOf(call.input(0));
  bool fits = blocks.sizes.size() < shape.size() && blocks.margins.size() == 2 * blocks.sizes.size();
  for (int i = 0; fits && i < blocks.sizes.size(); ++i) {
    const int64_t block = blocks.sizes[i], before = blocks.margins[2 * i], after = blocks.margins[2 * i + 1];
    fits = block >= 1 && block <= kMaxBlock && std::min(before, after) >= 0 &&
           std::max({before, after, shape[0]}) <= kMaxElements;
    if (!fits) break;
    int64_t& size = shape[i + 1];
    fits = (blocks.to_batch ? size + before + after : shape[0]) % block == 0;
    size = blocks.to_batch ? (size + before + after) / block : size * block - before - after;
    shape[0] = blocks.to_batch ? shape[0] * block : shape[0] / block;
  }
  if (fits) return call.SetShape(shape);
  return call.Fail("{} does not fit the blocks {}, of at most {}, and the margins {}", call.input(0), blocks.sizes,
                   kMaxBlock, blocks.margins);
}

// Each place within a block has a batch of its own, which is a strided part of the wide tensor.
Status MoveBatch(const Call& call) {
  const BatchBlocks blocks(call);
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const Tensor &wide = blocks.to_batch ? x : y, &tall = blocks.to_batch ? y : x;
  if (blocks.to_batch) std::fill_n(y.data<std::byte>(), ByteSize(y), std::byte{0});
  if (wide.count() == 0) return NNACL_OK;
  const auto element_size = static_cast<int64_t>(SizeOf(x.dtype()));
  int64_t batch = 0;
  ForEachIndex(blocks.sizes, [&](const Shape& place) {
    Shape shape = ShapeOf(wide), wide_strides = StridesOf(wide), tall_strides = StridesOf(tall);
    int64_t in_wide = 0, in_tall = batch++ * wide.dim(0) * tall.stride(0);
    for (int axis = 1; axis <= place.size(); ++axis) {
      const int64_t block = blocks.sizes[axis - 1], origin = place[axis - 1] - blocks.margins[2 * axis - 2];
      const int64_t skipped = CeilDiv(std::max<int64_t>(-origin, 0), block), first = origin + skipped * block;
      if (first >= wide.dim(axis)) return;
      shape[axis] = CeilDiv(wide.dim(axis) - first, block);
      wide_strides[axis] *= block;
      in_wide += first * wide.stride(axis);
      in_tall += skipped * tall.stride(axis);
    }
    if (!blocks.to_batch) {
      std::swap(in_wide, in_tall);
      std::swap(wide_strides, tall_strides);
    }
    CopyStrided(x.dtype(), shape, x.data<std::byte>() + in_wide * element_size, wide_strides,
                y.data<std::byte>() + in_tall * element_size, tall_strides);
  });
  return NNACL_OK;
}

#define NNACL_BATCH_MOVE(name, sentence, ...)                                                             \
  NNACL_OPERATOR(name, InferBatch, MoveBatch, .summary = (sentence), .types = kNumeric | DataType_String, \
                 .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {__VA_ARGS__})

NNACL_BATCH_MOVE(SpaceToBatchND, "Pads the axes after the first, and moves their blocks into the batch.", kBlockShape,
                 kPaddings);
NNACL_BATCH_MOVE(BatchToSpaceND, "The inverse of SpaceToBatchND.", kBlockShape, kCrops);
NNACL_BATCH_MOVE(SpaceToBatch, "The same as SpaceToBatchND.", kBlockSize, kPaddings);
NNACL_BATCH_MOVE(BatchToSpace, "The same as BatchToSpaceND.", kBlockSize, kCrops);

}  // namespace

DepthMove DepthMoveOf(const Call& call) {
  const Tensor &x = call.input(0), &y = call.output();
  const bool to_depth = call.type() == PrimType_SpaceToDepth, channel_first = call.Get(kDepthOrder) == DepthOrder::kCrd;
  const Tensor &wide = to_depth ? x : y, &deep = to_depth ? y : x;
  const int64_t side = call.Get(kBlockSide), channels = wide.dim(3), place = channel_first ? 1 : channels;
  // The axes are: image, block row, row in the block, block column, column in the block, channel.
  const Shape shape{deep.dim(0), deep.dim(1), side, deep.dim(2), side, channels};
  const Shape in_wide = StridesOf(MakeTensor(x.dtype(), shape));
  const Shape in_deep{deep.stride(0), deep.stride(1), side * place,
                      deep.stride(2), place,          channel_first ? side * side : 1};
  return {shape, to_depth ? in_wide : in_deep, to_depth ? in_deep : in_wide};
}

}  // namespace nnacl
