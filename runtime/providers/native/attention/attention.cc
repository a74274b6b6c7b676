// Plans flash attention.
#include "nnacl/drivers/attention.h"

#include <cstdlib>

#include "nnacl/core/strided.h"
#include "runtime/providers/native/attention/decoding.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// The mask, the maxima and the totals are float32 whatever the element.
constexpr int64_t kElementsPerFloat = int64_t{sizeof(float)} / kElementSize;
// A plan serves less than twice the length that it was made for.
constexpr int64_t kMaxGrowth = 2;

class Attention final : public Driven<drivers::Attention> {
 public:
  using Driver = drivers::Attention;

  static bool Accepts(const nnacl::Call& call) {
    // The mask is applied last, so a fill would uncover the future. No conversion gives both.
    if (call.Get(nnacl::kCausal) && call.Get(nnacl::kMaxFill) < 0) return false;
    // The offsets within a block have 32 bits.
    const Tensor &k = call.input(1), &v = call.input(2), *relative = call.optional_input(nnacl::kRelativeValues);
    if (relative && relative->count() > INT32_MAX) return false;
    const auto can_read = [](const Tensor& x) {
      return x.dtype() == kElementType || (kElementType == DataType_Float32 && HasCacheRows(x));
    };
    return can_read(k) && can_read(v) && std::abs(k.stride(3)) <= INT32_MAX / k.dim(3) &&
           std::abs(v.stride(2)) <= INT32_MAX / Driver::kKeysPerBlock;
  }

  Attention(const Step& step, const Target& target)
      : Driven("attention", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    follows_lengths = true;
    AddOperandsOf(step);
    const Tensor &q = call_.input(0), &y = call_.output(), *relative = call_.optional_input(nnacl::kRelativeKeys);
    const bool zero_nan_rows = call_.Get(nnacl::kZeroNanRows);
    driver = {.batch = q.dim(0),
              .groups = k_.dim(1),
              .relative_rows = relative ? relative->dim(0) : 0,
              .q_strides = HeadStridesOf(nnacl::StridesOf(q)),
              .y_strides = {y.stride(0), y.stride(2), y.stride(1), y.stride(3)},
              .scale = call_.Get(nnacl::kScale),
              .softcap = call_.Get(nnacl::kSoftcap),
              .max_fill = nnacl::MaxFillOf(call_),
              .causal = call_.Get(nnacl::kCausal),
              .skips_masked = mask_ && call_.Get(nnacl::kSkipMasked),
              .zero_nan_rows = zero_nan_rows,
              .zero_masked_rows = zero_nan_rows || call_.Get(nnacl::kZeroMaskedRows),
              .pitch = std::clamp(kernels_.tile_columns, 32, Driver::kMaxPitch),
              .key_pitch = SpreadStride(q.dim(3)),
              .value_pitch = SpreadStride(v_.dim(3))};
    ReadLengths();
    CutIntoBlocks(q, target);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    if (!HasOneLength(call_))
      return call_.Fail("the keys {}, the values {} and the mask {} differ in length, or their scales do", k_, v_,
                        mask_ ? *mask_ : k_);
    ReadLengths();
    return Driven::Run(workspace);
  }

 private:
  static double ProductsOf(const Step& step) {
    const Tensor &q = *step.inputs[0], &v = *step.inputs[2];
    return static_cast<double>(q.count(0, 3)) * static_cast<double>(v.dim(2) * (q.dim(3) + v.dim(3)));
  }

  // The length of the keys may be another in each run, and with it the strides.
  void ReadLengths() {
    driver.keys = k_.dim(2);
    driver.k = LayoutOf(call_, Driver::kKeys);
    driver.v = LayoutOf(call_, Driver::kValues);
    if (mask_) driver.mask_strides = HeadStridesOf(nnacl::BroadcastStrides(*mask_, 4));
  }

  std::span<const int32_t> Multiples(int64_t count, int64_t step) {
    const std::span multiples = NewTable<int32_t>(count);
    for (int64_t i = 0; i < count; ++i) multiples[i] = static_cast<int32_t>(i * step);
    return multiples;
  }

  void CutIntoBlocks(const Tensor& q, const Target& target) {
    const int64_t queries = q.dim(2), heads_per_group = q.dim(1) / k_.dim(1), pitch = driver.pitch;
    driver.query_blocks = Partition(queries, CeilDiv(queries, pitch), kernels_.lanes);
    // The heads that share their keys go side by side where there are few queries, as in decoding.
    driver.head_blocks = Partition(heads_per_group, CeilDiv(heads_per_group, std::max<int64_t>(pitch / queries, 1)));
    const int64_t max_keys = std::min(Driver::kKeysPerBlock, kMaxGrowth * k_.dim(2)),
                  blocks = driver.query_blocks.parts();
    // A task takes several blocks of queries past each block of keys, as many as keep their state in a part of L2.
    driver.state_size =
        RoundUp((q.dim(3) + v_.dim(3) + 2 * (driver.relative_rows + kElementsPerFloat)) * pitch, kElementsPerLine);
    const int64_t others = q.dim(0) * k_.dim(1) * driver.head_blocks.parts(),
                  fitting = target.caches.l2 / 4 / kElementSize / driver.state_size;
    driver.spans = Partition(blocks, std::max(CeilDiv(blocks, std::max<int64_t>(fitting, 1)),
                                              CeilDiv(threads > 1 ? 4 * int64_t{threads} : 1, others)));
    // The product walks down the values, whose rows may all fall into a few sets of L1 where they lie.
    driver.copies_values = driver.spans.largest() > 2 || v_.dtype() != kElementType;
    driver.key_offsets = Multiples(q.dim(3), k_.stride(3));
    driver.value_offsets = Multiples(max_keys, v_.stride(2));
    driver.copy_offsets = Multiples(max_keys, driver.value_pitch);
    driver.relative_offsets = Multiples(driver.relative_rows, v_.dim(3));
    driver.states = Reserve(driver.spans.largest() * driver.state_size);
    driver.scores = Reserve(max_keys * pitch);
    driver.keys_copy = Reserve(k_.dtype() != kElementType ? max_keys * driver.key_pitch : 0);
    driver.masks = Reserve(mask_ ? max_keys * pitch * kElementsPerFloat : 0);
    driver.values =
        Reserve(driver.copies_values || driver.causal || driver.skips_masked ? max_keys * driver.value_pitch : 0);
  }

  const nnacl::Call call_;
  const Tensor &k_ = call_.input(1), &v_ = call_.input(2), *mask_ = call_.optional_input(nnacl::kAttentionMask);
};

std::unique_ptr<Kernel> BindAttention(std::span<const Step> steps, const Target& target) {
  return BindDecoding(steps.front(), target, BindIfAccepted<Attention>(steps, target));
}

LINNET_KERNEL(ScaledAttention, kElementType, Format_Plain, BindAttention);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
