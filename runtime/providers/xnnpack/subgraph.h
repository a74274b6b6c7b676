// Describes one step as a few XNNPACK nodes, and makes a kernel of them.
#ifndef RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_
#define RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_

#include <xnnpack.h>

#include "runtime/providers/xnnpack/provider.h"
#include "runtime/providers/xnnpack/weights.h"

namespace linnet::xnnpack {

// Nothing stops XNNPACK within a call, so it gets none of more multiply-adds: about a second's work for a slow core.
inline constexpr double kMaxWork = 0x1p32;

// Names a value of a subgraph.
using Id = uint32_t;

// Once XNNPACK has refused anything, or Refuse is called, the methods do nothing and Finish declines the step.
class Subgraph {
 public:
  // Every node's result has `shape`, which holds as many elements as the step's output.
  Subgraph(const Step& step, nnacl::Dims shape);

  // An input of the step, seen with a shape of as many elements.
  Id Input(size_t index, nnacl::Dims shape);
  Id Input(size_t index) { return Input(index, nnacl::ShapeOf(*step_.inputs[index])); }
  // The same for weights and biases, which must be constants. One that is left out is XNN_INVALID_VALUE_ID.
  Id Constant(size_t index, nnacl::Dims shape);
  Id Scalar(float value);

  // Calls an xnn_define_ function with the arguments that come between the subgraph and the output. The result of the
  // last node is the step's output.
  template <typename Define, typename... Arguments>
  Id Node(Define define, Arguments... arguments) {
    const Id result = External(nullptr, shape_, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
    if (ok_) Check(define(subgraph_.get(), arguments..., result, 0));
    return result;
  }

  void Refuse() { ok_ = false; }

  // `work` is counted as the cost model counts it. Null declines. In a run whose inputs XNNPACK might get wrong, the
  // kernel hands the step to the next provider.
  std::unique_ptr<Kernel> Finish(const char* name, double work, const Target& target);

 private:
  class Runtime;
  // A value that lies in Linnet's memory: in a tensor, in scratch memory, or in scratch as a copy of a tensor.
  struct Place {
    const Tensor* tensor;
    bool in_scratch;
    size_t size;
  };

  void Check(xnn_status status) { ok_ = ok_ && status == xnn_status_success; }
  Id Define(nnacl::Dims shape, const float* data, Id external_id, uint32_t flags);
  Id External(const Tensor* tensor, nnacl::Dims shape, uint32_t flags);
  Id Static(SharedFloats data, nnacl::Dims shape);

  const Step& step_;
  nnacl::Shape shape_;
  bool ok_ = true;
  // By external id.
  std::vector<Place> places_;
  std::vector<SharedFloats> constants_;
  std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> subgraph_{nullptr, xnn_delete_subgraph};
};

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_
