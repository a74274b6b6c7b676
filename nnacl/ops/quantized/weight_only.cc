#include "nnacl/ops/quantized/weight_only.h"

#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/nn/linear.h"

namespace nnacl {
namespace {

bool IsLayer(const Call& call) { return call.type() == PrimType_BlockedFullConnection; }

}  // namespace

QuantizedWeights::QuantizedWeights(const Call& call)
    : codes(call.input(IsLayer(call) ? 1 : 0)),
      scales(call.optional_input(IsLayer(call) ? 4 : 1)),
      zero_points(call.optional_input(IsLayer(call) ? 5 : 2)),
      depth(DepthOf(codes)),
      block_size(call.Get(kScaleBlock) == 0 ? std::max<int64_t>(depth, 1) : call.Get(kScaleBlock)),
      zero_point(static_cast<int>(call.Get(kZeroPoint))) {}

void QuantizedWeights::Dequantize(int64_t n, float* row, int64_t stride) const {
  const MatrixReader elements(codes);
  const bool is_float = k16BitFloats.contains(codes.dtype());
  for (int64_t start = 0, block = 0; start < depth; start += block_size, ++block) {
    const float scale = scales ? MatrixReader(*scales).Real(n, block) : 1;
    const int zero = ZeroPoint(n, block);
    for (int64_t k = start; k < std::min(start + block_size, depth); ++k)
      row[k * stride] = (is_float ? elements.Real(n, k) : static_cast<float>(elements.Code(n, k) - zero)) * scale;
  }
}

namespace {

constexpr TypeSet kCodes = SetOf(DataType_UInt8, DataType_UInt4), kCompact = kCodes | k16BitFloats;
constexpr TypeSet kScaleTypes = SetOf(DataType_Float32, DataType_Float16);
constexpr Operand kScales{"scales", kOptional | kPanels | kMultiplier, kScaleTypes};
constexpr Operand kZeroPoints{"zero_points", kOptional | kPanels, DataType_UInt8};

Status CheckWeights(const Call& call) {
  if (!IsLayer(call)) call.SetType(DataType_Float32);
  const QuantizedWeights weights(call);
  const Tensor& codes = weights.codes;
  if (codes.rank() < 2) return call.Fail("{} is not a matrix", codes);
  if (weights.block_size < 1 || weights.block_size > kMaxElements)
    return call.Fail("the block size cannot be {}", weights.block_size);
  if (const int64_t zero = call.Get(kZeroPoint); zero < 0 || zero > UINT8_MAX)
    return call.Fail("the zero point cannot be {}", zero);
  if (kCodes.contains(codes.dtype()) ? !weights.scales : weights.zero_points != nullptr)
    return call.Fail("integer weights need scales, and float ones take no zero points");
  const Shape blocks{codes.dim(0), CeilDiv(weights.depth, weights.block_size)};
  for (const Tensor* parameters : {weights.scales, weights.zero_points}) {
    if (parameters && blocks != ShapeOf(*parameters))
      return call.Fail("the weight {} has {} blocks, but parameters for {}", codes, blocks, *parameters);
  }
  return NNACL_OK;
}

Status InferDequantizePanels(const Call& call) {
  call.output().format_ = Format_Panels;
  NNACL_TRY(CheckWeights(call));
  return InferLikeInput(call);
}

Status DequantizePanels(const Call& call) {
  const QuantizedWeights weights(call);
  auto* y = call.output().data<float>();
  std::fill_n(y, ByteSize(call.output()) / sizeof(float), 0.0F);
  for (int64_t n = 0; n < weights.codes.dim(0); ++n)
    weights.Dequantize(n, y + MatrixOffset(Format_Panels, weights.depth, n, 0), kPanelWidth);
  return NNACL_OK;
}

NNACL_OPERATOR(WidenPanels, InferDequantizePanels, DequantizePanels,
               .summary = "Turns 16-bit floats, or codes with a scale for each block of a row, into float32 panels.",
               .types = kCompact, .inputs = {{"weight", kPanels}, kScales, kZeroPoints}, .outputs = {{"y", kLikeInput}},
               .attributes = {kScaleBlock, kZeroPoint}, .cycles = 4);

Status InferGatherWidened(const Call& call) {
  NNACL_TRY(CheckWeights(call));
  Shape shape = ShapeOf(call.input(3));
  shape.append(ShapeOf(call.input(0)).subspan(1));
  return call.SetShape(shape);
}

Status GatherWidened(const Call& call) {
  const QuantizedWeights weights(call);
  for (int64_t i = 0, row = 0; i < call.input(3).count(); ++i) {
    NNACL_TRY(ResolveIndex(call, call.input(3), i, weights.codes, 0, row));
    weights.Dequantize(row, call.output().data<float>() + i * weights.depth, 1);
  }
  return NNACL_OK;
}

NNACL_OPERATOR(GatherWidened, InferGatherWidened, GatherWidened, .summary = "Takes rows of such weights, as float32.",
               .types = kCompact,
               .inputs = {{"weight", kPanels | kSparselyRead}, kScales, kZeroPoints, {"indices", 0, kIndices}},
               .outputs = {{"y"}}, .attributes = {kScaleBlock, kZeroPoint}, .cycles = 4);

Status InferBlockedLayer(const Call& call) {
  NNACL_TRY(CheckWeights(call));
  Shape shape;
  NNACL_TRY(FullyConnectedShape(call, shape));
  NNACL_TRY(Epilogue::Infer(call, shape));
  return call.ReserveScratch({shape.back() + call.input(0).dim(-1), sizeof(double)});
}

// Rounds a block of inputs to codes from -127 to 127, and returns their scale.
float RoundBlock(std::span<const float> x, int32_t* codes) {
  float peak = 0;
  for (const float value : x) peak = std::isnan(value) || std::abs(value) > peak ? std::abs(value) : peak;
  for (const float value : x) {
    const float steps = value * (INT8_MAX / peak);
    *codes++ = std::isfinite(steps) ? static_cast<int32_t>(std::rint(steps)) : 0;
  }
  return peak / INT8_MAX;
}

Status RunBlockedLayer(const Call& call) {
  const QuantizedWeights weights(call);
  const MatrixReader codes(weights.codes), scales(*weights.scales);
  const Tensor& x = call.input(0);
  const int64_t channels = call.output().dim(-1), depth = weights.depth;
  Epilogue epilogue(call);
  auto* inputs = reinterpret_cast<int32_t*>(epilogue.sums() + channels);
  for (int64_t row = 0; row < x.count(0, x.rank() - 1) && !call.Stopped(channels * depth); ++row) {
    for (int64_t start = 0, block = 0; start < depth; start += weights.block_size, ++block) {
      const int64_t size = std::min(weights.block_size, depth - start);
      const float scale = RoundBlock({x.data<float>() + row * depth + start, static_cast<size_t>(size)}, inputs);
      for (int64_t n = 0; n < channels; ++n) {
        const int zero = weights.ZeroPoint(n, block);
        uint32_t sum = 0;
        for (int64_t k = 0; k < size; ++k) sum += inputs[k] * (codes.Code(n, start + k) - zero);
        double& total = epilogue.sums()[n];
        total =
            static_cast<float>(total) + static_cast<float>(static_cast<int32_t>(sum)) * (scales.Real(n, block) * scale);
      }
    }
    epilogue.WriteRow<float>();
  }
  return NNACL_OK;
}

NNACL_OPERATOR(BlockedFullConnection, InferBlockedLayer, RunBlockedLayer,
               .summary = "FullConnection with such codes, in integers. It rounds each block of x to 8 bits first.",
               .types = DataType_Float32,
               .inputs = {{"x", kMultiplicand},
                          {"weight", kPanels, kCodes},
                          {"bias", kOptional},
                          {"residual", kOptional},
                          {"scales", kPanels | kMultiplier, kScaleTypes},
                          kZeroPoints},
               .outputs = {{"y"}}, .attributes = {kScaleBlock, kZeroPoint, kNarrowWeights, kActivation, kAlpha, kBeta});

}  // namespace
}  // namespace nnacl
