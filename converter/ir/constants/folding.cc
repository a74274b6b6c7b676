#include "converter/ir/constants/folding.h"

#include <cmath>

#include "converter/ir/constants/cost.h"
#include "converter/ir/constants/encoding_rules.h"
#include "converter/ir/constants/memo.h"

namespace linnet::converter {
namespace {

// How many elements a folded result may have beyond those of its inputs. A larger one is computed on the device.
constexpr int64_t kMaxFoldingGrowth = int64_t{1} << 18;

// Work counts operations of about a nanosecond. Any node may take the first figure, since shapes must always fold. One
// node gets up to a second, and a conversion two.
constexpr double kFreeWork = 0x1p16, kMaxWorkPerNode = 0x1p30, kMaxWorkPerConversion = 0x1p31;
// A large model gets more: for each element that a node reads, and for each weight, which may be folded a few dozen
// times at 10 to 20 operations an element.
constexpr double kWorkPerOperandElement = 64, kWorkPerWeight = 512;

// Computing fewer elements takes less than remembering them.
constexpr int64_t kMinRememberedElements = 1 << 10;

}  // namespace

struct FoldingScope::State {
  // Whether it is the first sight of this data.
  bool See(const Value& constant) {
    if (constant.tensor().count() < kMinRememberedElements) return false;
    const auto [entry, is_new] = seen.try_emplace(constant.tensor().data_, constant->constant->owner);
    return is_new || std::exchange(entry->second, constant->constant->owner).expired();
  }

  double work_left = kMaxWorkPerConversion;
  // The weights that have added to the budget, and the results of folds, which must not.
  std::unordered_map<const void*, std::weak_ptr<const void>> seen;
  ConstantMemo memo;
};

namespace {

thread_local FoldingScope::State* folding_state = nullptr;

// Each counts once, or a chain of Concats could double a constant at each step.
std::vector<const ValueInfo*> DistinctInputs(const Draft& draft) {
  std::vector<const ValueInfo*> inputs;
  for (const Value& input : draft.inputs) {
    if (input) inputs.push_back(input.get());
  }
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
}

class Folder {
 public:
  Folder(const Draft& draft, Invocation& invocation) : draft_(draft), invocation_(invocation) {
    for (const ValueInfo* input : DistinctInputs(draft)) {
      const nnacl::Tensor& tensor = input->constant->tensor;
      input_elements_ += tensor.count();
      input_bytes_ += input->encoding ? input->encoding->bytes() : static_cast<int64_t>(nnacl::ByteSize(tensor));
      reads_encoding_ = reads_encoding_ || (input->encoding && IsBulky(tensor));
      reads_derivation_ = reads_derivation_ || input->derivation;
      reads_strings_ = reads_strings_ || tensor.dtype() == DataType_String;
    }
    if (OperatorOf(draft.type).data_dependent_shape) return;
    for (const nnacl::Tensor* output : invocation.call().outputs) {
      output_elements_ += output->count();
      output_bytes_ += static_cast<int64_t>(nnacl::ByteSize(*output));
    }
  }

  Values Run() {
    if (output_elements_ - input_elements_ > kMaxFoldingGrowth) return {};
    const bool is_remembered = folding_state && !reads_derivation_ && !reads_strings_ &&
                               std::max(input_elements_, output_elements_) >= kMinRememberedElements;
    return is_remembered ? folding_state->memo.Get(draft_, [this] { return Compute(); }) : Compute();
  }

 private:
  double WorkLimit() const {
    const double limit = kMaxWorkPerNode + kWorkPerOperandElement * static_cast<double>(input_elements_);
    if (!folding_state) return limit;
    for (const Value& input : draft_.inputs) {
      if (input && folding_state->See(input))
        folding_state->work_left += kWorkPerWeight * static_cast<double>(input.tensor().count());
    }
    return std::clamp(folding_state->work_left, kFreeWork, limit);
  }

