// The inputs that the quantiser runs a model on.
#ifndef CONVERTER_QUANTIZE_SAMPLES_H_
#define CONVERTER_QUANTIZE_SAMPLES_H_

#include "converter/emit/loaded.h"
#include "converter/state.h"

namespace linnet::converter {

class SampleSet {
 public:
  // Reads each sample once, and fails on the first that does not fit the model. It borrows all of its arguments.
  SampleSet(const Interface& interface, const std::vector<StatePair>& state, const Quantization& request);

  // For a set without samples: takes made-up inputs that this model accepts, if there are any.
  void MakeUp(const LoadedGraph& model);

  size_t size() const { return made_up_ ? 1 : request_.sample_names.size(); }
  // Fails if the model refuses the sample.
  void Run(size_t index, api::Session& session) const;
  Arrays Read(size_t index) const;

 private:
  const Interface& interface_;
  const Quantization& request_;
  // The inputs that a sample has to give, and the first values of those that it may leave out.
  std::vector<linnet_value_info> needed_;
  std::map<size_t, Array> defaults_;
  std::optional<Arrays> made_up_;
  // A session reads its inputs in place.
  mutable Arrays latest_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_SAMPLES_H_
