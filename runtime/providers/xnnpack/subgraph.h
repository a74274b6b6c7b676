// Describes a run of steps as one XNNPACK subgraph.
#ifndef RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_
#define RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_

#include <xnnpack.h>

#include <optional>

#include "runtime/providers/xnnpack/provider.h"
#include "runtime/providers/xnnpack/weights.h"

namespace linnet::xnnpack {

// Nothing stops XNNPACK within a call, so it gets none of more multiply-adds: about a second's work for a slow core.
inline constexpr double kMaxWork = 0x1p32;
// Of a result that may be infinite or NaN.
inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// The bound of a value that float32 must hold, with room for rounding.
inline double Held(double bound) { return bound < 0x1p126 ? bound : kUnbounded; }

// Names a value of a subgraph.
using Id = uint32_t;

// What a step has become.
struct Summary {
  const char* name;
  // As the cost model counts it.
  double work;
  // No result is larger in magnitude.
  double bound;
  double flops = 0;
};

// XNNPACK clamps every result, which turns NaN into a bound, and it takes subnormal numbers as zero. So it gets no NaN,
// and nothing from which one could come. Only a layer may lose subnormal numbers, as it does on the native provider.
bool IsSafeOperand(const Step& step, const Tensor& operand, const nnacl::Kernels& kernels, ThreadPool& pool,
                   int threads);

// Once XNNPACK has refused anything, the methods do nothing and no step is taken.
class Subgraph {
 public:
  static constexpr size_t kMaxSteps = 64;

  // Every value lies in Linnet's memory, so that the next provider can redo a run.
  struct Value {
    // Null between the nodes of one step.
    const Tensor* tensor;
    nnacl::Shape shape;
    size_t size;
    // The steps that first and last use it, counted within the run.
    int first, last;
    bool is_input;
    // Whether it is a copy of its tensor. XNNPACK reads past the end, which is only safe in memory that a step wrote.
    bool is_copy = false;
  };

  explicit Subgraph(const Target& target);

  // Whether it takes that step after those that it has. Only the run's inputs can be checked, so it takes no step
  // within which anything could overflow. After a refusal it is of no more use.
  bool Add(const Step& step);

  // For a description. Every node's result has `shape`, which holds as many elements as the step's output.
  void SetShape(nnacl::Dims shape) { shape_ = shape; }
  // An input of the step, seen with a shape of as many elements.
  Id Input(size_t index, nnacl::Dims shape);
  Id Input(size_t index) { return Input(index, nnacl::ShapeOf(*step_->inputs[index])); }
  // The same for weights and biases, which must be constants. One that is left out is XNN_INVALID_VALUE_ID.
  Id Constant(size_t index, nnacl::Dims shape);
  Id Scalar(float value);
  // The largest magnitude that an input can have; 0 for one that is left out.
  double Bound(size_t index) const;

  // Calls an xnn_define_ function with the arguments that come between the subgraph and the output. The result of the
  // last node is the step's output.
  template <typename Define, typename... Arguments>
  Id Node(Define define, Arguments... arguments) {
    const Id result = External(nullptr, shape_, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
    if (ok_) Check(define(subgraph_.get(), arguments..., result, 0));
    return result;
  }

  xnn_subgraph_t get() const { return subgraph_.get(); }
  // By external id.
  const std::vector<Value>& values() const { return values_; }
  const std::vector<Summary>& summaries() const { return summaries_; }
  // They must last as long as a runtime does.
  const std::vector<SharedFloats>& constants() const { return constants_; }
  double work() const { return work_; }

 private:
  void Refuse() { ok_ = false; }
  void Check(xnn_status status) { ok_ = ok_ && status == xnn_status_success; }
  int position() const { return static_cast<int>(summaries_.size()); }
  // The step of the run that writes an input; negative if there is none.
  int WriterOf(size_t index) const { return step_->writers[index] - (step_->index - position()); }
  Id Define(nnacl::Dims shape, const float* data, Id external_id, uint32_t flags);
  Id External(const Tensor* tensor, nnacl::Dims shape, uint32_t flags);
  Id Static(SharedFloats data, nnacl::Dims shape);

  const Target& target_;
  const Step* step_ = nullptr;
  nnacl::Shape shape_;
  bool ok_ = true;
  double work_ = 0;
  std::vector<Value> values_;
  std::vector<Summary> summaries_;
  std::vector<SharedFloats> constants_;
  std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> subgraph_{nullptr, xnn_delete_subgraph};
};

// Adds the nodes of a step, or declines it.
using Description = std::optional<Summary> (*)(const Step& step, Subgraph& graph);
inline constinit std::array<Description, PrimType_END> descriptions{};

// A kernel for as many steps as one subgraph takes.
std::unique_ptr<Kernel> BindRun(std::span<const Step> steps, const Target& target);

}  // namespace linnet::xnnpack

// Offers XNNPACK the float32 steps of a primitive.
#define LINNET_DESCRIPTION(name, format, describe)                                             \
  __attribute__((constructor(102))) static void Describe##name##Steps() {                      \
    if constexpr (::nnacl::Enabled(PrimType_##name)) descriptions[PrimType_##name] = describe; \
  }                                                                                            \
  LINNET_KERNEL(name, DataType_Float32, format, BindRun)

#endif  // RUNTIME_PROVIDERS_XNNPACK_SUBGRAPH_H_
