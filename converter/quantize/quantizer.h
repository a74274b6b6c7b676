// Quantises a float graph: calibrates, rounds, keeps more precision in sensitive layers, and reports on each.
#ifndef CONVERTER_QUANTIZE_QUANTIZER_H_
#define CONVERTER_QUANTIZE_QUANTIZER_H_

#include "converter/quantize/samples.h"

namespace linnet::converter {

class Quantizer {
 public:
  // Fails on a request that makes no sense, or on a bad sample. It borrows all of its arguments.
  Quantizer(const Interface& interface, const std::vector<StatePair>& state, const Quantization& request,
            const Options& options);

  // `graph` has been through all passes, and its weights are float32. The result is finished.
  std::unique_ptr<Graph> Run(Graph& graph, Report& report);

 private:
  const Interface& interface_;
  const Quantization& request_;
  std::function<void(std::string_view, double)> progress_;
  SampleSet samples_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_QUANTIZER_H_