  static void Spend(double work) {
    if (folding_state && work > kFreeWork) folding_state->work_left = std::max(folding_state->work_left - work, 0.0);
  }

  // Whether floats would take the place of far smaller codes in the file.
  bool Inflates() const {
    return reads_encoding_ && !reads_derivation_ && output_bytes_ > input_bytes_ + input_bytes_ / 4 &&
           std::ranges::any_of(invocation_.call().outputs, [](const nnacl::Tensor* y) { return IsBulky(*y); });
  }

  Values Compute() {
    // A weight is packed once, and kernels count on it.
    if (draft_.type == PrimType_PackPanels) return {Value(invocation_.Run().front())};
    const double limit = WorkLimit(), estimate = WorkOf(invocation_.call());
    if (estimate > limit) return {};
    std::vector<Encoding> encodings;
    if (!reads_derivation_) encodings = EncodingsOfResults(draft_, invocation_.output(0));
    if (encodings.empty() && Inflates()) {
      Spend(estimate);
      return {};
    }
    // The estimate does not know every operator, so a kernel is also stopped at the limit.
    Arrays arrays = invocation_.Run(nullptr, static_cast<int64_t>(limit));
    Spend(std::max(estimate, static_cast<double>(invocation_.work_done())));
    Values results;
    for (size_t i = 0; i < arrays.size(); ++i) {
      results.push_back(encodings.empty() ? Value(std::move(arrays[i])) : Encoded(arrays[i], std::move(encodings[i])));
      if (folding_state) folding_state->See(results.back());
    }
    return results;
  }

  Value Encoded(const Array& array, Encoding encoding) const {
    // Arithmetic drops an operand's rounding from the encoding, and the floats must agree with that.
    const auto is_rounded = [&](const Value& input) {
      return input && input->encoding && input->encoding->codes.tensor.data_ == encoding.codes.tensor.data_ &&
             input->encoding->rounding != DataType_Undefined;
    };
    if (encoding.rounding == DataType_Undefined && std::ranges::any_of(draft_.inputs, is_rounded))
      return Decoded(std::move(encoding));
    Value constant(array);
    constant->encoding = std::make_shared<const Encoding>(std::move(encoding));
    return constant;
  }

  const Draft& draft_;
  Invocation& invocation_;
  int64_t input_elements_ = 0, input_bytes_ = 0, output_elements_ = 0, output_bytes_ = 0;
  bool reads_encoding_ = false, reads_derivation_ = false, reads_strings_ = false;
};

}  // namespace

FoldingScope::FoldingScope() : state_(std::make_unique<State>()), outer_(std::exchange(folding_state, state_.get())) {}

FoldingScope::~FoldingScope() { folding_state = outer_; }

Values Fold(const Draft& draft, Invocation& invocation) {
  const auto is_stored = [](const Value& input) { return input && input->is_stored; };
  if (draft.type == PrimType_WidenPanels || std::ranges::any_of(draft.inputs, is_stored)) return {};
  return Folder(draft, invocation).Run();
}

Value ComputeOnce(const std::string& name, const Values& operands, const std::function<Value()>& compute) {
  if (!folding_state) return compute();
  const Draft draft{PrimType_NONE, operands, {Attribute(name, NnaclAttributeKind())}, 1};
  return folding_state->memo.Get(draft, [&] { return Values{compute()}; }).front();
}

Value WithoutRounding(const Value& weight) {
  if (!weight || !weight->encoding || weight->encoding->rounding == DataType_Undefined) return weight;
  return ComputeOnce("without rounding", {weight}, [&] {
    const std::span numbers(weight.tensor().data<float>(), weight.tensor().count());
    if (std::ranges::any_of(numbers, [](float number) { return std::isinf(number); })) return weight;
    Encoding encoding = *weight->encoding;
    encoding.rounding = DataType_Undefined;
    return Decoded(std::move(encoding));
  });
}

}  // namespace linnet::converter
