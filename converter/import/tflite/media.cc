// Operators on boxes and on sound.
#include <bit>
#include <cmath>

#include "converter/import/tflite/custom.h"
#include "nnacl/ops/signal/dft.h"

namespace linnet::converter::tflite {
namespace {

// The numbers in a custom operator's options.
class CustomNumbers {
 public:
  explicit CustomNumbers(const TfNode& node) : given_(CustomAttributes(node)) {}

  double Get(std::string_view key, std::optional<double> fallback = {}) const {
    const auto found = std::ranges::find(given_, key, &Attribute::key);
    if (found != given_.end() && found->ints.size() + found->floats.size() == 1)
      return found->ints.empty() ? found->floats[0] : static_cast<double>(found->ints[0]);
    if (!fallback) Fail("its options lack the number ", Quoted(key));
    return *fallback;
  }

  // The primitive's attribute, from the option of the same name or of another.
  Attribute For(PrimType type, std::string_view attribute, std::string_view key = {},
                std::optional<double> fallback = {}) const {
    return AttributeByKey(type, attribute, Get(key.empty() ? attribute : key, fallback));
  }

 private:
  const Attributes given_;
};

Values ImportDetections(const TfNode& node) {
  constexpr PrimType kType = PrimType_DetectionPostProcess;
  constexpr double kUsualPerClass = 100;
  const CustomNumbers options(node);
  Attribute scales("scale", NNACL_FLOATS);
  for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"})
    scales.floats.push_back(static_cast<float>(options.Get(key)));
  return EmitMany(kType, node.inputs(),
                  {scales, options.For(kType, "max_detections"), options.For(kType, "max_classes_per_detection", {}, 1),
                   options.For(kType, "num_classes"), options.For(kType, "nms_iou_threshold"),
                   options.For(kType, "nms_score_threshold", {}, 0), options.For(kType, "use_regular_nms", {}, 0),
                   options.For(kType, "detections_per_class", {}, kUsualPerClass)},
                  4);
}

// A call of NON_MAX_SUPPRESSION. A box goes when its overlap with a better one reaches the threshold.
struct Suppression {
  explicit Suppression(const TfNode& node)
      : boxes(WithRank(node.input(0), 2)),
        scores(WithRank(node.input(1), 1)),
        limit(OnlyElement(node.input(2))),
        max_overlap(OnlyElement(node.input(3), DataType_Float32)),
        min_score(OnlyElement(node.input(4), DataType_Float32)) {}

  // The indices of the boxes that are kept, and their scores. The primitive keeps a box that is just at its threshold.
  Values Hard() const {
    constexpr double kJustBelowOne = 1 - 0x1p-24;
    const Value kept = Emit(PrimType_NonMaxSuppression, {Unsqueeze(boxes, {0}), Unsqueeze(scores, {0, 1}),
                                                         Select(Greater(max_overlap, 0), limit, Min(limit, 1)),
                                                         max_overlap * kJustBelowOne, min_score});
    const Value indices = Gather(kept, Scalar(DataType_Int64, 2), 1);
    return {indices, Gather(scores, indices)};
  }

  // Each box that is kept lowers the scores of those that it overlaps.
  Values Soft(const Value& sigma) const {
    const Value first = Slice(boxes, {0}, {2}, {1}), second = Slice(boxes, {2}, {4}, {1}), low = Min(first, second),
                high = Max(first, second);
    const auto area = [](const Value& sides) { return Reduce(ReduceMode::kProd, Max(sides, 0), {-1}); };
    const Value areas = area(high - low), places = IndicesAlong(scores, 0),
                decay = Select(Greater(sigma, 0), -0.5 / sigma, 0);
    const auto has_candidate = [&](const Value& left) { return Emit(PrimType_Any, {Greater(left, min_score)}); };
    const Values results = Loop(limit, has_candidate(scores), {scores}, [&](const Values& arguments) {
      const Value &left = arguments[2], best = Emit(PrimType_ArgMaxFusion, {left}, {{nnacl::kAxis, 0}});
      const Value shared = area(Min(high, Gather(high, best)) - Max(low, Gather(low, best)));
      const Value overlap = Select(Greater(shared, 0), shared / (areas + Gather(areas, best) - shared), 0);
      const Value stays = And(And(Less(overlap, max_overlap), Greater(left, min_score)), Not(Equal(places, best)));
      const Value next = Select(stays, left * Exp(decay * overlap * overlap), -std::numeric_limits<double>::infinity());
      return Values{has_candidate(next), next, best, Gather(left, best)};
    });
    return {Reshape(results[1], {-1}), Reshape(results[2], {-1})};
  }

