// Runs the finished file on the tuned kernels, and keeps the tensors that have source tensors in the imported graph.
#ifndef CONVERTER_CHECK_TUNED_RUN_H_
#define CONVERTER_CHECK_TUNED_RUN_H_

#include <map>

#include "converter/emit/loaded.h"

namespace linnet::converter {

// A tensor that the run computed.
struct ObservedTensor {
  // Of the finished graph.
  Value value;
  // Its axes are in the order of its source tensor.
  Array array;
};

struct Observations {
  // By the id of the source tensor.
  std::map<size_t, ObservedTensor> observed;
  // How many more there was no room for.
  size_t dropped = 0;
  // Of each output: the tensor itself, or those in its list.
  std::vector<Arrays> outputs;
  // By the name of the node: the kernels that ran it.
  std::multimap<std::string, std::string> kernels;
};

// The array as the value with that source tensor holds it; and back.
Array AsSourceTensor(const Array& array, const SourceTensor& source_tensor);
Array AsImported(const Array& array, const SourceTensor& source_tensor);

class TunedRun {
 public:
  // Fails if the runtime refuses the file.
  TunedRun(const Graph& finished, const Interface& interface);

  // It keeps up to `max_bytes` of inner tensors.
  Result<Observations> Run(const Arrays& inputs, double max_bytes);

 private:
  void Observe(const char* name, const linnet_tensor& tensor);

  // By their names in the file.
  std::map<std::string, Value, std::less<>> observed_;
  LoadedGraph loaded_;
  Observations observations_;
  double room_ = 0;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_TUNED_RUN_H_
