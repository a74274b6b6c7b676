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
  const size_t first_variable = interface.inputs.size() - interface.variables.size();
  for (size_t i = 0; i < interface.variables.size(); ++i)
    defaults_[first_variable + i] = Samples({interface.variables[i]})[0];
  for (const StatePair& pair : state)
    defaults_[pair.input] = Array::Allocate(interface.inputs[pair.input].type.dtype, pair.first_shape);
  for (size_t i = 0; i < interface.inputs.size(); ++i) {
    if (!defaults_.contains(i)) needed_.push_back(InfoOf(interface.inputs[i]));
  }
  for (size_t index = 0; index < size(); ++index) {
    const Arrays sample = Read(index);
    for (size_t i = 0; i < sample.size(); ++i) {
      if (HasNan(sample[i].tensor))
        BadOption(request.sample_names[index], ": the value for ", Quoted(interface.inputs[i].name), " has NaN");
    }
  }
}

void SampleSet::MakeUp(const LoadedGraph& model) {
  InputGuesses guesses(interface_.inputs, {});
  api::Session session = model.NewSession();
  do {
    made_up_ = guesses.Next();
  } while (made_up_ && !RunSession(session, *made_up_).ok());
}

Arrays SampleSet::Read(size_t index) const {
  if (made_up_) return *made_up_;
  const NamedTensors given = OrThrow(request_.read_sample(index, needed_));
  Arrays inputs;
  try {
    for (const Port& port : interface_.inputs) {
      const auto found = given.find(port.name);
      if (found == given.end() && !defaults_.contains(inputs.size()))
        BadOption("it lacks the input ", Quoted(port.name));
      inputs.push_back(found == given.end() ? defaults_.at(inputs.size()) : AsInput(found->second, port));
    }
  } catch (Failure& failure) {
    failure.message = StrCat(request_.sample_names[index], ": ", failure.message);
    throw;
  }
  return inputs;
}

void SampleSet::Run(size_t index, api::Session& session) const {
  latest_ = Read(index);
  Within([&] { return made_up_ ? "made-up inputs" : request_.sample_names[index]; },
         [&] { OrThrow(RunSession(session, latest_)); });
}

}  // namespace linnet::converter