  // With zeros up to the limit.
  Value Filled(const Value& kept) const { return Reshape(Pad(kept, {0, limit - SizeOf(kept, 0)}), {limit}); }

  Value boxes, scores, limit, max_overlap, min_score;
};

Values ImportSuppression(const TfNode& node) {
  const Suppression call(node);
  const Value sigma = node.Has(5) ? OnlyElement(node.input(5), DataType_Float32) : Value();
  const Values kept = !sigma || sigma.scalar() == 0 ? call.Hard() : call.Soft(sigma);
  const Value count = OnlyElement(SizeOf(kept[0], 0));
  return sigma ? Values{call.Filled(kept[0]), call.Filled(kept[1]), count} : Values{call.Filled(kept[0]), count};
}

Value ImportRfft2d(const TfNode& node) {
  const Value x = node.input(0), lengths = node.Vector(1);
  const auto transform = [&](const Value& signal, int64_t which) {
    const Value length = Gather(lengths, Scalar(DataType_Int64, which));
    if (which == 0 && length.scalar() == 1) return Slice(signal, {0}, {1}, {-3});
    return Emit(PrimType_Dft, {signal, length, Scalar(DataType_Int64, which - 3)}, {{nnacl::kOneSided, which == 1}});
  };
  return transform(transform(Unsqueeze(x, {-1}), 1), 0);
}

Value ImportSpectrogram(const TfNode& node) {
  constexpr PrimType kType = PrimType_AudioSpectrogram;
  const CustomNumbers options(node);
  return Emit(kType, node.inputs(),
              {options.For(kType, "window_size"), options.For(kType, "stride"),
               options.For(kType, "mag_square", "magnitude_squared", 0)});
}

// LiteRT reads the limits as integers.
Value ImportMfcc(const TfNode& node) {
  constexpr PrimType kType = PrimType_Mfcc;
  const CustomNumbers options(node);
  return Emit(kType, node.inputs(),
              {AttributeByKey(kType, "freq_upper_limit", std::trunc(options.Get("upper_frequency_limit"))),
               AttributeByKey(kType, "freq_lower_limit", std::trunc(options.Get("lower_frequency_limit"))),
               options.For(kType, "filter_bank_channel_num", "filterbank_channel_count"),
               options.For(kType, "dct_coeff_num", "dct_coefficient_count")});
}

// A Hadamard matrix is the Kronecker product of smaller ones, so a few small products take its place.
Value ImportHadamard(const TfNode& node) {
  constexpr int64_t kLargestFactor = 64;
  const auto size = static_cast<int64_t>(std::clamp<double>(CustomNumbers(node).Get("hadamard_size"), 0, INT32_MAX));
  if (!std::has_single_bit(static_cast<uint64_t>(size))) Fail("its size is no power of two");
  const Value x = node.input(0);
  Value y = x;
  for (int64_t done = 1; done < size; done *= kLargestFactor) {
    const int64_t side = std::min(size / done, kLargestFactor);
    std::vector<float> signs;
    for (uint64_t i = 0; i < static_cast<uint64_t>(side * side); ++i)
      signs.push_back((std::popcount(i / side & i % side) % 2 == 0 ? 1.0F : -1.0F) /
                      std::sqrt(static_cast<float>(side)));
    const Value factor = Constant(DataType_Float32, {side, side}, signs.data());
    y = done == 1 ? MatMul(Reshape(y, {-1, side}), factor) : MatMul(factor, Reshape(y, {-1, side, done}));
  }
  return ReshapeExactly(y, ShapeOf(x));
}

const Importers kMediaImporters{
    {120, "NON_MAX_SUPPRESSION_V4", ImportSuppression},
    {121, "NON_MAX_SUPPRESSION_V5", ImportSuppression},
    {131, "RFFT2D", ImportRfft2d, Form::kReal, "A complex tensor is floats with a last axis of 2."},
    {kCustom, "aeq.hadamard_rotation", ImportHadamard},
    {kCustom, "AudioSpectrogram", ImportSpectrogram},
    {kCustom, "Mfcc", ImportMfcc},
    {kCustom, "TFLite_Detection_PostProcess", ImportDetections, Form::kFloatResults},
};

}  // namespace
}  // namespace linnet::converter::tflite
