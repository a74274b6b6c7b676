#include "converter/quantize/output_error.h"

#include <cmath>

#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

constexpr int64_t kAbsent = -1;

// Calls `visit` with the offsets of the elements that have the same index. Where the shapes differ, some have no
// partner.
template <typename Visit>
void ForEachPair(const nnacl::Tensor& a, const nnacl::Tensor& b, const Visit& visit) {
  const int64_t a_count = a.count(), b_count = b.count();
  if (a.rank() != b.rank() || nnacl::SameShape(a, b)) {
    for (int64_t i = 0; i < std::max(a_count, b_count); ++i)
      visit(i < a_count ? i : kAbsent, i < b_count ? i : kAbsent);
    return;
  }
  const auto partner = [](const nnacl::Tensor& own, int64_t offset, const nnacl::Tensor& other) {
    int64_t found = 0, stride = 1;
    for (int axis = own.rank() - 1; axis >= 0; offset /= own.dim(axis), stride *= other.dim(axis--)) {
      if (offset % own.dim(axis) >= other.dim(axis)) return kAbsent;
      found += offset % own.dim(axis) * stride;
    }
    return found;
  };
  for (int64_t i = 0; i < a_count; ++i) visit(i, partner(a, i, b));
  for (int64_t i = 0; i < b_count; ++i) {
    if (partner(b, i, a) == kAbsent) visit(kAbsent, i);
  }
}

// A missing element counts as zero.
double RealAt(const nnacl::Tensor& tensor, int64_t offset) {
  if (offset == kAbsent) return 0;
  return tensor.dtype() == DataType_Float32 ? tensor.data<float>()[offset] : nnacl::LoadReal(tensor, offset);
}

std::string_view BytesAt(const nnacl::Tensor& tensor, int64_t offset) {
  const size_t size = nnacl::SizeOf(tensor.dtype());
  if (tensor.dtype() != DataType_String) return {tensor.data<char>() + offset * size, size};
  const linnet_string& text = tensor.data<linnet_string>()[offset];
  return {text.data, text.size};
}

// Of one output, which may be a list of tensors, over the samples.
class OutputTally {
 public:
  void Add(const Arrays& got, const Arrays& wanted) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < std::max(got.size(), wanted.size()); ++i) {
      const DataType dtype = (i < got.size() ? got : wanted)[i].tensor.dtype();
      const nnacl::Tensor none = nnacl::MakeTensor(dtype, nnacl::Shape{0}, nullptr);
      const nnacl::Tensor &a = i < got.size() ? got[i].tensor : none, &b = i < wanted.size() ? wanted[i].tensor : none;
      if (!IsFloat(dtype)) {
        ForEachPair(a, b, [&](int64_t in_a, int64_t in_b) {
          ++labels_;
          changed_ += in_a == kAbsent || in_b == kAbsent || BytesAt(a, in_a) != BytesAt(b, in_b) ? 1 : 0;
        });
        continue;
      }
      ForEachPair(a, b, [&](int64_t in_a, int64_t in_b) {
        const double exact = RealAt(b, in_b), difference = RealAt(a, in_a) - exact;
        if (!std::isfinite(exact)) return;
        error += difference * difference;
        norm += exact * exact;
      });
    }
    floats_.Add(error, norm);
  }

  std::optional<double> Result() const {
    return labels_ > 0 ? static_cast<double>(changed_) / static_cast<double>(labels_) : floats_.Result();
  }

 private:
  RelativeError floats_;
  int64_t labels_ = 0, changed_ = 0;
};

// For each output that is no float, the nearest float that it is computed from.
Values ScoresOf(const Graph& graph) {
  Values scores;
  for (Value value : graph.outputs()) {
    if (IsFloat(value.dtype())) continue;
    while (value && !IsFloat(value.dtype())) value = value->producer ? value->producer->input(0) : Value();
    if (value && value->producer) scores.push_back(value);
  }
  return scores;
}

}  // namespace

void RelativeError::Add(double error, double norm) {
  if (error != 0 || norm != 0) samples_.emplace_back(std::isnan(error) ? INFINITY : error, norm);
}

std::optional<double> RelativeError::Result() const {
  if (samples_.empty()) return std::nullopt;
  // What is over 60 dB below the median sample is silence, whose error counts against that level.
  constexpr double kSilence = 1e-6;
  std::vector<std::pair<double, double>> sorted = samples_;
  std::ranges::sort(sorted, {}, &std::pair<double, double>::second);
  const double floor = kSilence * sorted[(sorted.size() - 1) / 2].second;
  double sum = 0;
  for (const auto& [error, norm] : samples_) sum += std::max(norm, floor) > 0 ? error / std::max(norm, floor) : 1;
  return std::sqrt(sum / static_cast<double>(samples_.size()));
}

Reference::Reference(const Graph& graph, const Interface& interface, const SampleSet& samples, bool counts_scores)
    : graph_(graph), interface_(interface), samples_(samples), counts_scores_(counts_scores) {
  Trial& model = model_.emplace(graph, interface, [&](Graph& copy) { return Change(copy, {}); });
  // Outputs that take much less room than the model are worth keeping in its place.
  constexpr size_t kMinRoom = size_t{1} << 20;
  const size_t room = std::max(model.loaded().file_size() / 4, kMinRoom);
  for (size_t sample = 0, bytes = 0; sample < samples.size(); ++sample) {
    model.Run(samples, sample);
    for (const Arrays& output : outputs_.emplace_back(model.Outputs())) {
      for (const Array& array : output) bytes += sizeof(Array) + array.bytes().size();
    }
    if (bytes > room) {
      outputs_.clear();
      return;
    }
  }
  model_.reset();
}

Values Reference::Change(Graph& copy, const FormatPlan& plan) const {
  // As outputs, the scores follow the layers that are replaced.
  const Values own = copy.outputs();
  Values outputs = own;
  if (counts_scores_) std::ranges::copy(ScoresOf(copy), std::back_inserter(outputs));
  copy.SetOutputs(outputs);
  if (!plan.empty()) Apply(copy, plan);
  outputs = copy.outputs();
  const auto first_score = outputs.begin() + std::ssize(own);
  copy.SetOutputs({outputs.begin(), first_score});
  return {first_score, outputs.end()};
}

std::optional<double> Reference::ErrorOf(const FormatPlan& plan, const Progress& progress) {
  Trial trial(graph_, interface_, [&](Graph& copy) { return Change(copy, plan); });
  std::vector<OutputTally> tallies(trial.loaded().model().output_count());
  for (size_t sample = 0; sample < samples_.size(); ++sample) {
    if (progress) progress("measure outputs", static_cast<double>(sample) / static_cast<double>(samples_.size()));
    trial.Run(samples_, sample);
    if (model_) model_->Run(samples_, sample);
    const std::vector<Arrays> got = trial.Outputs(), wanted = model_ ? model_->Outputs() : outputs_[sample];
    for (size_t i = 0; i < tallies.size(); ++i) tallies[i].Add(got[i], wanted[i]);
  }
  std::optional<double> worst;
  for (const OutputTally& tally : tallies) worst = std::max(worst, tally.Result());
  return worst;
}

}  // namespace linnet::converter
