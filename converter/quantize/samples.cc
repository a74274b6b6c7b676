#include "converter/quantize/samples.h"

#include <cmath>

#include "converter/check/inputs.h"
#include "converter/import/common/given.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

linnet_value_info InfoOf(const Port& port) {
  linnet_value_info info{port.name.c_str(), static_cast<linnet_dtype>(port.type.dtype), -1};
  if (!port.type.shape) return info;
  info.rank = 0;
  for (const Dim& size : *port.type.shape) info.shape[info.rank++] = size.is_static() ? size.value() : -1;
  return info;
}

bool HasNan(const nnacl::Tensor& tensor) {
  for (int64_t i = 0, count = IsFloat(tensor.dtype()) ? tensor.count() : 0; i < count; ++i) {
    if (std::isnan(tensor.dtype() == DataType_Float32 ? tensor.data<float>()[i] : nnacl::LoadReal(tensor, i)))
      return true;
  }
  return false;
}

bool IsAllZeros(const nnacl::Tensor& tensor) {
  if (!nnacl::kNumeric.contains(tensor.dtype())) return false;
  for (int64_t i = 0, count = tensor.count(); i < count; ++i) {
    if (nnacl::LoadReal(tensor, i) != 0) return false;
  }
  return true;
}

// One number may fill an input elsewhere, but it is no sample.
Array AsInput(const linnet_tensor& given, const Port& port) {
  Array input = Samples({GivenValue(given, port)})[0];
  if (input.tensor.count() > 1 && std::count(given.shape, given.shape + given.rank, 1) == given.rank)
    BadOption("the value for ", Quoted(port.name), " is one number, but the model takes ", ToString(port.type));
  return input;
}

}  // namespace

SampleSet::SampleSet(const Interface& interface, const std::vector<StatePair>& state, const Quantization& request)
    : interface_(interface), request_(request) {
  const size_t variables = interface.variables.size();
  for (size_t i = 0; i < variables; ++i) {
    states_[interface.inputs.size() - variables + i] = {interface.outputs.size() - variables + i,
                                                        Samples({interface.variables[i]})[0]};
  }
  for (const StatePair& pair : state) {
    const Port& port = interface.inputs[pair.input];
    states_[pair.input] = {pair.output, port.default_value ? Samples({port.default_value})[0]
                                                           : Array::Allocate(port.type.dtype, pair.first_shape)};
  }
  for (size_t i = 0; i < interface.inputs.size(); ++i)
    (states_.contains(i) || interface.inputs[i].default_value ? optional_ : needed_)
        .push_back(InfoOf(interface.inputs[i]));
  // A length or a sampling rate beside a float input of zeros makes it no better a sample.
  const bool takes_floats = std::ranges::any_of(
      needed_, [](const linnet_value_info& input) { return IsFloat(static_cast<DataType>(input.dtype)); });
  bool has_signal = needed_.empty() || size() == 0;
  for (size_t index = 0; index < size(); ++index) {
    for (const auto& [input, array] : ReadGiven(index)) {
      const nnacl::Tensor& tensor = array.tensor;
      if (HasNan(tensor)) BadOption(name(index), ": the value for ", Quoted(interface.inputs[input].name), " has NaN");
      const bool is_setting = takes_floats && !IsFloat(tensor.dtype()) && tensor.count() == 1;
      has_signal = has_signal || (!is_setting && !IsAllZeros(tensor));
    }
  }
  if (!has_signal)
    BadOption("the calibration samples are all zeros, which show no range and no error; give real inputs");
}

void SampleSet::MakeUp(const LoadedGraph& model) {
  InputGuesses guesses(interface_.inputs, {});
  api::Session session = model.NewSession();
  while (const std::optional<Arrays> guess = guesses.Next()) {
    if (!RunSession(session, *guess).ok()) continue;
    Feed& feed = held_.emplace_back("made-up inputs", Feed()).second;
    for (const Array& input : *guess) feed.emplace(feed.size(), input);
    return;
  }
}

SampleSet SampleSet::Subset(size_t count) const {
  constexpr size_t kMaxBytes = size_t{8} << 20;
  size_t bytes = 1;
  for (const auto& [input, array] : ReadGiven(0)) bytes += array.bytes().size();
  count = std::min({count, size(), std::max<size_t>(kMaxBytes / bytes, 2)});
  SampleSet subset = *this;
  subset.held_.clear();
  for (size_t i = 0; i < count; ++i) {
    const size_t index = states_.empty() ? i * size() / count : i;
    subset.held_.emplace_back(name(index), ReadGiven(index));
  }
  return subset;
}

Feed SampleSet::ReadGiven(size_t index) const {
  if (!held_.empty()) return held_[index].second;
  const NamedTensors given = OrThrow(request_.read_sample(index, needed_, optional_));
  Feed feed;
  try {
    for (size_t i = 0; i < interface_.inputs.size(); ++i) {
      const Port& port = interface_.inputs[i];
      if (const auto found = given.find(port.name); found != given.end()) {
        feed[i] = AsInput(found->second, port);
      } else if (!states_.contains(i) && !port.default_value) {
        BadOption("it lacks the input ", Quoted(port.name));
      }
    }
  } catch (Failure& failure) {
    failure.message = StrCat(name(index), ": ", failure.message);
    throw;
  }
  return feed;
}

Arrays SampleSet::Read(size_t index, const Feed& state) const {
  Feed feed = ReadGiven(index);
  feed.insert(state.begin(), state.end());
  for (const auto& [input, own] : states_) feed.emplace(input, own.first);
  for (size_t i = 0; i < interface_.inputs.size(); ++i) {
    if (const Value& value = interface_.inputs[i].default_value) feed.emplace(i, Samples({value})[0]);
  }
  Arrays inputs;
  for (const auto& [input, array] : feed) inputs.push_back(array);
  return inputs;
}

Feed SampleSet::StateAfter(const api::Session& session) const {
  // A KV cache would otherwise grow with the number of samples.
  constexpr int64_t kMaxCacheLength = 512;
  Feed state;
  for (const auto& [input, own] : states_) {
    const nnacl::Tensor &first = own.first.tensor,
                        &next = (state[input] = CopyOutput(session, own.output).at(0)).tensor;
    for (int axis = 0; axis < std::min(first.rank(), next.rank()); ++axis) {
      if (first.dim(axis) == 0 && next.dim(axis) > kMaxCacheLength) return {};
    }
  }
  return state;
}

}  // namespace linnet::converter
