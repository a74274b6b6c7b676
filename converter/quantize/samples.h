// The inputs that the quantiser runs a model on.
#ifndef CONVERTER_QUANTIZE_SAMPLES_H_
#define CONVERTER_QUANTIZE_SAMPLES_H_

#include "converter/emit/loaded.h"
#include "converter/passes/state/state.h"

namespace linnet::converter {

// Some of a model's inputs, by their indices.
using Feed = std::map<size_t, Array>;

// For a model with state, the samples are the steps of one stream.
class SampleSet {
 public:
  // Reads each sample once, and fails on the first that does not fit the model. It borrows all of its arguments.
  SampleSet(const Interface& interface, const std::vector<StatePair>& state, const Quantization& request);

  // For a set without samples: takes made-up inputs that this model accepts, if there are any.
  void MakeUp(const LoadedGraph& model);
  // Up to `count` of the samples, fewer if they are large, held in memory for many runs.
  SampleSet Subset(size_t count) const;

  size_t size() const { return held_.empty() ? request_.sample_names.size() : held_.size(); }
  // What messages call it.
  const std::string& name(size_t index) const {
    return held_.empty() ? request_.sample_names[index] : held_[index].first;
  }
  // All the inputs. State that the sample leaves out comes from `state`, or else has its first value.
  Arrays Read(size_t index, const Feed& state = {}) const;
  // What the session's latest run hands on to the next. Empty where the stream starts afresh.
  Feed StateAfter(const api::Session& session) const;

 private:
  struct State {
    size_t output;
    Array first;
  };

  Feed ReadGiven(size_t index) const;

  const Interface& interface_;
  const Quantization& request_;
  // By the index of the input.
  std::map<size_t, State> states_;
  // The inputs that a sample has to give, and those that it may.
  std::vector<linnet_value_info> needed_, optional_;
  std::vector<std::pair<std::string, Feed>> held_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_SAMPLES_H_
