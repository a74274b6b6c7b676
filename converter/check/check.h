// The converter's check of its own work: the finished file on the tuned kernels, against the imported graph on the
// reference kernels. Each call is compared on the inputs that it really had, so errors do not add up along the graph.
#ifndef CONVERTER_CHECK_CHECK_H_
#define CONVERTER_CHECK_CHECK_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/passes/passes.h"
#include "converter/report.h"

namespace linnet::converter {

class SelfCheck {
 public:
  // Keeps a copy of the imported graph, and makes each of its values the source tensor of that copy's.
  SelfCheck(Model& imported, std::span<const Pass> passes, const Options& options);

  // Once the passes have run on that graph. Fails on a mismatch, and names the nodes and the pass or kernel.
  CheckReport Run() const;

 private:
  const Model& model_;
  std::span<const Pass> passes_;
  const Options& options_;
  std::unique_ptr<Graph> plain_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_CHECK_H_
